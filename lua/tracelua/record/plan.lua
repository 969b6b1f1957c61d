-- What one recorder is to record for some metrics, and what it cannot.
--
-- A recorder is a module with:
--   name
--   risks                          the kinds of rare event to ask of a kernel that is not known
--   part(recipe, events, target)   what it can do of a recipe, given those of its events that the
--                                  kernel has: { events, atrace, config, tracer, perf }; or nil
--   instructions(plan, duration)   a comment on how to use it, and a config or a command
--   hint(plan)                     what to add to a recording that was made without it
--
-- A target is a recorder on some system. All but `recorder` is optional:
--   recorder                       the module
--   android, linux                 Android's release; or true, for a system that is not Android
--   events, tracers, categories    sets of what the system has, if it was asked
--   app                            the app that is of interest

local android = require "tracelua.record.android"
local names = require "tracelua.base.names"
local perf = require "tracelua.record.perf"
local perfetto = require "tracelua.record.perfetto"
local recipes = require "tracelua.record.recipes"
local trace_cmd = require "tracelua.record.trace_cmd"

local plan = {}

-- The tables that the others refer to.
local ALWAYS = { "process", "thread", "cpu" }

-- The kernel's events that an event of a recipe stands for. That may lack its group, or have a *.
local function matching(event, listed)
  if listed[event] or event:find("^ftrace/") then return { event } end
  local glob = event:find("/") and event or "*/" .. event
  local pattern = "^" .. glob:gsub("%-", "%%-"):gsub("%*", "[^/]*") .. "$"
  local found = {}
  for known in pairs(listed) do
    if known:find(pattern) then table.insert(found, known) end
  end
  table.sort(found)
  return found
end

