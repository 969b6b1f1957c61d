-- Finding scripts, metrics and the modules that they share.
--
-- A script is { name, source, chunk }, where `chunk` names it in errors. It may also have
-- `own` (the user typed it, so it is trusted), `expression`, `built_in`, `brief` (only its
-- findings and warnings are wanted) and `pack` ({ name, version }).

local core = require "tracelua.core"
local embedded = require "tracelua.embedded"
local fail = require "tracelua.base.fail"
local names = require "tracelua.base.names"
local read_script = require("tracelua.script.source").read

local scripts = {}

local builtin = {}

function builtin.names() return embedded.modules("metrics") end

function builtin.metric(name)
  name = name:match("^metrics/([%w_-]+)%.lua$") or name:match("^[%w_-]+$")
  local path = name and ("metrics/%s.lua"):format(name)
  local source = path and embedded.read(path)
  return source and { name = name, source = source, chunk = "@" .. path, built_in = true }
end

function builtin.module(name)
  local path = name:find("^tracelua%.std%.") and name:gsub("%.", "/") .. ".lua"
  local source = path and embedded.read(path)
  return source and { source = source, chunk = "@" .. path }
end

-- Asked second, so that no pack can shadow a built-in, or slow it down. Like `builtin` it has
-- names(), metric(name) and module(dotted_name); the last two give a script, or nil. A bundle sets
-- `scripts.packs`, to stand in for those that are installed.
local function packs() return scripts.packs or require "tracelua.packs" end

local function first(kind, name) return builtin[kind](name) or packs()[kind](name) end

--- The name of every metric.
function scripts.names()
  local all, shared = builtin.names(), packs().names()
  return table.move(shared, 1, #shared, #all + 1, all)
end

--- The packs whose metrics `names` leaves out, as a list of { name, error }.
function scripts.broken() return packs().broken() end

local function unknown(what, name)
  local lines = { names.unknown(what, name, scripts.names()) }
  for i, broken in ipairs(scripts.broken()) do
    lines[i + 1] = ("%s is broken: %s"):format(broken.name, broken.error)
  end
  fail.usage("%s", table.concat(lines, "\n"))
end

--- The metric of that name, never a file. Raises if there is none.
function scripts.metric(name) return first("metric", name) or unknown("metric", name) end

function scripts.is_metric(name) return first("metric", name) ~= nil end

--- Raises if a word that names no file looks like a misspelt command.
function scripts.refuse_command(word)
  local meant = word:find("^%a+$") and core.nearest(word, embedded.modules("tracelua/cli/commands"))
  if meant and meant ~= "run" and meant ~= word and math.abs(#meant - #word) < 2 then
    fail.usage("no command, metric or file '%s'; did you mean '%s'?", word, meant)
  end
end

function scripts.module(name) return first("module", name) end

--- What SCRIPT means on the command line: a file if there is one, else a metric.
function scripts.find(name)
  local script, problem = read_script(name)
  if script then script.pack = packs().of_file(name) end
  script = script or first("metric", name)
  if script then return script end
  local bare = name:match("([^/]*)%.lua$")
  if bare and builtin.metric(bare) then
    fail.usage("%s; the built-in metric is '%s'", problem, bare)
  elseif bare then
    local meant = name:find("^metrics/") and core.nearest(bare, builtin.names())
    fail.usage("%s%s", problem, meant and ("; did you mean 'metrics/%s.lua'?"):format(meant) or "")
  end
  scripts.refuse_command(name)
  unknown("script or metric", name)
end

--- The script that -e gives.
function scripts.inline(code)
  return { name = "-e", source = code, chunk = "=-e", own = true, expression = true }
end

return scripts
