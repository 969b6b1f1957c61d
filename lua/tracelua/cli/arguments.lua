-- Parsing a command line by the rows of tracelua.cli.options.

local argparse = require "argparse"
local fail = require "tracelua.base.fail"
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
    if option.value and (is_short or word == "--" .. option.name) then return option end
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

-- argparse would take a value such as "-trace.dur" for an option, unless it is joined to its own.
local function join_values(words, rows)
  local joined, at = {}, 1
  while words[at] and words[at] ~= "--" do
    local word, value = words[at], words[at + 1]
    local option = value and value:find("^%-") and awaits_value(word, rows)
    joined[#joined + 1] = option and word .. (word:find("^%-%-") and "=" or "") .. value or word
    at = at + (option and 2 or 1)
  end
  return table.move(words, at, #words, #joined + 1, joined)
end

-- Repeats a "words" option for each further word after its value. The command's first word stays
-- its own, wherever it stands, unless -e takes its place.
local function repeat_for_words(words, rows)
  local spread, open, has_first, awaited = {}, nil, false, nil
  for at, word in ipairs(words) do
    if word == "--" and not awaited then return table.move(words, at, #words, at, spread) end
    if awaited then
      open, awaited = awaited.many == "words" and awaited, nil
    elseif word:find("^%-.") then
      awaited = awaits_value(word, rows)
      open, has_first = nil, has_first or awaited == by_name.eval
    else
      word, has_first = open and has_first and ("--%s=%s"):format(open.name, word) or word, true
    end
    spread[at] = word
  end
  return spread
end

local function convert(option, text)
  local rule = { min = option.min, max = option.max, choices = option.choices and option.choices() }
  local value, problem = params.convert(option.type or "string", text, rule)
  if problem then fail.usage("--%s %s", option.name, problem) end
  if option.exists and require("lfs").attributes(text, "mode") ~= option.exists then
    fail.usage("--%s: there is no %s '%s'", option.name, option.exists, text)
  end
  return value
end

local function value_of(option, given)
  if not option.value then return given end
  if not option.many then
    given = given or option.default
    return given and convert(option, given)
  end
  local values = {}
  for i, text in ipairs(given) do
    local name, value = text:match("^([^=]+)=(.*)$")
    if option.many ~= "pairs" then
      values[i] = convert(option, text)
    else
      values[name or fail.usage("--%s takes %s, not '%s'", option.name, option.value, text)] = value
    end
  end
  return next(values) and values
end

local function reword(problem, rows)
  local unknown = problem:match("^unknown option '%-%-(.-)'")
  if not unknown then return (problem:gsub("\n.*", "")) end
  local known, hint = {}, ""
  for i, option in ipairs(rows) do
    known[i] = "--" .. option.name
    for _, choice in ipairs(option.choices and option.choices() or {}) do
      if choice == unknown then return ("write --%s %s"):format(option.name, choice) end
    end
    if option == by_name.param then
      hint = ("\nA metric's parameter is set with -p %s=VALUE."):format(unknown:match("[^=]*"))
    end
  end
  return "this command has " .. names.unknown("option", "--" .. unknown, known) .. hint
end

--- The options, by name, and the list of other words. Raises on wrong usage.
function arguments.parse(command, words)
  local rows, parser = arguments.options_of(command), argparse("traceLua"):add_help(false)
  parser:argument("words"):args("*")
  for _, option in ipairs(rows) do
    local spelt = (option.short and "-" .. option.short .. " --" or "--") .. option.name
    local added = option.value and parser:option(spelt) or parser:flag(spelt)
    if option.many then added:count("*") end
  end
  local parsed, given = parser:pparse(join_values(repeat_for_words(words, rows), rows))
  if not parsed then fail.usage("%s", reword(given, rows)) end

  local options = {}
  for _, option in ipairs(rows) do
    local key = option.name:gsub("-", "_")
    options[key] = value_of(option, given[key] or option.implied and option.implied(given))
  end
  return options, given.words
end

return arguments
