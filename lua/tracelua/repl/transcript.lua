-- The entries that worked, as a script that does the same and returns the last value.

local source = require "tracelua.repl.source"

local transcript = {}

local MOST_LOCALS = 150 -- Lua allows a chunk 200

local function splice(text, at, length, with)
  return text:sub(1, at - 1) .. with .. text:sub(at + length)
end

-- In the REPL a function sees the latest variable of a name, wherever that was declared. So does a
-- script in which the name is global or declared once, before its first use. `seen` is the set of
-- names so far, with the count of locals at 1.
local function without_redeclaring(text, seen)
  local declarations = source.outline(text)
  for i = #declarations, 1, -1 do
    local declaration, was_seen, is_fixed = declarations[i], seen[1] > MOST_LOCALS, false
    for _, variable in ipairs(declaration) do
      was_seen, is_fixed = was_seen or seen[variable.name], is_fixed or variable.fixed
    end
    if was_seen and declaration.has_value and not is_fixed then
      text = splice(text, declaration.at, #text:match("^local%s*", declaration.at), "")
    else
      seen[1] = seen[1] + #declaration
    end
  end
  return text
end

-- `lead` takes the place of the entry's `return`.
local function statements(entry, lead, seen)
  local text = entry.text:match("^%s*(.-)%s*$")
  if entry.kind == "expression" then
    return not entry.has_value and load(text) and text or lead .. text
  end
  text = without_redeclaring(text, seen)
  local _, returns_at = source.outline(text)
  if not returns_at then
    return entry.has_value and ("%s(function()\n%s\nend)()"):format(lead, text) or text
  end
  local value = #source.tokens((text:sub(returns_at):gsub(";", ""))) > 1
  return splice(text, returns_at, #text:match("^return ?", returns_at), value and lead or "")
end

--- `entries` are { text, kind, has_value, is_data }. Also returns the set of names that it uses.
function transcript.script(entries)
  local lines, seen, last_valued = {}, { 0 }, nil
  for i, entry in ipairs(entries) do
    local lead = entry.has_value and "_ = " or "unused = "
    if i == #entries and entry.has_value and entry.is_data then lead = "return " end
    local text = statements(entry, lead, seen)
    lines[i] = text:find("^%(") and ";" .. text or text
    for _, token in ipairs(source.tokens(text)) do
      if token.kind == "name" then seen[token.text] = true end
    end
    last_valued = entry.has_value and entry or last_valued
  end
  if last_valued and last_valued.is_data and last_valued ~= entries[#entries] then
    lines[#lines + 1] = "return _"
  end
  return table.concat(lines, "\n") .. "\n", seen
end

return transcript
