-- traceLua new: a pack to start from, made of the files in lua/template.

local annotations = require "tracelua.reference.annotations"
local console = require "tracelua.base.console"
local embedded = require "tracelua.embedded"
local fail = require "tracelua.base.fail"
local files = require "tracelua.base.files"
local manifest = require "tracelua.packs.manifest"
local names = require "tracelua.base.names"

local command = {
  summary = "Start a pack: a metric, a library, specs, and settings for the editor and linter.",
  usage = { "[OPTIONS] DIR" },
  options = { { name = "name", value = "NAME", help = "the pack's name (default: the folder's)" } },
  examples = { { "traceLua new graphics", "then traceLua test graphics" } },
}

local TEMPLATES = {
  "pack.lua", "metrics/busiest.lua", "lib/runs.lua", "spec/busiest_spec.lua", "README.md",
  ".luacheckrc", ".luarc.json",
}

local function texts_for(name)
  local texts = { [".luals/tracelua.lua"] = annotations.text() }
  for _, path in ipairs(TEMPLATES) do
    texts[path] = embedded.read("template/" .. path:gsub("^%.", "")):gsub("PACK_NAME", name)
  end
  return texts
end

function command.main(options, words)
  if #words ~= 1 or words[1] == "" then fail.usage("name one folder for the pack") end
  local folder = words[1]
  local kind = files.kind(folder)
  if kind and kind ~= "directory" then fail.usage("%s is not a folder", folder) end
  local name = options.name or files.last_name(kind and files.real(folder) or folder)
  local problem = manifest.name_problem(name)
  if problem then fail.usage("%s; --name gives another", problem) end

  local texts = texts_for(name)
  if files.exists(folder .. "/README.md") then texts["README.md"] = nil end -- as a new clone has
  for _, path in ipairs(names.of(texts)) do
    if files.exists(folder .. "/" .. path) then fail.usage("%s has a %s already", folder, path) end
  end
  for _, path in ipairs(names.of(texts)) do
    files.write(folder .. "/" .. path, texts[path])
  end
  if options.quiet then return end
  console.say(("made the pack %s; in %s, try: traceLua test"):format(name, folder))
end

return command
