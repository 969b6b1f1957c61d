-- Packs as a source of metrics and modules; see tracelua.run.scripts.

local fail = require "tracelua.base.fail"
local files = require "tracelua.base.files"
local names = require "tracelua.base.names"
local source = require "tracelua.script.source"
local system = require "tracelua.system"
local visible = require "tracelua.packs.visible"

local packs = {}

--- The pack, loaded. Raises if it must not run.
function packs.usable(pack)
  if not visible.load(pack).problem then return pack end
  local place = pack.entry == nil and pack.source and " in " .. pack.source or ""
  fail.with(fail.SCRIPT, "the pack '%s'%s is refused: %s", pack.name, place, pack.problem)
end

local function label(pack) return { name = pack.name, version = pack.version } end

-- An error names the file the same way on every machine.
local function script_at(pack, path)
  local text, shown = packs.usable(pack).texts[path], pack.name .. "/" .. path
  return text and { source = source.of(text, shown), chunk = "@" .. shown, pack = label(pack) }
end

local function metric_in(pack, name)
  local script = script_at(pack, ("metrics/%s.lua"):format(name))
  if not script then
    fail.usage("the pack '%s' has %s", pack.name, names.unknown("metric", name, pack.metrics))
  end
  script.name = name
  return script
end

local function only_pack_with(name)
  local having, spelt = {}, {}
  for _, pack in ipairs((visible.all())) do
    for _, metric in ipairs(pack.hidden and {} or pack.metrics) do
      if metric == name then
        having[#having + 1], spelt[#spelt + 1] = pack, pack.name .. "/" .. name
      end
    end
  end
  if having[2] then fail.usage("'%s' could be %s; say which", name, names.join(spelt, "or")) end
  return having[1]
end

function packs.metric(name)
  local short = name:match("^metrics/([%w_-]+)%.lua$") or name:match("^[%w_-]+$")
  local owner, within = name:match("^([%w_-]+)/([%w_-]+)$")
  local pack = short and only_pack_with(short)
  if not pack and owner then pack = visible.named(owner) end
  if not pack then return nil end
  return metric_in(pack, short or within) or nil
end

function packs.module(name)
  local owner, within = name:match("^([%w_-]+)%.(.+)$")
  local pack = owner and visible.named(owner)
  return pack and script_at(pack, ("lib/%s.lua"):format(within:gsub("%.", "/")))
end

function packs.names()
  local list = {}
  for _, pack in ipairs((visible.all())) do
    for _, metric in ipairs((pack.hidden or visible.load(pack).problem) and {} or pack.metrics) do
      list[#list + 1] = pack.name .. "/" .. metric
    end
  end
  return list
end

--- The dotted name of every module that can be required.
function packs.modules()
  local list = {}
  for _, pack in ipairs((visible.all())) do
    for path in pairs((pack.hidden or visible.load(pack).problem) and {} or pack.texts) do
      local within = path:match("^lib/(.*)%.lua$")
      list[#list + 1] = within and pack.name .. "." .. within:gsub("/", ".")
    end
  end
  return list
end

--- What cannot be used, as a list of { name, error }.
function packs.broken()
  local list, all, problems = {}, visible.all()
  for _, pack in ipairs(all) do
    local problem = not pack.hidden and visible.load(pack).problem
    list[#list + 1] = problem and { name = "the pack " .. pack.name, error = problem } or nil
  end
  for _, problem in ipairs(problems) do
    list[#list + 1] = { name = "the search for packs", error = problem }
  end
  return list
end

--- The { name, version } of the pack that a script file is a metric of, if any. That pack becomes
--- the one being written, so that the file finds its own library.
function packs.of_file(path)
  local real = system.real_path(path)
  local folder = real and real:match("^(.*)/metrics/[^/]+$")
  if not folder or files.kind(folder .. "/pack.lua") ~= "file" then return nil end
  return label(packs.usable(visible.work_on(folder .. "/")))
end

return packs
