-- What a recorder must enable for each name that a metric may list in `needs` or `uses`, or give to
-- tracelua.missing. The parser's subjects declare theirs (see tl_recipe), and a metric may add its
-- own.
--
--   name       its own; for "dalvik" that is "atrace_dalvik"
--   events     the kernel's, as group/name. These say more of some of them:
--     rare           "android" if only Android's kernels have it, or "any" if others may lack it
--     stacks         it needs a stack
--     replaced_by    it is needed only if the kernel lacks this other event
--   atrace     Android's categories of markers
--   config     a list of { source, block, lines }: what Perfetto's data sources need besides
--   tracer     the kernel's tracer
--   perf       options of perf record, for use without `events`
--   note       what else the user must know or do
--   is_topic   it is no table or event, but shows by its `events`, by the further event `also`, or
--              by `tracks`, which are globs by column of `track`
--   within     the table that holds a topic

local core = require "tracelua.core"

local recipes = {}

local function split(text, separator)
  local parts = {}
  for part in (text or ""):gmatch("[^" .. separator .. "]+") do
    table.insert(parts, part)
  end
  return parts
end

local function globs_by_column(text)
  local globs = {}
  for _, line in ipairs(split(text, "\n")) do
    local column, glob = line:match("(.-)=(.*)")
    globs[column] = globs[column] or {}
    table.insert(globs[column], glob)
  end
  return globs
end

--- A recipe with an empty list or set for each that `fields` leaves out.
function recipes.new(name, fields)
  local recipe = {
    name = name, events = {}, rare = {}, stacks = {}, replaced_by = {}, atrace = {},
    config = {}, tracks = {},
  }
  for key, value in pairs(fields) do
    recipe[key] = value
  end
  return recipe
end

local function from_subject(declared)
  local recipe = recipes.new(declared.name, {
    atrace = split(declared.atrace, " "),
    config = declared.config,
    tracer = declared.tracer,
    perf = declared.perf,
    note = declared.note,
    is_topic = declared.within ~= nil,
    within = declared.within,
    also = declared.also,
    tracks = globs_by_column(declared.tracks),
  })
  for _, word in ipairs(split(declared.events, " ")) do
    local event, fallback = table.unpack(split(word, "|"))
    table.insert(recipe.events, event)
    if fallback then
      table.insert(recipe.events, fallback)
      recipe.replaced_by[fallback] = event
    end
  end
  for _, event in ipairs(split(declared.android_events, " ")) do
    table.insert(recipe.events, event)
    recipe.rare[event] = "android"
  end
  for _, event in ipairs(split(declared.rare_events, " ")) do
    table.insert(recipe.events, event)
    recipe.rare[event] = "any"
  end
  for _, event in ipairs(split(declared.stacks, " ")) do
    recipe.stacks[event] = true
  end
  for _, config in ipairs(recipe.config) do
    config.lines = split(config.lines, "\n")
  end
  return recipe
end

local known = {} -- by name, as they are asked for; false if no subject has one

local function of_subject(name)
  if known[name] == nil then
    local declared = core.recipes(name)[1]
    known[name] = declared and from_subject(declared) or false
  end
  return known[name] or nil
end

local all

--- The subjects' recipes.
function recipes.all()
  if all then return all end
  all = {}
  for i, declared in ipairs(core.recipes()) do
    all[i] = of_subject(declared.name)
  end
  return all
end

--- The recipe that is declared for a name, or nil. `metric` is a declaration, and optional.
function recipes.declared(name, metric)
  local own = metric and metric.recipes and metric.recipes[name]
  return own or of_subject(name) or of_subject("atrace_" .. name)
end

local function event_recipe(name)
  for _, recipe in ipairs(recipes.all()) do
    for _, event in ipairs(recipe.events) do
      if event == name or event:match("/(.*)") == name then
        return recipes.new(name, { events = { event }, rare = { [event] = recipe.rare[event] } })
      end
    end
  end
  -- The recorders find an event's group by themselves.
  local event = name:gsub(":", "/"):gsub("[^%w_/*-]", "_"):gsub("^%-", "_")
  return recipes.new(name, { events = { event } })
end

--- The recipe for any name. One that nobody declares is an atrace category if it is written as
--- atrace_NAME, and else a kernel event.
function recipes.find(name, metric)
  local declared = recipes.declared(name, metric)
  if declared then return declared end
  local category = name:match("^atrace_([%w_]+)$")
  if category then return recipes.new(name, { atrace = { category } }) end
  return event_recipe(name)
end

return recipes
