-- Checking the recipes that a metric declares for its own data. They come out of the sandbox, and
-- end in the config or the command line of a recorder that runs as root. So each holds only names,
-- and lines that cannot leave their block.

local names = require "tracelua.base.names"
local recipes = require "tracelua.record.recipes"

local own = {}

local function wrong(...) error(string.format(...), 0) end

local function check_fields(value, known, path)
  if type(value) ~= "table" then wrong("%s must be a table", path) end
  local is_known = {}
  for _, name in ipairs(known) do
    is_known[name] = true
  end
  for name in pairs(value) do
    if not is_known[name] then wrong("%s has %s", path, names.unknown("field", name, known)) end
  end
end

local function check_text(value, is_valid, path, wanted)
  if type(value) ~= "string" or value:find("%c") or not is_valid(value) then
    wrong("%s must be %s", path, wanted)
  end
  return value
end

local function check_list(value, path)
  if value == nil then return {} end
  if type(value) ~= "table" or names.of(value)[1] then wrong("%s must be a list", path) end
  return value
end

local function check_texts(value, is_valid, path, wanted)
  local texts = {}
  for i, item in ipairs(check_list(value, path)) do
    texts[i] = check_text(item, is_valid, ("%s[%d]"):format(path, i), wanted)
  end
  return texts
end

local function is_any() return true end
local function is_word(text) return text:find("^[%w_]+$") end
local function is_source(text) return text:find("^[%w_.]+$") end
local function is_event(text) return text:find("^[%w_][%w_-]*/[%w_*]+$") end

local function is_line(text)
  local bare = text:gsub('"[^"\\]*"', "0")
  if not bare:find("^%a[%w_]* *[:{][%w_ .:{}+-]*$") then return false end
  return not bare:gsub("%b{}", ""):find("[{}]")
end

local function check_source(config, path)
  check_fields(config, { "source", "block", "lines" }, path)
  local lines = check_texts(config.lines, is_line, path .. ".lines", 'a field, such as "a: 1"')
  check_text(config.source, is_source, path .. ".source", "the name of a data source")
  if config.block or lines[1] then
    check_text(config.block, is_word, path .. ".block", "the field that holds the source's options")
  end
  return { source = config.source, block = config.block, lines = lines }
end

local function check_recipe(name, given, path)
  check_text(name, is_word, "each key of metric.recipes", "a name of letters, digits and _")
  check_fields(given, { "events", "atrace", "config", "tracks", "note" }, path)
  local recipe = recipes.new(name, { is_topic = true })
  recipe.events = check_texts(given.events, is_event, path .. ".events", '"group/name"')
  recipe.atrace = check_texts(given.atrace, is_word, path .. ".atrace", "an atrace category")
  for i, config in ipairs(check_list(given.config, path .. ".config")) do
    recipe.config[i] = check_source(config, ("%s.config[%d]"):format(path, i))
  end
  if given.tracks then
    recipe.tracks.name = check_texts(given.tracks, is_any, path .. ".tracks", "a glob")
  end
  if given.note then recipe.note = check_text(given.note, is_any, path .. ".note", "one line") end
  return recipe
end

--- The recipes of `metric.recipes`, by name. Raises a string if one is wrong.
function own.check(given)
  local checked = {}
  for name, recipe in pairs(given) do
    checked[name] = check_recipe(name, recipe, "metric.recipes." .. tostring(name))
  end
  return checked
end

return own
