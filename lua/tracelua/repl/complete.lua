-- Tab: the names that could come next.

local commands = require "tracelua.repl.commands"
local core = require "tracelua.core"
local help = require "tracelua.repl.help"
local infer = require "tracelua.repl.infer"
local lfs = require "lfs"
local names = require "tracelua.base.names"
local scripts = require "tracelua.run.scripts"
local source = require "tracelua.repl.source"
local style = require "tracelua.base.style"
local unicode = require "tracelua.unicode"

local complete = {}

local FUNCTIONS, AGGREGATES = core.expr_names()
local OPERATORS = { "and", "or", "not", "in", "glob" }

-- Candidates are a map from a name to what follows it once it is certain.
local function offer(candidates, list, suffix)
  for _, name in ipairs(list) do
    candidates[name] = suffix or ""
  end
  return candidates
end

local function columns_of(guess, suffix)
  local candidates = offer({}, guess.columns, suffix)
  if candidates.utid then offer(candidates, core.looked_up, suffix) end
  if candidates.upid then offer(candidates, { "pid", "process_name" }, suffix) end
  return candidates
end

local function add_keys(candidates, keys, only_functions)
  for name, kind in pairs(keys or {}) do
    if name:find("^[%a_][%w_]*$") and (kind == "function" or not only_functions) then
      candidates[name] = kind == "function" and "(" or ""
    end
  end
  return candidates
end

local function members(guess, is_method)
  local candidates, section = {}, infer.sections[guess.class]
  if guess.class == "row" and not is_method then candidates = columns_of(guess) end
  if guess.class == "trace" and not is_method then offer(candidates, guess.trace:tables()) end
  for _, entry in ipairs(section and section.entries or {}) do
    if is_method == (section.class ~= nil and entry.params ~= nil) then
      if not entry.params then
        candidates[entry.name] = ""
      elseif entry.params[1] or entry.options then
        candidates[entry.name] = "("
      else
        candidates[entry.name] = "()"
      end
    end
  end
  return add_keys(candidates, not section and guess.keys, is_method)
end

-- The call that tokens[at] is an argument of: { name, receiver, first = at is its first token },
-- with `braces` if `at` is directly inside a pair of them.
local function call_around(tokens, at, peek)
  local bracket = tokens[at - 1] and tokens[at - 1].kind == "name" and at
    or infer.opener(tokens, at - 1)
  local braces = bracket and tokens[bracket].text == "{" and bracket
  while bracket and bracket > 1 and tokens[bracket - 1].kind ~= "name" do
    bracket = infer.opener(tokens, bracket - 1)
  end
  if not bracket or bracket == 1 then return { receiver = { columns = {} } } end
  local is_member = bracket > 3 and tokens[bracket - 2].text:find("^[.:]$")
  return {
    name = tokens[bracket - 1].text,
    receiver = infer.chain(tokens, is_member and bracket - 3 or 0, peek),
    first = at <= bracket + 1,
    braces = braces,
  }
end

