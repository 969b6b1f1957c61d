-- What scripts are likely to read of a trace, so that the first pass can build it and save a
-- replay. A wrong forecast costs only time: whatever it misses is built on first use.

local core = require "tracelua.core"
local embedded = require "tracelua.embedded"
local recipes = require "tracelua.record.recipes"

local forecast = {}

local GUESSABLE = {}
for _, name in ipairs(core.table_names("guessable")) do
  GUESSABLE[name] = true
end

-- A metric may list a costly table only to say what must have been recorded.
local function add_listed(name, source, tables)
  name = (recipes.declared(name) or {}).within or name
  tables[name] = tables[name] or GUESSABLE[name] or source:find("." .. name, 1, true) ~= nil
end

local function add_declared(declared, source, tables)
  for _, names in ipairs { declared.uses or {}, table.unpack(declared.needs) } do
    for _, name in ipairs(names) do
      add_listed(name, source, tables)
    end
  end
end

local function add_all(tables)
  for _, name in ipairs(core.table_names()) do
    tables[name] = tables[name] or name ~= "ftrace_event"
  end
end

-- A plain script declares nothing, but its text names what it reads. One that indexes the trace by
-- a computed name is taken to go through all of it.
local function add_named(source, tables)
  for name in source:gmatch("trace%.([%w_]+)") do
    tables[name == "quality" and "loss" or name] = true
  end
  if source:find("trace%[[%a_]") then add_all(tables) end
  if source:find(":following%(") or source:find(":preceding%(") then tables.flow = true end
end

-- A script that passes `events` a computed name usually has the names somewhere in its text. A
-- word that is no event's name costs nothing.
local function add_events(source, events)
  if not source:find(":events", 1, true) then return end
  local computes = source:find(":events%(%s*[%a_]")
  for name in source:gmatch((computes and "" or ":events[%s(]*") .. "[\"']([%w_/:]+)[\"']") do
    events[#events + 1] = name
  end
end

-- The braces after `field = `. Finding plain text first is far quicker than the pattern alone.
local function list_in(source, field)
  local _, at = source:find(field .. " = {", 1, true)
  return at and source:match("^%b{}", at) or ""
end

-- For a script that runs every other metric, as `summary` does. The names in a metric's `needs` and
-- `uses` are read from its text, which is far quicker than running it for its declaration.
local function add_built_ins(tables, events)
  for _, metric in ipairs(embedded.modules("metrics")) do
    local source = embedded.read("metrics/" .. metric .. ".lua")
    local lists = list_in(source, "needs") .. list_in(source, "uses")
    for name in lists:gmatch('"([%w_]+)"') do
      add_listed(name, source, tables)
    end
    add_events(source, events)
  end
end

-- The scripts of --with, and the search for slices, see more than the window. How far
-- into the trace a timestamp lies is not known before the load.
local function horizon_of(options)
  if options.with or options.during or options.each or options.absolute then return nil end
  return options.to
end

-- So does a script that follows a wait past the window's end, or runs the metrics that do.
local function looks_further(source)
  for _, sign in ipairs { "trace.whole", "tracelua.findings", "std.contention" } do
    if source:find(sign, 1, true) then return true end
  end
  return false
end

--- { tables, events, horizon }: the names that these plans will probably read, and how far into
--- the trace. The plans have the same window.
function forecast.of(plans)
  local read, wanted = {}, { tables = {}, events = {} }
  wanted.horizon = plans[1] and horizon_of(plans[1].options)
  for _, plan in ipairs(plans) do
    if plan.options.during or plan.options.each then read.slice = true end
    if plan.declaration then
      add_declared(plan.declaration, plan.script.source, read)
    else
      add_named(plan.script.source, read)
    end
    if plan.script.source:find("tracelua.findings", 1, true) then
      add_built_ins(read, wanted.events)
    end
    if looks_further(plan.script.source) then wanted.horizon = nil end
    add_events(plan.script.source, wanted.events)
  end
  for _, name in ipairs(core.table_names()) do
    if read[name] then table.insert(wanted.tables, name) end
  end
  return wanted
end

--- The same for a command that reads these tables itself.
function forecast.of_tables(tables, options)
  return { tables = tables, events = {}, horizon = horizon_of(options) }
end

return forecast
