-- What the REPL must know of Lua's syntax: tokens, whether an entry is finished, and its locals.

local source = {}

local KEYWORDS = {}
for word in ([[and break do else elseif end false for function goto if in local nil not or repeat
  return then true until while]]):gmatch("%a+") do
  KEYWORDS[word] = true
end
source.KEYWORDS = KEYWORDS

local NESTING = { ["function"] = 1, ["do"] = 1, ["if"] = 1, ["repeat"] = 1, ["end"] = -1 }
NESTING["until"] = -1

local function quoted_end(text, at)
  local quote = text:sub(at, at)
  repeat
    at = text:find("[\\" .. quote .. "]", at + (text:sub(at, at) == "\\" and 2 or 1))
  until not at or text:sub(at, at) == quote
  return at
end

local function bracketed_end(text, at, level)
  return select(2, text:find("]" .. level .. "]", at, true))
end

-- The kind of the token at `at`, and its last byte; nil for one that is not closed.
local function scan(text, at)
  local level = text:match("^%-%-%[(=*)%[", at)
  if level then return "comment", bracketed_end(text, at, level) end
  if text:find("^%-%-", at) then return "comment", select(2, text:find("^[^\n]*", at)) end
  level = text:match("^%[(=*)%[", at)
  if level then return "string", bracketed_end(text, at, level) end
  if text:find("^[\"']", at) then return "string", quoted_end(text, at) end
  local word = text:match("^[%a_][%w_]*", at)
  if word then return KEYWORDS[word] and "keyword" or "name", at + #word - 1 end
  local number = text:match("^%d[%w.]*", at)
  if number then return "number", at + #number - 1 end
  local symbol = text:match("^%.%.+", at) or text:match("^[=~<>]=", at) or text:match("^::", at)
  return "symbol", symbol and at + #symbol - 1 or at
end

--- A list of { kind, text, at, depth }, less comments. `depth` counts the blocks around it. The
--- list has `commented` if there was a comment, and an unclosed string has `open`.
function source.tokens(text)
  local tokens, depth, at = {}, 0, text:find("%S")
  while at do
    local kind, last = scan(text, at)
    local token = { kind = kind, text = text:sub(at, last), at = at, depth = depth }
    token.open = not last
    if kind == "comment" then tokens.commented = true else tokens[#tokens + 1] = token end
    depth = depth + (kind == "keyword" and NESTING[token.text] or 0)
    at = last and text:find("%S", last + 1)
  end
  return tokens
end

--- "expression" or "statements". Else nil, Lua's complaint, and whether more lines could fix it.
function source.check(text, chunk)
  local expression, as_expression = load("return " .. text .. "\n", chunk, "t")
  if expression then return "expression" end
  local statements, as_statements = load(text .. "\n", chunk, "t")
  if statements then return "statements" end
  if as_expression:find("near <eof>$") then return nil, as_expression, true end
  if as_statements:find("near <eof>$") then
    return nil, as_statements, not as_statements:find("syntax error near <eof>$")
  end
  local first = source.tokens(text)[1]
  local is_statement = first.kind == "keyword" or as_expression:find("<eof> expected near '='")
  if is_statement then return nil, as_statements end
  return nil, (as_expression:gsub("<eof> expected", "syntax error"))
end

-- The `local` at tokens[i], as { at, and for each name { name, fixed } }.
local function declaration_at(tokens, i)
  local declaration = { at = tokens[i].at }
  if tokens[i + 1].text == "function" then i = i + 1 end
  repeat
    local fixed = tokens[i + 2] ~= nil and tokens[i + 2].text == "<"
    declaration[#declaration + 1] = { name = tokens[i + 1].text, fixed = fixed }
    i = i + (fixed and 5 or 2)
  until not tokens[i] or tokens[i].text ~= ","
  declaration.has_value = tokens[i] ~= nil and (tokens[i].text == "=" or tokens[i].text == "(")
  return declaration
end

--- The declarations of locals outside any block of valid statements, and where their `return` is.
function source.outline(text)
  local tokens, declarations = source.tokens(text), {}
  for i, token in ipairs(tokens) do
    if token.depth == 0 and token.text == "return" then return declarations, token.at end
    if token.depth == 0 and token.text == "local" then
      declarations[#declarations + 1] = declaration_at(tokens, i)
    end
  end
  return declarations
end

local function keeping(declaration)
  local calls = {}
  for i, variable in ipairs(declaration or {}) do
    local setter = variable.fixed and "nil" or "function(...) NAME = ... end"
    local call = ' ;_ENV("NAME", function() return NAME end, ' .. setter .. "); "
    calls[i] = variable.name == "_ENV" and "" or call:gsub("NAME", variable.name)
  end
  return table.concat(calls)
end

--- Valid statements, on the same lines, which also call `_ENV(name, getter, setter)` for each of
--- their outermost locals. That is done where the next statement is certain to start.
function source.keep_locals(text)
  local declarations, returns_at = source.outline(text)
  local parts, from = {}, 1
  for i = 1, #declarations + 1 do
    local at = declarations[i] and declarations[i].at or returns_at
    parts[i] = (at and text:sub(from, at - 1) or text:sub(from) .. "\n")
      .. keeping(declarations[i - 1])
    from = at
  end
  return table.concat(parts) .. (returns_at and text:sub(returns_at) or "")
end

return source
