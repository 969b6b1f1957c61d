-- The REPL's variables, and what it runs among them. This runs inside a trusted box, which a
-- sandboxed file may share: so no source text is built here, with a library that it could change.

local box = require "tracelua.box"
local core = require "tracelua.core"
local environment = require "tracelua.guest.environment"
local guest = require "tracelua.guest"

local repl = {}

local MOST_DEPTH = 20

local values, locals = {}, {} -- by name; a local is { get, set } into the entry that declared it
local own -- the globals below them, for what the user types
local metric_of = setmetatable({}, { __mode = "k" }) -- by result

local function read(name, base)
  if locals[name] then return locals[name].get() end
  if values[name] ~= nil then return values[name] end
  return base[name]
end

local function write(_, name, value)
  local variable = locals[name]
  if not variable then return rawset(values, name, value) end
  if not variable.set then error("attempt to assign to const variable '" .. name .. "'", 2) end
  variable.set(value)
end

local function globals_over(base)
  return setmetatable({}, {
    __index = function(_, name) return read(name, base) end,
    __newindex = write,
    __call = function(_, name, get, set) locals[name] = { get = get, set = set } end,
    __metatable = false,
  })
end

-- The name under which the reference has one of our modules or functions.
local function name_of(wanted)
  if rawequal(wanted, own.tracelua) then return "tracelua" end
  if rawequal(wanted, own.plot) then return "plot" end
  if type(wanted) ~= "function" then return nil end
  local rows = core.table { { n = 1 } }
  local samples =
    { table = rows, column = rows:col("n"), groups = rows:group_by("n"), trace = values.trace }
  for class, sample in pairs(samples) do
    for _, name in ipairs(core.type(sample) == class and core.methods(class) or {}) do
      if sample[name] == wanted then return class .. "." .. name end
    end
  end
  local reference = require "tracelua.reference" -- large, and only help() needs it
  for _, section in ipairs(reference) do
    local holder = {}
    if section.globals then
      holder = own
    elseif not section.class then
      holder = own[section.name] or {}
    end
    for _, entry in ipairs(section.entries) do
      if holder[entry.name] == wanted then return section.name .. "." .. entry.name end
    end
  end
end

local function help(topic)
  local class = core.type(topic)
  if class ~= "table" and topic ~= nil and type(topic) ~= "string" then
    topic = class or name_of(topic)
      or error("help takes a name, or a trace, table, column or function of traceLua's", 0)
  end
  box.ask("help", topic)
end

function repl.open(params, trust_modules)
  environment.trust_modules = trust_modules
  own, values.params = environment.new(true), params
  own.help = box.expose(help)
  local run = own.tracelua.run
  own.tracelua.run = box.expose(function(name, ...)
    local result = run(name, ...)
    if type(result) == "table" or type(result) == "userdata" then metric_of[result] = name end
    return result
  end)
  return {}
end

function repl.set(name, value)
  locals[name], values[name] = nil, value
  return {}
end

-- A copy that can leave the box, with words for what cannot; `notes.opaque` says that there were.
local function presentable(value, notes, depth)
  local kind, class = type(value), core.type(value)
  if kind == "table" and not notes[value] and depth < MOST_DEPTH then
    local metatable, copy = getmetatable(value), {}
    if type(metatable) == "table" and metatable.__tostring then return tostring(value) end
    notes[value] = true
    for key, item in next, value do
      local is_plain = type(key) == "string" or type(key) == "number" or type(key) == "boolean"
      if not is_plain then notes.opaque, key = true, tostring(key) end
      copy[key] = presentable(item, notes, depth + 1)
    end
    notes[value] = nil
    return copy
  elseif class == "groups" then
    notes.opaque = true
    return 'groups, which :agg("n = count()") turns into a table'
  elseif class == "row" and depth == 0 then
    return tostring(value)
  elseif kind == "table" or kind == "function" or kind == "thread" or kind == "userdata" then
    if class then return value end
    notes.opaque = true
    return tostring(value)
  end
  return value
end

local function evaluate(chunk)
  local results, notes = table.pack(chunk()), {}
  local topic = name_of(results[1])
  if results[1] ~= nil and not topic then repl.set("_", results[1]) end
  local shown = { n = results.n, metric = metric_of[results[1]], topic = topic }
  for i = 1, results.n do
    shown[i] = presentable(results[i], notes, 0)
  end
  shown.opaque = notes.opaque
  return shown
end

--- Runs statements. The result lists `n` values, and has the first one's `metric` or help `topic`.
function repl.evaluate(source, chunk_name, trusted)
  local globals = globals_over(trusted and own or environment.new(false))
  local chunk, problem = load(source, chunk_name, "t", globals)
  return chunk and guest.protect(evaluate, chunk) or { error = problem }
end

--- The last value, as { result, metric }.
function repl.last()
  local last = read("_", values)
  return { result = last, metric = metric_of[last] }
end

--- The number of rows in each of the named tables. In here, Ctrl-C can stop their building.
function repl.count(trace, names)
  return guest.protect(function()
    local counts = {}
    for _, name in ipairs(names) do
      counts[name] = #trace[name]
    end
    return counts
  end)
end

local function add_keys(keys, map)
  for key, value in next, map do
    if type(key) == "string" then keys[key] = type(value) end
  end
  return keys
end

--- For completion, which must run nothing of the user's: follows names from the globals through
--- plain Lua tables. The result has `used`, how many it followed, and what it came to: a `native`
--- value with its `class`, or the types of its `keys`.
function repl.peek(path)
  local value, used = nil, 0
  if path[1] then value, used = read(path[1], own), 1 end
  while type(value) == "table" and path[used + 1] do
    value, used = rawget(value, path[used + 1]), used + 1
  end
  local found = { used = used, class = core.type(value), keys = {} }
  if found.class and found.class ~= "groups" then found.native = value end
  if type(value) == "string" then value, found.class = string, "string" end
  if type(value) == "table" then add_keys(found.keys, value) end
  if used > 0 then return found end
  add_keys(add_keys(add_keys(found.keys, _G), own), values)
  for name, variable in next, locals do
    found.keys[name] = type(variable.get())
  end
  return found
end

return repl