-- The events of a recipe to ask for, and those that a kernel should have but this one lacks. Where
-- the kernel is not known, the recorder says which rare events to risk, unless `insists`.
local function events_for(recipe, target, insists)
  local events, absent = {}, {}
  for _, event in ipairs(recipe.events) do
    if target.events then
      local is_replaced = target.events[recipe.replaced_by[event]]
      local found = is_replaced and {} or matching(event, target.events)
      table.move(found, 1, #found, #events + 1, events)
      if not (found[1] or is_replaced or recipe.rare[event]) then table.insert(absent, event) end
    elseif insists or not recipe.rare[event] or target.recorder.risks[recipe.rare[event]] then
      table.insert(events, event)
    end
  end
  return events, absent
end

local function is_possible(recipe, target)
  return target.recorder.part(recipe, events_for(recipe, target, true), target) ~= nil
end

-- Such a recipe is of a table that every recording has, as `loss` is.
local function is_free(recipe)
  return not (recipe.events[1] or recipe.atrace[1] or recipe.config[1] or recipe.tracer
    or recipe.perf or recipe.note)
end

local function first_android(recipe)
  for release = android.OLDEST, android.LATEST do
    if is_possible(recipe, { recorder = perfetto, android = release }) then return release end
  end
  return nil
end

local function say_android(release)
  if release == android.OLDEST then return "Perfetto on Android" end
  return ("Perfetto on Android %d or later"):format(release)
end

local function who_can(recipe, target)
  local release, able = first_android(recipe), {}
  if release and target.android then return { say_android(release) } end
  for _, recorder in ipairs { perfetto, trace_cmd, perf } do
    if is_possible(recipe, { recorder = recorder, linux = true }) then
      table.insert(able, recorder.name)
    end
  end
  if release and able[1] ~= perfetto.name then table.insert(able, 1, say_android(release)) end
  return able
end

local function say_rare(recipe)
  local event = recipe.events[1]
  if recipe.rare[event] == "android" then return "needs a kernel with Android's drivers" end
  return "needs events that not every kernel has, such as " .. event
end

-- Why a target cannot record a recipe, as the end of a sentence that starts with its name.
local function obstacle(recipe, target)
  local unasked = { recorder = target.recorder, android = target.android, linux = target.linux }
  if not is_possible(recipe, unasked) then
    local able = who_can(recipe, target)
    if not able[1] then return "cannot be recorded: " .. (recipe.note or "no recorder has it") end
    local text = "is recorded only by " .. names.join(able, "or")
    if recipe.events[1] or not recipe.config[1] or able[2] then return text end
    return ("%s (%s)"):format(text, recipe.config[1].source)
  end
  if recipe.tracer then
    return ("needs the tracer %s, which this kernel lacks"):format(recipe.tracer)
  elseif not recipe.events[1] then
    return "needs the atrace category " .. recipe.atrace[1] .. ", which this device lacks"
  elseif not target.events then
    return say_rare(recipe)
  elseif not next(target.events) then
    return "needs kernel events, and none can be listed; that usually takes root"
  end
  return ("needs events that this kernel lacks, such as %s"):format(recipe.events[1])
end

local function needs_app(part)
  for _, config in ipairs(part.config or {}) do
    if table.concat(config.lines):find("$APP", 1, true) then return true end
  end
  return false
end

local Plan = {}
Plan.__index = Plan

-- Appends to one of its lists what that does not have yet.
function Plan:extend(field, items)
  for _, item in ipairs(items or {}) do
    local key = field .. " " .. tostring(item)
    if not self.seen[key] then table.insert(self[field], item) end
    self.seen[key] = true
  end
end

-- Adds what the target can do of a recipe. If that is nothing, returns a sentence that says why.
function Plan:add(recipe, insists)
  if is_free(recipe) then return nil end
  local target = self.target
  local events, absent = events_for(recipe, target, insists)
  local part = target.recorder.part(recipe, events, target)
  if not part then return recipe.name .. " " .. obstacle(recipe, target) end
  if part.tracer and self.tracer and part.tracer ~= self.tracer then
    return ("%s needs the tracer %s, which cannot run beside %s")
      :format(recipe.name, part.tracer, self.tracer)
  end
  self.tracer = self.tracer or part.tracer
  if needs_app(part) and not target.app then self.needs_app = recipe.name end
  for _, field in ipairs { "events", "atrace", "config" } do
    self:extend(field, part[field])
  end
  self:extend("perf", { part.perf })
  self:extend("absent", not part.perf and absent or {})
  self:extend("notes", { recipe.note })
  for event in pairs(recipe.stacks) do
    self.stacks[event] = true
  end
  return nil
end

-- Adds each alternative of a need that can be recorded. If none can, returns the reasons.
function Plan:add_need(need, metric)
  local reasons = {}
  for _, name in ipairs(need) do
    reasons[#reasons + 1] = self:add(recipes.find(name, metric))
  end
  if #reasons < #need then return self:extend("left_out", reasons) end
  -- Whoever asks a Linux kernel for binder may well have the driver.
  for _, name in ipairs(need) do
    local recipe = recipes.find(name, metric)
    if not self:add(recipe, true) then
      return self:extend("notes", { name .. " " .. say_rare(recipe) })
    end
  end
  return table.concat(reasons, ", and ")
end

-- Recording nothing else from the kernel, the births of threads would only cost privileges.
function Plan:add_always()
  for _, name in ipairs(ALWAYS) do
    local recipe = recipes.find(name)
    if not (self.events[1] or self.atrace[1] or self.tracer) then
      recipe = recipes.new(name, { config = recipe.config })
    end
    self:add(recipe)
  end
end

local function new(target)
  return setmetatable({
    target = target, seen = {}, events = {}, stacks = {}, atrace = {}, config = {}, perf = {},
    notes = {}, absent = {}, left_out = {}, unmet = {}, answered = {},
  }, Plan)
end

-- A metric that cannot answer adds nothing, so its needs are first tried on a plan of their own.
local function unmet_need(metric, target, tracer)
  local trial = new(target)
  trial.tracer = tracer
  local needs = metric.needs
  -- One that finds out for itself what is missing still needs some of what it uses.
  if not needs[1] and metric.uses and metric.uses[1] then needs = { metric.uses } end
  for _, need in ipairs(needs) do
    local reasons = trial:add_need(need, metric)
    if reasons then return reasons end
  end
  return nil
end

--- The plan of a target for a list of declarations, each with a name, needs and perhaps uses:
---   events, atrace, config, perf   lists, with the parts of all the recipes
---   stacks, tracer, notes          likewise
---   answered                       the declarations whose needs it meets
---   unmet                          for each other one, { name, reason }
---   left_out                       why it lacks what a metric could have done without
---   absent                         the events that the kernel lacks, of the recipes in it
---   needs_app                      the name of a recipe that needs an `app`, if there is none
function plan.make(metrics, target)
  local self = new(target)
  for _, metric in ipairs(metrics) do
    local reason = unmet_need(metric, target, self.tracer)
    if reason then
      table.insert(self.unmet, { name = metric.name, reason = reason })
    else
      table.insert(self.answered, metric)
      for _, need in ipairs(metric.needs) do
        self:add_need(need, metric)
      end
    end
  end
  for _, metric in ipairs(self.answered) do
    for _, name in ipairs(metric.uses or {}) do
      self:extend("left_out", { self:add(recipes.find(name, metric)) })
    end
  end
  self.is_empty = not (self.events[1] or self.atrace[1] or self.config[1] or self.perf[1]
    or self.tracer)
  return self
end

--- The same for a whole recording, which also tells of its processes, threads and CPUs.
function plan.whole(metrics, target)
  local self = plan.make(metrics, target)
  self:add_always()
  return self
end

return plan
