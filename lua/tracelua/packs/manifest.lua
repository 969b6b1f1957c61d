-- Reading and checking a pack.lua. It is someone else's code, so it runs in a box.

local boxes = require "tracelua.script.boxes"
local core = require "tracelua.core"
local declaration = require "tracelua.script.declaration"
local fail = require "tracelua.base.fail"
local names = require "tracelua.base.names"
local source = require "tracelua.script.source"
local versions = require "tracelua.packs.versions"

local manifest = {}

local LIMITS = { timeout = core.duration("1s"), max_memory = 16 << 20 }
local RESERVED = { metrics = true, tracelua = true } -- `require` and SCRIPT mean our own by these
local TEXTS = { "summary", "description", "license", "homepage", "maintainer" }

manifest.FIELDS = { "name", "version", "api", "requires", table.unpack(TEXTS) }

local function wrong(text, ...) fail.with(fail.SCRIPT, "pack.lua: " .. text, ...) end

--- Why no pack can have this name; nil if one can.
function manifest.name_problem(name)
  if RESERVED[name] then return ("the name '%s' is traceLua's own"):format(name) end
  if type(name) == "string" and #name <= 64 and name:find("^[%w_][%w_-]*$") then return nil end
  return ("'%s' is not a pack's name, which is up to 64 letters, digits, _ and -")
    :format(type(name) == "table" and "{...}" or name)
end

local function evaluate(text)
  local box <close> = boxes.open(LIMITS, {})
  local script = { source = source.of(text, "pack.lua"), chunk = "@pack.lua" }
  local outcome = boxes.call(box, LIMITS, "tracelua.guest.manifest", "evaluate", script)
  if outcome.stopped then wrong("it takes too much time or memory to return its table") end
  if outcome.error then
    fail.with(fail.SCRIPT, "%s", outcome.error:find("^pack%.lua:") and outcome.error
      or "pack.lua: " .. outcome.error)
  end
  if type(outcome.result) ~= "table" then wrong('it must return { name = "...", ... }') end
  return outcome.result
end

local function check_api(api)
  if math.type(api) ~= "integer" or api < 1 then
    wrong("api must be a whole number; this traceLua has api %d", declaration.API)
  elseif api > declaration.API then
    fail.with(fail.SCRIPT, "it needs api %d, and this traceLua has api %d: upgrade traceLua",
      api, declaration.API)
  end
end

local function check_requires(given)
  if type(given) ~= "table" then wrong('requires must be a table such as { other = "1.2" }') end
  local requires = {}
  for name, wanted in pairs(given) do
    if math.type(name) then name, wanted = wanted, "*" end
    local problem = manifest.name_problem(name)
    if problem then wrong("in requires, %s", problem) end
    if not versions.is_range(wanted) then
      wrong('requires.%s must be like "1.2", ">= 1.2" or "*"', name)
    end
    requires[name] = wanted
  end
  return requires
end

local function check_fields(fields)
  local known = {}
  for _, name in ipairs(manifest.FIELDS) do
    known[name] = true
  end
  for _, name in ipairs(names.of(fields)) do
    if not known[name] then wrong("it has %s", names.unknown("field", name, manifest.FIELDS)) end
  end
  for _, name in ipairs(TEXTS) do
    if fields[name] ~= nil and type(fields[name]) ~= "string" then
      wrong("%s must be a string", name)
    end
  end
end

--- The fields of a pack.lua, with `requires` as a map from name to range. Raises if it is wrong.
function manifest.parse(text)
  local fields = evaluate(text)
  if fields.api ~= nil then check_api(fields.api) end -- first: a newer api may have other fields
  check_fields(fields)
  check_api(fields.api)
  local problem = fields.name == nil and "it has no name" or manifest.name_problem(fields.name)
  if problem then wrong("%s", problem) end
  if not versions.is_version(fields.version) then wrong('version must be like "1.0.0"') end
  fields.requires = check_requires(fields.requires or {})
  return fields
end

return manifest
