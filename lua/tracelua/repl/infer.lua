-- What an expression would give, inferred from its tokens, the reference and the variables.
-- None of it is run.
--
-- A guess is { class, keys, columns, trace, base }: a section of the reference, the types of a Lua
-- table's keys, the names of a table's, row's or groups' columns, the trace that it is, and a
-- function that gives the table that its chain started from.

local core = require "tracelua.core"
local reference = require "tracelua.reference"

local infer = {}

local OPENERS = { [")"] = "(", ["]"] = "[", ["}"] = "{" }
local IS_OPENER = { ["("] = true, ["["] = true, ["{"] = true }

local sections, class_named = {}, {}
for _, section in ipairs(reference) do
  sections[section.name], class_named[section.class or ""] = section, section.name
end
infer.sections = sections

--- The reference's entry for a member of a guess.
function infer.entry(guess, name)
  for _, entry in ipairs(sections[guess.class] and sections[guess.class].entries or {}) do
    if entry.name == name then return entry end
  end
end

--- The position of the bracket that is still open at tokens[at].
function infer.opener(tokens, at)
  local depth = 0
  for i = at, 1, -1 do
    local text = tokens[i].text
    if OPENERS[text] then
      depth = depth + 1
    elseif IS_OPENER[text] then
      depth = depth - 1
    end
    if depth < 0 then return i end
  end
end

local function strings_in(tokens, first, last)
  local strings = {}
  for i = first, last do
    if tokens[i].kind == "string" then strings[#strings + 1] = tokens[i].text:sub(2, -2) end
  end
  return strings
end

-- The steps of the chain that ends at tokens[at]: each { name }, { name, strings } for a call, or
-- {} for an index. Nil if it does not start with a name.
local function steps_of(tokens, at)
  local steps, strings = {}, nil
  while tokens[at] do
    local token = tokens[at]
    if token.kind == "name" then
      table.insert(steps, 1, { name = token.text, strings = strings })
      if not (tokens[at - 1] or token).text:find("^[.:]$") then return steps end
      at, strings = at - 2, nil
    elseif token.kind == "string" or OPENERS[token.text] then
      local first = token.kind == "string" and at or infer.opener(tokens, at - 1) or 0
      if token.text == "]" then table.insert(steps, 1, {}) end
      strings = token.text ~= "]" and first > 0 and strings_in(tokens, first, at) or nil
      if strings then strings.span = { first, at } end
      at = first - 1
    else
      return nil
    end
  end
end

local function joined(first, second)
  return table.move(second, 1, #second, #first + 1, table.move(first, 1, #first, 1, {}))
end

local function made_names(strings)
  local made = {}
  for i, text in ipairs(strings) do
    made[i] = text:match("^%s*(.-)%s*=") or text
  end
  return made
end

local function adding(...)
  local added = { ... }
  return function(guess, strings)
    local columns = joined(guess.columns, {})
    for _, name in ipairs(added) do
      columns[#columns + 1] = name:gsub("NAME", function() return strings[1] or "" end)
    end
    return columns
  end
end

local function only_named(_, strings) return made_names(strings) end

-- The columns that an operator leaves, where they are not those that it was given.
local COLUMNS_AFTER = {
  select = only_named,
  distinct = only_named,
  agg = function(guess, strings) return joined(guess.by or {}, made_names(strings)) end,
  args = function(guess, strings) return joined(guess.columns, strings) end,
  histogram = function() return { "lo", "hi", "count" } end,
  derive = adding("NAME"),
  delta = adding("NAME_delta"),
  rate = adding("NAME_rate"),
  shift = adding("NAME_shift"),
  cumsum = adding("NAME_cumsum"),
  bucket = adding("bucket"),
  spans = adding("dur", "open"),
  pair = adding("dur", "open"),
}

local function of_native(found)
  local guess = { class = found.class, keys = found.keys, columns = {} }
  if found.class == "trace" then guess.trace = found.native end
  if found.class == "table" then
    guess.columns, guess.base = found.native:columns(), function() return found.native end
  end
  for name in pairs(found.class == "row" and found.native or {}) do
    table.insert(guess.columns, name)
  end
  return guess
end

local function of_trace(guess, step)
  for _, known in ipairs(core.schema()) do
    if known.name == step.name then
      local columns = {}
      for i, column in ipairs(known.columns) do
        columns[i] = column.name
      end
      local function base() return guess.trace[step.name] end
      return { class = "table", columns = columns, base = base }
    end
  end
  if step.name == "events" and step.strings and step.strings[1] then
    return of_native { class = "table", native = guess.trace:events(step.strings[1]) }
  elseif step.name == "metadata" or step.name == "quality" or step.name == "perf_stats" then
    local keys = {}
    for key, value in pairs(guess.trace[step.name]) do
      keys[key] = type(value)
    end
    return { keys = keys, columns = {} }
  end
end

local function after(guess, step, other)
  if not step.name then
    return { class = guess.class == "table" and "row" or nil, columns = guess.columns }
  end
  local known = guess.trace and of_trace(guess, step)
  if known then return known end
  local entry, strings = infer.entry(guess, step.name) or {}, step.strings or {}
  local class = class_named[step.strings and entry.returns or entry.type or false]
  local columns = (COLUMNS_AFTER[step.name] or adding())(guess, strings)
  if entry.params and entry.params[1] and entry.params[1][2] == "tracelua.Table" then
    columns = joined(columns, other(strings.span).columns)
  end
  local by = step.name == "group_by" and made_names(strings) or nil
  local trace = class == "trace" and guess.trace
  return { class = class, columns = columns, by = by, trace = trace, base = guess.base }
end

-- The last token of the first argument of the call whose bracket is at tokens[first].
local function first_argument_end(tokens, first, last)
  for i = first + 1, last - 1 do
    if tokens[i].text == "," and infer.opener(tokens, i) == first then return i - 1 end
  end
  return last - 1
end

--- A guess at the chain that ends at tokens[at]. `peek` is tracelua.guest.repl's.
function infer.chain(tokens, at, peek)
  local steps, path = steps_of(tokens, at), {}
  for i, step in ipairs(steps or {}) do
    if step.strings or not step.name then break end
    path[i] = step.name
  end
  if not path[1] then return { columns = {} } end
  local function other(span)
    return infer.chain(tokens, span and first_argument_end(tokens, span[1], span[2]) or 0, peek)
  end
  local found = peek(path)
  local guess = of_native(found)
  if found.used == 1 and not found.class and sections[path[1]] and not sections[path[1]].class then
    guess.class = path[1]
  end
  for i = found.used + 1, #steps do
    guess = after(guess, steps[i], other)
  end
  return guess
end

return infer
