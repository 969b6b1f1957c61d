-- Parsing a command line by the rows of tracelua.cli.options.
--
-- The forms are those of getopt_long: --name VALUE, --name=VALUE, -n VALUE, -nVALUE and -qn VALUE,
-- before or after other words, up to a `--`. A value may start with a dash, as "-trace.dur" does.

local fail = require "tracelua.base.fail"
local lfs = require "lfs"
local names = require "tracelua.base.names"
local params = require "tracelua.script.params"
local shared = require "tracelua.cli.options"

local arguments = {}

local by_name = {}
for _, option in ipairs(shared) do
  by_name[option.name] = option
end

--- The rows of a command's options, with those that every command has.
function arguments.options_of(command)
  local rows = {}
  for _, list in ipairs { command.options or {}, { "quiet", "help", "version" } } do
    for _, option in ipairs(list) do
      rows[#rows + 1] = by_name[option] or option
    end
  end
  return rows
end

-- The option whose value is the word after this one, if any. Short flags may lead, as in -qf.
local function awaits_value(word, rows)
  for _, option in ipairs(rows) do
    local is_short = option.short and word:find("^%-[qhi]*" .. option.short .. "$")
    local is_named = is_short or word == "--" .. option.name
    if option.value and not option.bare and is_named then return option end
  end
end

--- The position of the word that could name a command: the first that is no shared option's.
function arguments.first_word(words)
  local at = 1
  while words[at] and words[at]:find("^%-.") do
    local option = awaits_value(words[at], shared)
    if words[at] == "--" or option == by_name.eval then return nil end
    at = at + (option and 2 or 1)
  end
  return words[at] and at
end

local function convert(option, text)
  local rule = { min = option.min, max = option.max, choices = option.choices and option.choices() }
  local value, problem = params.convert(option.type or "string", text, rule)
  if problem then fail.usage("--%s %s", option.name, problem) end
  if option.exists and lfs.attributes(text, "mode") ~= option.exists then
    fail.usage("--%s: there is no %s '%s'", option.name, option.exists, text)
  end
  return value
end

local function pairs_of(option, texts)
  local values = {}
  for _, text in ipairs(texts) do
    local name, value = text:match("^([^=]+)=(.*)$")
    if not name then fail.usage("--%s takes %s, not '%s'", option.name, option.value, text) end
    values[name] = value
  end
  return values
end

-- `given` is true for a flag, a list of texts for an option that may repeat, else a text; or nil.
local function value_of(option, given)
  given = given or option.default
  if not given or not option.value then return given end
  if not option.many then return convert(option, given) end
  if option.many == "pairs" then return pairs_of(option, given) end
  local values = {}
  for i, text in ipairs(given) do
    values[i] = convert(option, text)
  end
  return values
end

local function key_of(option) return (option.name:gsub("-", "_")) end

local function find_row(rows, field, wanted)
  for _, option in ipairs(rows) do
    if option[field] == wanted then return option end
  end
  return nil
end

local function refuse_unknown(name, rows)
  local known, hint = {}, ""
  for i, option in ipairs(rows) do
    known[i] = "--" .. option.name
    for _, choice in ipairs(option.choices and option.choices() or {}) do
      if choice == name then fail.usage("write --%s %s", option.name, choice) end
    end
    if option == by_name.param then
      hint = ("\nA metric's parameter is set with -p %s=VALUE."):format(name)
    end
  end
  fail.usage("this command has %s%s", names.unknown("option", "--" .. name, known), hint)
end

-- A parser is { rows, words, at, given, others, open, has_subject }. `at` counts the words taken.
-- `open` is the "words" option that further words go to. The command's first word, its subject,
-- stays its own wherever it stands, unless -e takes its place.

local function next_word(parser)
  parser.at = parser.at + 1
  return parser.words[parser.at]
end

local function store(parser, option, value)
  local key = key_of(option)
  if option.many then
    parser.given[key] = parser.given[key] or {}
    table.insert(parser.given[key], value)
  else
    parser.given[key] = value
  end
  if option == by_name.eval then parser.has_subject = true end
end

local function store_next_word(parser, option, spelt)
  local value = next_word(parser)
  if not value then fail.usage("option '%s' requires an argument", spelt) end
  store(parser, option, value)
  if option.many == "words" then parser.open = option end
end

local function read_long_option(parser, word)
  local name, equals, value = word:match("^%-%-([^=]*)(=?)(.*)$")
  local option = find_row(parser.rows, "name", name)
  if not option then refuse_unknown(name, parser.rows) end
  if not option.value then
    if equals == "=" then fail.usage("option '--%s' does not take arguments", name) end
    store(parser, option, true)
  elseif equals == "=" then
    store(parser, option, value)
  elseif option.bare then
    store(parser, option, option.bare)
  else
    store_next_word(parser, option, word)
  end
end

local function read_short_options(parser, word)
  for at = 2, #word do
    local letter, rest = word:sub(at, at), word:sub(at + 1)
    local option = find_row(parser.rows, "short", letter)
    if not option then fail.usage("unknown option '-%s'", letter) end
    if not option.value then
      store(parser, option, true)
    elseif rest ~= "" then
      return store(parser, option, rest)
    else
      return store_next_word(parser, option, "-" .. letter)
    end
  end
end

local function read_word(parser, word)
  if word:find("^%-%-") then
    parser.open = nil
    read_long_option(parser, word)
  elseif word:find("^%-.") then
    parser.open = nil
    read_short_options(parser, word)
  elseif parser.open and parser.has_subject then
    store(parser, parser.open, word)
  else
    table.insert(parser.others, word)
    parser.has_subject = true
  end
end

--- The options, by name, and the list of other words. For a command with `runs_program`, the words
--- after `--` are the option `program` instead. Raises on wrong usage.
function arguments.parse(command, words)
  local rows = arguments.options_of(command)
  local parser = { rows = rows, words = words, at = 0, given = {}, others = {} }
  for word in next_word, parser do
    if word == "--" then break end
    read_word(parser, word)
  end
  local options = { program = command.runs_program and {} }
  local rest = options.program or parser.others
  table.move(words, parser.at + 1, #words, #rest + 1, rest)

  for _, option in ipairs(rows) do
    local given = parser.given[key_of(option)]
    if not given and option.implied then given = option.implied(parser.given) end
    options[key_of(option)] = value_of(option, given)
  end
  return options, parser.others
end

return arguments
