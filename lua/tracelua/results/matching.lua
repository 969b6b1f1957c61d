-- Refusing runs that cannot be compared: those of different versions, packs, parameters or windows.
--
-- A line of release 0.1.0 has no `settings` and no `libraries`, and so matches any.

local cuts = require "tracelua.analysis.cuts"
local fail = require "tracelua.base.fail"
local json = require "tracelua.render.json"
local names = require "tracelua.base.names"
local params = require "tracelua.script.params"
local provenance = require "tracelua.analysis.provenance"
local units = require "tracelua.base.units"

local matching = {}

local NONE = {}
local OPTION_UNITS = { from = "ns", to = "ns" }
local PARAM_UNITS = { duration = "ns", size = "bytes" }
local VERSIONS_ADVICE = "Analyse the traces again, or accept that with --mix-versions"

local Matcher = {}
Matcher.__index = Matcher

--- A matcher for the runs of a plan's metric. `is_file` says that the metric was named by its file,
--- which may be a copy of any pack's. `warn(format, ...)` is told what is let through.
function matching.new(plan, is_file, warn)
  local self = { plan = plan, is_file = is_file, warn = warn, versions = {}, code = {} }
  self.params = plan.declaration and plan.declaration.params or NONE
  self.asked = provenance.settings(plan, plan.declaration)
  return setmetatable(self, Matcher)
end

local function check_version(self, run, place)
  local version = run.version or "none"
  if self.versions[version] then return end
  self.versions[version] = place
  local all = names.of(self.versions)
  if #all == 1 or self.plan.options.mix_versions then return end
  for i, each in ipairs(all) do
    all[i] = ("%s (%s)"):format(each, self.versions[each])
  end
  fail.usage("the results are from different versions of %s: %s. %s", run.metric, names.join(all),
    VERSIONS_ADVICE)
end

local function say_owner(pack)
  return pack and ("the pack '%s'"):format(pack.name) or "no pack"
end

local function is_same_owner(a, b) return (a and a.name) == (b and b.name) end

local function check_owner(self, run, place)
  self.owner = self.owner or { pack = run.pack, place = place }
  if not is_same_owner(run.pack, self.owner.pack) then
    fail.usage("the results are from different metrics named %s: that of %s (%s) and that of %s "
      .. "(%s)", run.metric, say_owner(self.owner.pack), self.owner.place, say_owner(run.pack),
      place)
  end
  local named = self.plan.script.pack
  if run.pack and not self.is_file and not is_same_owner(run.pack, named) then
    fail.usage("%s is from %s/%s, but the metric named here is of %s", place, run.pack.name,
      run.metric, say_owner(named))
  end
end

-- `what` is a pack or a part of one, which must have one version in all runs that used it.
local function check_code(self, what, version, place)
  self.code[what] = self.code[what] or { version = version, place = place }
  local first = self.code[what]
  if first.version == version then return end
  if self.plan.options.mix_versions then return self.warn("versions of %s are mixed", what) end
  fail.usage("the results are from different versions of %s: %s (%s) and %s (%s). %s", what,
    first.version, first.place, version, place, VERSIONS_ADVICE)
end

local function check_packs(self, run, place)
  if run.pack then check_code(self, say_owner(run.pack), run.pack.version, place) end
  for _, name in ipairs(names.of(run.libraries or NONE)) do
    local what = ("%s in the pack '%s'"):format(name, name:match("^[^./]*"))
    check_code(self, what, run.libraries[name], place)
  end
end

local function is_equal(a, b)
  if type(a) == "table" and type(b) == "table" then return json.encode(a) == json.encode(b) end
  -- A saved line has U+FFFD for an invalid byte.
  if type(a) == "string" and type(b) == "string" and a ~= b then
    return json.encode(a) == json.encode(b)
  end
  return a == b
end

local function say_value(value, unit)
  if value == nil then return "not set" end
  if not (unit and math.type(value)) then return json.encode(value) end
  return ("%s (%s %s)"):format(units.format(value, unit), value, unit)
end

-- A parameter that a run lacks is one that its version of the metric did not have yet.
local function param_of(self, settings, name)
  local value = (settings.params or NONE)[name]
  if value ~= nil then return value end
  local declared = self.params[name]
  if not declared or declared.default == nil then return nil end
  return (params.convert(declared.type, declared.default))
end

local function check_param(self, name, first, second)
  -- Another `top` changes only which rows are shown, and `cut` accounts for that.
  if name == "top" and cuts.has_top(self.plan.declaration) then return end
  local a, b = param_of(self, first.settings, name), param_of(self, second.settings, name)
  if is_equal(a, b) then return end
  local unit = PARAM_UNITS[(self.params[name] or NONE).type]
  fail.usage("the runs cannot be compared: the parameter '%s' is %s for %s, but %s for %s", name,
    say_value(a, unit), first.place, say_value(b, unit), second.place)
end

local function check_option(name, first, second)
  local a, b, unit = first.settings[name], second.settings[name], OPTION_UNITS[name]
  if is_equal(a, b) then return end
  fail.usage("the runs cannot be compared: --%s is %s for %s, but %s for %s", name,
    say_value(a, unit), first.place, say_value(b, unit), second.place)
end

-- What the command line leaves unsaid is up to the saved lines; what it says must hold for them.
local function check_asked(self, made)
  local options = self.plan.options
  local asked = { settings = self.asked, place = "this command" }
  for _, name in ipairs(names.of(options.param or NONE)) do
    check_param(self, name, made, asked)
  end
  for _, name in ipairs(provenance.OPTIONS) do
    if options[name] then check_option(name, made, asked) end
  end
end

local function check_settings(self, made)
  if not self.first then
    self.first = made
    return check_asked(self, made)
  end
  for _, settings in ipairs { self.first.settings, made.settings } do
    for _, name in ipairs(names.of(settings.params or NONE)) do
      check_param(self, name, self.first, made)
    end
  end
  for _, name in ipairs(provenance.OPTIONS) do
    check_option(name, self.first, made)
  end
end

--- Raises wrong usage if a run does not match those before it. `place` names it.
function Matcher:add(run, place)
  check_owner(self, run, place)
  check_version(self, run, place)
  check_packs(self, run, place)
  if run.settings then check_settings(self, { settings = run.settings, place = place }) end
end

return matching