-- The values that the reference lists for an option, as in '"inner"|"left"'.
local function choices(entry, name)
  local list = {}
  for _, option in ipairs(entry and entry.options or {}) do
    for choice in (option[1] == name and option[2] or ""):gmatch('"(.-)"') do
      list[#list + 1] = choice
    end
  end
  return list
end

-- The column that where's last token is a value of: `column = "`, `column = { "a", "`, or
-- `"column", "==", "`.
local function compared_column(tokens, call)
  local at = #tokens - 1
  while call.braces and at > 1 and tokens[at].text ~= "=" do
    at = at - 1
  end
  if call.braces then return at > 1 and tokens[at - 1].text end
  return at > 3 and tokens[at - 3].kind == "string" and tokens[at - 3].text:sub(2, -2)
end

local function strings_of(guess, column, quote)
  local base, candidates = column and guess.base and guess.base(), {}
  if not (base and base:has(column) and base:col(column):type() == "string") then return {} end
  for _, value in base:distinct(column):where(column, "~=", core.null):each(column) do
    if not value:find("[\\" .. quote .. "]") then candidates[value] = quote end
  end
  return candidates
end

-- The part of a call's string that is an expression, if any is.
local function expression_in(call, text)
  if call.name == "where" or (call.name == "derive" and not call.first) then return text end
  if call.name == "agg" or call.name == "select" or call.name == "group_by" then
    return text:match("=(.*)")
  end
  if call.name == "sort" or call.name == "top" then return text:find("%(") and text end
end

-- The quote that `text` leaves open, if any, what precedes it, and what follows it.
local function open_quote(text)
  local at = text:find("['\"`]")
  while at do
    local quote = text:sub(at, at)
    local close = text:find(quote, at + 1, true)
    if not close then return quote, text:sub(1, at - 1), text:sub(at + 1) end
    at = text:find("['\"`]", close + 1)
  end
end

-- Whether the text ends where agg takes columns: in an aggregate's brackets, or in its condition.
local function is_within_aggregate(text)
  local unclosed = text:gsub("%b()", " ")
  for name in unclosed:gmatch("([%w_.]+)%s*%(") do
    if name:find("^p%d") or offer({}, AGGREGATES)[name] then return true end
  end
  return unclosed:find("%f[%w_]where%f[^%w_]") ~= nil
end

local function in_expression(text, guess, is_summary)
  local quote, before, word = open_quote(text)
  if quote == "`" then return columns_of(guess, quote), word end
  if quote then
    local column = before:match("([%w_]+)%s*[=~]=%s*$") or before:match("([%w_]+) +glob%s*$")
      or before:match("([%w_]+) +in%s*%([^()]*$")
    return strings_of(guess, column, quote), word
  end

  before, word = text:match("^(.-)([%w_]*)$")
  if word:find("^%d") then return {}, word end
  local last_word = before:match("([%w_]+)%s*$")
  local follows_value = before:find("[%w_)'\"`]%s*$") and last_word ~= "where"
    and not offer({}, OPERATORS)[last_word]
  if follows_value then
    return offer(offer({}, OPERATORS, " "), is_summary and { "where" } or {}, " "), word
  end
  local candidates = offer({}, FUNCTIONS, "(")
  if is_summary and not is_within_aggregate(before) then
    -- An aggregate is the likelier start: `ma` is max, not match.
    local aggregates = offer({}, AGGREGATES, "(")
    for name in pairs(aggregates) do
      if name:sub(1, #word) == word then return aggregates, word end
    end
    return candidates, word
  end
  offer(candidates, { "nil", "true", "false" })
  for name in pairs(columns_of(guess)) do
    if name:find("^[%a_][%w_.]*$") then candidates[name] = "" end
  end
  return candidates, word
end

local function in_string(tokens, peek)
  local at = #tokens
  local call, quote, text = call_around(tokens, at, peek), tokens[at].text:match("(.)(.*)")
  local receiver = call.receiver
  local key = at > 2 and tokens[at - 1].text == "=" and tokens[at - 2].text
  local listed = choices(infer.entry(receiver, call.name), key)
  if call.name == "help" then return offer({}, help.topics(), quote), text end
  if call.name == "run" and call.first then return offer({}, scripts.names(), quote), text end
  if listed[1] then return offer({}, listed, quote), text end
  if receiver.trace then
    local events = offer({}, receiver.trace:event_names(), quote)
    return offer(events, call.name == "has" and receiver.trace:tables() or {}, quote), text
  end
  if call.name == "where" and not call.first then
    return strings_of(receiver, compared_column(tokens, call), quote), text
  end
  local expression = expression_in(call, text)
  if expression then return in_expression(expression, receiver, call.name == "agg") end
  if call.name == "agg" then return {}, text end
  return columns_of(receiver, quote), text:match("[%w_]*$")
end

-- The keys of where's filter, or of a method's options.
local function in_braces(tokens, at, peek)
  if not tokens[at - 1] or not tokens[at - 1].text:find("^[{,]$") then return nil end
  local call = call_around(tokens, at, peek)
  if not call.braces then return nil end
  if call.name == "where" then return columns_of(call.receiver, " = ") end
  local entry, candidates = infer.entry(call.receiver, call.name), {}
  for _, option in ipairs(entry and entry.options or {}) do
    candidates[option[1]] = " = "
  end
  return next(candidates) and candidates
end

local function in_code(text, peek)
  local tokens, word = source.tokens(text), text:match("[%w_]*$")
  if tokens[1] and tokens[1].text == ":" then tokens = source.tokens("_" .. text) end
  local last = tokens[#tokens]
  if last and last.open then return in_string(tokens, peek) end
  if word:find("^%d") then return {}, word end
  local at = word == "" and #tokens + 1 or #tokens
  local before = tokens[at - 1] and tokens[at - 1].text
  if before == "." or before == ":" then
    return members(infer.chain(tokens, at - 2, peek), before == ":"), word
  end
  local keywords = word ~= "" and names.of(source.KEYWORDS) or {}
  return in_braces(tokens, at, peek) or add_keys(offer({}, keywords), peek({}).keys), word
end

local function files(path)
  local folder, word = path:match("^(.-)([^/]*)$")
  folder = commands.path_of(folder == "" and "./" or folder)
  local candidates = {}
  for name in lfs.dir(folder) do
    if not name:find("^%.") or word:find("^%.") then
      candidates[name] = lfs.attributes(folder .. name, "mode") == "directory" and "/" or ""
    end
  end
  return candidates, word
end

local function in_command(repl, name, argument)
  local word, metric = argument:match("%S*$"), argument:match("^(%S+)%s")
  if name == "run" and not metric then return offer({}, scripts.names(), " "), word end
  if name == "run" then return offer({}, names.of(repl:declaration(metric).params), "="), word end
  if name == "help" then return offer({}, help.topics()), word end
  if name == "timer" then return offer({}, { "on", "off" }), word end
  return files(argument)
end

local function candidates_for(repl, text)
  local name, argument = text:match("^%s*%.(%a+)%s+(.*)$")
  if name then return in_command(repl, name, argument) end
  if not text:find("^%s*%.%a*$") then
    return in_code(text, function(path) return repl:call("peek", path) end)
  end
  local candidates = {}
  for _, command in ipairs(commands.list) do
    candidates[command.name] = command.takes and " " or ""
  end
  return candidates, text:match("%a*$")
end

local function in_columns(list, context)
  local widest, lines = 0, {}
  for _, name in ipairs(list) do
    widest = math.min(math.max(widest, unicode.width(name) + 2), context.width or 80)
  end
  local across = math.max((context.width or 80) // widest, 1)
  local shown = math.min(#list, across * (context.rows or 20))
  local down = (shown + across - 1) // across
  for i = 1, shown do
    local row = (i - 1) % down + 1
    local fit = i + down > shown and style.cut or style.fit
    lines[row] = (lines[row] or "") .. fit(list[i], widest)
  end
  if shown < #list then lines[down + 1] = ("… %d more"):format(#list - shown) end
  return table.concat(lines, "\n") .. "\n"
end

local function common_start(first, last)
  local length = 0
  for at, code in utf8.codes(first) do
    local through = at + #utf8.char(code) - 1
    if first:sub(1, through) == last:sub(1, through) then length = through end
  end
  return first:sub(1, length)
end

--- For the entry so far: the text to insert, or nil and a list to show. At the start of a line Tab
--- indents, so that pasted code stays as it is.
function complete.answer(repl, text)
  if not text:match("[^\n]*$"):find("%S") then return "  " end
  local candidates, word = candidates_for(repl, text)
  local matches = {}
  for _, name in ipairs(names.of(candidates)) do
    if name:sub(1, #word) == word and unicode.clean(name) == name then
      matches[#matches + 1] = name
    end
  end
  if not matches[1] then return nil end
  if not matches[2] then return matches[1]:sub(#word + 1) .. candidates[matches[1]] end
  local common = common_start(matches[1], matches[#matches])
  if #common > #word then return common:sub(#word + 1) end
  return nil, in_columns(matches, repl:context())
end

return complete
