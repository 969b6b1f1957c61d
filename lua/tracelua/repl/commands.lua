-- The REPL's dot commands. Each has a name, `takes` (its arguments), `help`, and a function
-- run(repl, argument), where `repl` is a tracelua.repl.state.

local console = require "tracelua.base.console"
local fail = require "tracelua.base.fail"
local help = require "tracelua.repl.help"
local names = require "tracelua.base.names"
local output = require "tracelua.base.output"
local overview = require "tracelua.repl.overview"
local read_script = require("tracelua.script.source").read
local render = require "tracelua.render"
local scripts = require "tracelua.run.scripts"
local show = require "tracelua.repl.show"
local source = require "tracelua.repl.source"
local state = require "tracelua.repl.state"
local transcript = require "tracelua.repl.transcript"

local commands = {}

local NOT_IN_THE_SANDBOX = { "io", "os", "coroutine", "debug", "load", "dofile", "collectgarbage" }

local function unquoted(text) return text:match('^"(.*)"$') or text:match("^'(.*)'$") or text end

--- The path that an argument spells, perhaps in quotes or from ~.
function commands.path_of(argument)
  if argument == "" then fail.usage("name a file") end
  return (unquoted(argument):gsub("^~/", function() return (os.getenv("HOME") or "~") .. "/" end))
end

-- Splits at spaces outside quotes.
local function words_of(text)
  local words = {}
  for _, token in ipairs(source.tokens((text:gsub("[%-%[]", "_")))) do
    local part, last = text:sub(token.at, token.at + #token.text - 1), words[#words]
    if token.kind == "string" then part = unquoted(part) end
    if last and not text:find("^%s", token.at - 1) then
      words[#words] = last .. part
    else
      words[#words + 1] = part
    end
  end
  return words
end

local function literal(text)
  local is_bare = text == "true" or text == "false" or text:find("^%-?%d+%.?%d*$")
  return is_bare and text or ("%q"):format(text)
end

-- It goes through Lua, so that .save has it.
local function run_metric(repl, name, given)
  local declared, fields = repl:declaration(name), {}
  for i, key in ipairs(names.of(given)) do
    local is_text = declared and declared.params[key] and declared.params[key].type == "string"
    local is_name = key:find("^[%a_][%w_]*$") and not source.KEYWORDS[key]
    fields[i] = (is_name and key or ("[%q]"):format(key)) .. " = "
      .. (is_text and ("%q"):format(given[key]) or literal(given[key]))
  end
  local last = fields[1] and ", { " .. table.concat(fields, ", ") .. " }" or ""
  local code = ("tracelua.run(%q, trace%s)"):format(name, last)
  show.values(repl, repl:evaluate { source = code, chunk = "=input", own = true })
  show.quality(repl)
end

local function run(repl, argument)
  local words, given = words_of(argument), {}
  if not words[1] then fail.usage("name a metric: %s", names.join(scripts.names(), "or")) end
  for i = 2, #words do
    local key, value = words[i]:match("^([^=]+)=(.*)$")
    if key then
      given[key] = value
    elseif words[i] ~= "-p" then
      fail.usage("a parameter is NAME=VALUE, not '%s'", words[i])
    end
  end
  run_metric(repl, words[1], given)
end

--- Runs what SCRIPT means on the command line. A plain script leaves its variables behind.
function commands.run_script(repl, name, given)
  if repl:declaration(name) then return run_metric(repl, name, given) end
  show.values(repl, repl:evaluate(scripts.find(name)))
end

local function load_file(repl, argument)
  local path = commands.path_of(argument)
  local is_text, script = pcall(read_script, path)
  if path:find("%.lua$") or is_text and script and load(script.source, "=", "t") then
    return commands.run_script(repl, path, {})
  end
  local whole = { from = false, to = false, during = false }
  commands.use_trace(repl, state.load(path, setmetatable(whole, { __index = repl.options })))
end

--- Makes what state.load gave the REPL's trace, and says what it is.
function commands.use_trace(repl, loaded)
  repl:use(loaded)
  if repl.interactive and not repl.options.quiet then
    overview.banner(repl.out, loaded, repl:context())
  end
  for _, warning in ipairs(loaded.trace.quality.warnings) do
    console.warn(warning)
  end
end

local function format_of(path)
  return render.by_ending(path)
    or fail.usage("the name must end in .csv, .json, .db, .html, .md or .txt, to tell the format")
end

local function export(repl, argument)
  local path = commands.path_of(argument)
  local format, last = format_of(path), repl:call("last")
  if last.result == nil then fail.usage("there is no value to export yet") end
  local out <close> = output.open(path)
  show.document(state.stoppable(out), format, repl:record(last.result, last.metric), out.context)
  out:commit()
  if repl.interactive then console.say("wrote " .. path) end
end

local function save(repl, argument)
  local path = commands.path_of(argument)
  if not repl.worked[1] then fail.usage("there is nothing to save yet") end
  local text, uses = transcript.script(repl.worked)
  local needs_trust = text:find("tracelua%.load") or text:find('tracelua%.run%("[^"]*%.lua"')
  for _, name in ipairs(NOT_IN_THE_SANDBOX) do
    needs_trust = needs_trust or uses[name] and text:find("%f[%w_.]" .. name .. "%s*[.(]")
  end
  local how = ("traceLua %s%s TRACE"):format(needs_trust and "--trust " or "", path)
  local out <close> = output.open(path, path == repl.saved_to and "script" or nil)
  out:write("-- Run with: " .. how .. "\n" .. text)
  out:commit()
  repl.saved_to = path -- the one Lua file that it may replace
  if repl.interactive then console.say(("wrote %s; run it with: %s"):format(path, how)) end
end

local function tables(repl)
  local trace = repl.loaded.trace
  overview.tables(repl.out, trace, repl:call("count", trace, trace:tables()).result, repl:context())
end

local function timer(repl, argument)
  if argument ~= "" and argument ~= "on" and argument ~= "off" then
    fail.usage(".timer takes on, off or nothing")
  end
  repl.timed = argument == "on" or argument == "" and not repl.timed
  if repl.interactive then console.say("the timer is " .. (repl.timed and "on" or "off")) end
end

local function show_help(repl, argument)
  local topic = argument ~= "" and unquoted(argument) or nil
  help.show(repl.out, topic, repl:context(), repl.settings)
end

commands.list = {
  { name = "tables", run = tables, help = "the tables, with their numbers of rows" },
  { name = "run", takes = "METRIC [NAME=VALUE...]", run = run, help = "run a metric" },
  { name = "load", takes = "FILE", run = load_file,
    help = "run a script and keep its variables, or go on to another trace" },
  { name = "export", takes = "FILE", run = export,
    help = "write the last value as .csv, .json, .html, .md or .txt" },
  { name = "save", takes = "FILE", run = save, help = "write the lines that worked as a script" },
  { name = "timer", takes = "[on|off]", run = timer, help = "show how long each entry takes" },
  { name = "help", takes = "[NAME]", run = show_help, help = 'the same as help("NAME")' },
  { name = "quit", run = function(repl) repl.done = true end, help = "leave, as Ctrl-D does" },
}

function commands.run(repl, name, argument)
  local known = {}
  for i, command in ipairs(commands.list) do
    if command.name == (name == "exit" and "quit" or name) then
      if argument ~= "" and not command.takes then fail.usage(".%s takes no argument", name) end
      return command.run(repl, argument)
    end
    known[i] = "." .. command.name
  end
  fail.usage("%s", names.unknown("command", "." .. name, known))
end

return commands
