-- traceLua report: every metric that has data, as one page.

local analysis = require "tracelua.analysis"
local console = require "tracelua.base.console"
local fail = require "tracelua.base.fail"
local inputs = require "tracelua.base.inputs"
local output = require "tracelua.base.output"
local render = require "tracelua.render"
local report = require "tracelua.analysis.report"
local spool = require "tracelua.base.spool"
local timeline = require "tracelua.timeline"

local FORMATS = { "html", "markdown", "table" }

local function implied_format(given)
  local format = render.by_ending(given.output)
  for _, known in ipairs(FORMATS) do
    if known == format then return format end
  end
  return format and fail.usage("a report cannot be %s, but a single metric can", format)
end

local command = {
  summary = "Run every metric that has data, and show the findings and results as one page.",
  usage = { "[OPTIONS] TRACE" },
  options = {
    { name = "format", short = "f", value = "FORMAT", choices = function() return FORMATS end,
      implied = implied_format,
      help = "by default markdown for FILE.md, table for FILE.txt or a terminal, else html" },
    "output", "from", "to", "absolute", "during", "with", "strict", "recorded", "machine", "symfs",
    "kallsyms", "trust", "timeout", "max-memory",
  },
  examples = {
    { "traceLua report trace.pb -o report.html", "a page that works offline" },
    { "traceLua report trace.pb --to 100ms -o report.md", "its first 100 ms, for a code review" },
  },
}

local function path_of(options, words)
  if #words ~= 1 then fail.usage("name one trace: traceLua report TRACE -o report.html") end
  local paths, is_folder = inputs.expand(words, options)
  if is_folder then fail.usage("%s is a folder, and a report is on one trace", words[1]) end
  return paths[1]
end

local function format_of(options, out)
  return render.get(options.format or out.context.terminal and "table" or "html")
end

-- A result that cannot be drawn is one more way for its metric to fail.
local function text_of(record, format, context)
  local text = spool.new()
  local drawn, problem = pcall(format.record, text, record, context)
  if drawn then return text end
  text:discard()
  assert(not record.error, problem)
  record.result, record.status, record.error = nil, fail.explain(problem)
  return text_of(record, format, context)
end

local function write(out, format, made)
  local context = out.context
  if format.shows_timeline then
    context.timeline = timeline.json(made.trace, made.findings, timeline.BUDGET, made.cores)
  end
  if format.head then format.head(out, context) end
  if format.opening then
    format.opening(out, made, context)
  else
    format.record(out, report.plain_overview(made), context)
  end
  for _, record in ipairs(made.records) do
    out:write(record.text.size > 0 and format.separator or "")
    record.text:copy_to(out)
  end
  if format.closing then format.closing(out, made) end
  if format.tail then format.tail(out, context) end
  out:commit()
end

local function tell(made, to_terminal)
  local status = fail.DONE
  for _, warning in ipairs(to_terminal and {} or made.overview.quality.warnings) do
    console.warn(warning)
  end
  for _, record in ipairs(made.records) do
    if record.error then console.error(("%s failed: %s"):format(record.metric, record.error)) end
    status = fail.worse(status, record.status)
  end
  return status
end

function command.main(options, words)
  analysis.check_window(options)
  local path = path_of(options, words)
  local out <close> = output.open(options.output)
  local format, context = format_of(options, out), out.context
  context.title, context.in_report = path:match("[^/]*$") .. " · traceLua", true
  local made = report.make(path, options, function(record)
    return text_of(record, format, context)
  end)
  write(out, format, made)
  return tell(made, context.terminal)
end

return command
