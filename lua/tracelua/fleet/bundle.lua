-- A script together with every metric and module of the packs that it can see, as one JSON text.
-- A cluster's workers run that, so what is installed on them does not matter.
--
-- It has `tracelua` (the version that made it), `script`, the packs' `names`, and `metrics` and
-- `modules` by name. For the driver it has `metric`, `version`, `pack`, `settings` and `libraries`,
-- as in a saved line. Every later release runs it, unless the driver has added `same_version`.

local analysis = require "tracelua.analysis"
local decode = require "tracelua.decode"
local embedded = require "tracelua.embedded"
local extend = require "tracelua.analysis.extend"
local fail = require "tracelua.base.fail"
local json = require "tracelua.render.json"
local packs = require "tracelua.packs"
local provenance = require "tracelua.analysis.provenance"
local released_metrics = require "tracelua.fleet.released_metrics"
local scripts = require "tracelua.run.scripts"
local system = require "tracelua.system"

local bundle = {}

-- Source is bytes and JSON is characters, so each byte travels as the character of its number.
local function recoded(script, pattern, convert)
  if not script then return nil end
  local source = script.source:gsub(pattern, convert)
  return { name = script.name, chunk = script.chunk, pack = script.pack, source = source }
end

local function packed(script)
  return recoded(script, "[\128-\255]", function(byte) return utf8.char(byte:byte()) end)
end

local function unpacked(script)
  return recoded(script, "[\194\195].", function(char) return string.char(utf8.codepoint(char)) end)
end

-- A pack's metric also goes by its short name, unless that is ambiguous.
local function metrics_of_packs()
  local metrics = {}
  for _, name in ipairs(packs.names()) do
    for _, spelt in ipairs { name, name:match("/(.*)") } do
      local found, script = pcall(packs.metric, spelt)
      metrics[spelt] = found and packed(script) or nil
    end
  end
  return metrics
end

local function libraries_of_packs()
  local loadable = {}
  for _, name in ipairs(packs.modules()) do
    loadable[name] = scripts.module(name)
  end
  for _, name in ipairs(packs.names()) do
    loadable[name] = packs.metric(name)
  end
  return provenance.libraries(loadable)
end

local function recode_with(list, recode)
  local result = {}
  for i, script in ipairs(list or {}) do
    result[i] = recode(script)
    result[i].word = script.word
  end
  return result
end

--- The bundle of a plan's script.
function bundle.encode(plan)
  local record, modules = analysis.record(plan), {}
  for _, name in ipairs(packs.modules()) do
    modules[name] = packed(scripts.module(name))
  end
  local settings = provenance.settings(plan, plan.declaration)
  return json.encode {
    tracelua = embedded.version,
    metric = record.metric,
    version = record.version,
    pack = record.pack,
    settings = next(settings) and settings,
    libraries = libraries_of_packs(),
    script = packed(plan.script),
    with = plan.with[1] and recode_with(plan.with, packed),
    names = packs.names(),
    metrics = metrics_of_packs(),
    modules = modules,
  } .. "\n"
end

local function is_later(version, than)
  local theirs, ours = tostring(version):gmatch("%d+"), than:gmatch("%d+")
  for _ = 1, 3 do
    local a, b = tonumber(theirs() or 0), tonumber(ours() or 0)
    if a ~= b then return a > b end
  end
  return false
end

local function can_run(content)
  if content.same_version then return content.tracelua == embedded.version end
  return not is_later(content.tracelua, embedded.version)
end

local function read(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then fail.usage("%s", problem) end
  local content = decode.json(file:read("a") or "")
  if type(content) ~= "table" or not (content.script and content.metrics and content.modules) then
    fail.usage("%s is not what traceLua bundle writes", path)
  elseif not can_run(content) then
    fail.usage("the bundle is for traceLua %s, and this is %s", content.tracelua, embedded.version)
  end
  return content
end

--- The script in a bundle's file. From now on, the bundle stands in for all packs.
function bundle.open(path)
  local content = read(path)
  scripts.packs = {
    names = function() return content.names end,
    metric = function(name) return unpacked(content.metrics[name]) end,
    module = function(name) return unpacked(content.modules[name]) end,
    broken = function() return {} end,
    of_file = function() end,
  }
  extend.bundled = recode_with(content.with, unpacked)
  local script = unpacked(content.script)
  local built_in = released_metrics[system.sha256(script.source):sub(1, 16)]
  return built_in and scripts.metric(built_in) or script
end

return bundle
