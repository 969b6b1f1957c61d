-- traceLua export: a trace, or a part of it, for other tools.

local analysis = require "tracelua.analysis"
local console = require "tracelua.base.console"
local fail = require "tracelua.base.fail"
local forecast = require "tracelua.analysis.forecast"
local inputs = require "tracelua.base.inputs"
local output = require "tracelua.base.output"
local protect = require "tracelua.base.protect"
local render = require "tracelua.render"
local windows = require "tracelua.analysis.windows"

local FORMATS = { "perfetto", "sqlite" }
local PERFETTO_ENDINGS = { pftrace = true, ["perfetto-trace"] = true, pb = true }

local function implied_format(given)
  if not given.output then return nil end
  if PERFETTO_ENDINGS[given.output:lower():match("%.([%a-]+)$")] then return "perfetto" end
  return render.by_ending(given.output) == "sqlite" and "sqlite" or nil
end

local command = {
  summary = "Write a trace, or a part of it, as a Perfetto trace or as an SQLite database.",
  usage = { "[OPTIONS] TRACE -o FILE" },
  options = {
    { name = "format", short = "f", value = "FORMAT", choices = function() return FORMATS end,
      implied = implied_format, help = "by default perfetto for FILE.pftrace, sqlite for FILE.db" },
    "output",
    { name = "table", value = "NAME", many = true,
      help = "sqlite: write only this table, or these kernel events; may repeat" },
    { name = "findings", help = "perfetto: run the metrics, and add their findings as a track" },
    "from", "to", "absolute", "during", "with", "strict", "recorded", "machine", "symfs",
    "kallsyms", "trust", "timeout", "max-memory",
  },
  examples = {
    { "traceLua export trace.pb --from 100ms --to 200ms --findings -o part.pftrace",
      "a tenth of a second, for Perfetto's UI" },
    { "traceLua export trace.pb -o trace.db", "every recorded table, for sqlite3 or pandas" },
  },
}

local function check_usage(options, words)
  if #words ~= 1 then fail.usage("name one trace: traceLua export TRACE -o FILE.pftrace") end
  if not options.format then
    fail.usage("name the output -o FILE.pftrace or -o FILE.db, or choose its format with -f")
  elseif options.table and options.format ~= "sqlite" then
    fail.usage("--table chooses the tables of a database: -o FILE.db")
  elseif options.findings and options.format ~= "perfetto" then
    fail.usage("--findings adds a track to a Perfetto trace; for a database of them, run "
      .. "traceLua summary TRACE -o FILE.db")
  end
  analysis.check_window(options)
end

function command.main(options, words)
  check_usage(options, words)
  local paths, is_folder = inputs.expand(words, options)
  if is_folder then fail.usage("%s is a folder, and an export is of one trace", words[1]) end
  local path, exporter = paths[1], require("tracelua.export." .. options.format)
  if path == "-" then protect.input("/dev/stdin", "the trace on standard input") end
  local out <close> = output.open(options.output, options.format == "perfetto" and "export" or nil)
  exporter.check(out.context)

  local wanted = forecast.of_tables(exporter.wanted(options), options)
  local trace = windows.cut(analysis.load_with_window(path, options, wanted))
  local progress = console.progress() or function() end
  exporter.write(out, trace, { path = path, options = options, progress = progress })
  out:commit()
  console.clear()
  for _, warning in ipairs(trace.quality.warnings) do
    console.warn(warning)
  end
end

return command
