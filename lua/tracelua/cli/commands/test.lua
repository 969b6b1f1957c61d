-- traceLua test: a pack's specs. busted runs in this process, so that they test this very program,
-- wherever it is installed.

local console = require "tracelua.base.console"
local fail = require "tracelua.base.fail"
local files = require "tracelua.base.files"
local lfs = require "lfs"
local packs = require "tracelua.packs"
local plot = require "tracelua.plot"
local runner = require "tracelua.run.runner"
local scripts = require "tracelua.run.scripts"
local tracelua = require "tracelua"
local visible = require "tracelua.packs.visible"

local command = {
  summary = "Run a pack's specs with busted. Specs are trusted: they run outside the sandbox.",
  usage = { "[DIR] [-- BUSTED_OPTIONS]" },
  examples = {
    { "traceLua test", "in a pack's folder" },
    { "traceLua test graphics -- --filter idle -o junit", "some of them, as JUnit XML" },
  },
}

local function search_pack(name)
  local module = scripts.module(name)
  if not module then return ("no pack has the module '%s'"):format(name) end
  return assert(load(module.source, module.chunk, "t"))
end

-- The command has none of Lua's own searchers, so that nothing on the disk can get into it.
local function search_lua(name)
  local path, tried = package.searchpath(name, package.path)
  return path and assert(loadfile(path)) or tried, path
end

local function search_c(name)
  local path, tried = package.searchpath(name, package.cpath)
  if not path then return tried end
  local open, problem = package.loadlib(path, "luaopen_" .. name:gsub("%.", "_"))
  if open then return open, path end
  error(("%s\nA static traceLua cannot load C modules, which busted needs."):format(problem), 0)
end

local function enter_pack(given)
  local folder = given or files.above("pack.lua")
  if not folder then fail.usage("there is no pack.lua here or above; name a pack's folder") end
  if not files.kind(folder .. "/pack.lua") then fail.usage("%s has no pack.lua", folder) end
  assert(lfs.chdir(folder))
  return packs.usable(visible.work_on("."))
end

-- No spec may cover a metric, and yet `list` would call it broken.
local function metrics_load(pack)
  local all_load = true
  for _, name in ipairs(pack.metrics) do
    local entry = runner.entry(pack.name .. "/" .. name, nil, {})
    if entry.error then
      console.error(("%s is broken: %s"):format(entry.name, entry.error))
      all_load = false
    end
  end
  return all_load
end

function command.main(_, words)
  local pack = enter_pack(words[1] and not words[1]:find("^%-") and table.remove(words, 1))
  if not metrics_load(pack) then return fail.CHECK end
  if not package.searchpath("busted.runner", package.path) then
    fail.usage("busted for Lua 5.4 is not installed; Debian's package is lua-busted")
  end
  table.move({ search_lua, search_c, search_pack }, 1, 3, #package.searchers + 1, package.searchers)
  rawset(_G, "tracelua", tracelua)
  rawset(_G, "plot", plot)
  rawset(_G, "arg", words)
  -- Called from a chunk that is no file, busted ends the process with its verdict.
  assert(load('require "busted.runner" { standalone = false }', "=busted"))()
end

return command
