-- The default command: runs a script on traces.

local analysis = require "tracelua.analysis"
local console = require "tracelua.base.console"
local cuts = require "tracelua.analysis.cuts"
local fail = require "tracelua.base.fail"
local inputs = require "tracelua.base.inputs"
local output = require "tracelua.base.output"
local protect = require "tracelua.base.protect"
local scripts = require "tracelua.run.scripts"
local session = require "tracelua.analysis.session"
local spool = require "tracelua.base.spool"

local command = {
  summary = "Ask questions of Perfetto, ftrace and perf traces, in Lua.",
  usage = {
    "[OPTIONS] SCRIPT TRACE...    a metric or a Lua file, on files, folders or - (stdin)",
    "[OPTIONS] -e CODE TRACE...   an expression or a chunk",
    "[OPTIONS] TRACE              the REPL; -i SCRIPT TRACE runs a script first",
    "COMMAND ...",
  },
  options = {
    "eval", "param", "format", "output", "table", "from", "to", "absolute", "during", "each",
    "with", "check", "min-coverage", "junit", "strict", "recorded", "machine", "symfs", "kallsyms",
    "trust", "timeout", "max-memory", "jobs",
    { name = "interactive", short = "i", help = "run the script, then go on in the REPL" },
    { name = "bundle", help = "SCRIPT is a file that traceLua bundle wrote" },
  },
  examples = {
    { "traceLua trace.pb", "look around, with Tab and help()" },
    { "traceLua cpu trace.pb", "who used the CPUs" },
    { "traceLua cpu -p top=3 --from 100ms --to 1s trace.pb", "the top three, in a part of it" },
    { "traceLua -e 'trace.sched:sort(\"-dur\"):head(5)' trace.pb", "the five longest runs" },
    { "traceLua oom --check 'count == 0' trace.pb", "fail a build if a process was killed" },
    { "traceLua cpu -f json -o results.jsonl traces/", "a line of JSON for each trace" },
  },
}

local function check_usage(options, words)
  if words[1] then return end
  local wanted = options.eval and "a trace" or "a script and a trace"
  fail.usage("name %s; traceLua --help shows how", wanted)
end

-- What to write if a script will not stop, and the process has to end with it.
local function exit_texts(shown, record, message)
  local text = output.buffer()
  record = setmetatable({ error = message }, { __index = record })
  if shown.out.file == io.stdout then shown:render(record, text) end
  return text:text(), console.error_text(message)
end

-- One record goes straight to the output, however large it is.
local function run_one(plan, path, shown)
  plan.settings.print = shown:printer(shown.out)
  analysis.each(plan, path, function(record) shown:tell(shown:render(record)) end)
end

local function run_many(plan, paths, shown)
  local text
  local function start_text()
    text = spool.new()
    plan.settings.print = shown:printer(text)
  end
  local function reduce(record)
    local digest = shown:render(record, text)
    text:flush()
    digest.text = text
    start_text()
    return digest
  end
  local function take(digest)
    shown:append(digest.text)
    shown:tell(digest)
  end
  start_text()
  if paths[2] then return analysis.map(plan, paths, reduce, take) end
  analysis.each(plan, paths[1], function(record) take(reduce(record)) end)
end

function command.main(options, words)
  check_usage(options, words)
  local name = not options.eval and words[2] and table.remove(words, 1)
  if options.interactive or not (name or options.eval) then
    return require("tracelua.repl").main(options, name, words)
  end
  if options.bundle and name then protect.input(name, "the bundle") end
  local find = options.bundle and require("tracelua.fleet.bundle").open or scripts.find
  local script = name and find(name) or scripts.inline(options.eval)
  local files, any_folder = inputs.expand(words, options)
  local paths = inputs.open_archives(files)
  local many = any_folder or #paths > 1 or options.each ~= nil

  local shown <close> = session.open(options, many)
  local plan
  local settings = analysis.settings(options)
  function settings.exit_texts(message)
    local record = plan and plan.current or { metric = script.name, trace = paths[1] }
    return exit_texts(shown, record, message)
  end
  plan = analysis.plan(script, options, settings)
  if options.format == "json" then
    function plan.amend(record, trace) cuts.verify(plan, record, trace) end
  end
  if many then run_many(plan, paths, shown) else run_one(plan, paths[1], shown) end
  return shown:finish()
end

return command
