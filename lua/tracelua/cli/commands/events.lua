-- traceLua events: what happened, in time order.

local analysis = require "tracelua.analysis"
local fail = require "tracelua.base.fail"
local listing = require "tracelua.analysis.listing"
local params = require "tracelua.script.params"
local protect = require "tracelua.base.protect"
local session = require "tracelua.analysis.session"
local windows = require "tracelua.analysis.windows"

local command = {
  summary = "List a trace's events in time order, with their payloads.",
  usage = { "events [OPTIONS] TRACE" },
  options = {
    {
      name = "param", short = "p", value = "NAME=VALUE", many = "pairs",
      help = "keep only event=GLOB, thread=GLOB, process=GLOB, tid=N or cpu=N; or stacks=false",
    },
    "format", "output", "from", "to", "during", "absolute", "strict", "machine", "symfs",
    "kallsyms",
  },
  examples = {
    { "traceLua events --from 1s --to 1.01s trace.dat", "ten milliseconds of everything" },
    { "traceLua events -p event='block_*' -p cpu=1 trace.dat", "some events of one CPU" },
    { "traceLua events --absolute -f csv trace.dat", "with the recorder's own timestamps" },
  },
}

local DECLARATION = {
  name = "events",
  params = {
    event = { type = "string" }, thread = { type = "string" }, process = { type = "string" },
    tid = { type = "integer", min = 0 }, cpu = { type = "integer", min = 0 },
    stacks = { type = "boolean", default = true },
  },
}

function command.main(options, words)
  if #words ~= 1 then fail.usage("name one trace; traceLua events --help shows how") end
  analysis.check_window(options)
  local filters, problem = params.bind(DECLARATION, options.param or {})
  if not filters then fail.usage("%s", problem) end

  protect.input(words[1], "the trace")
  local trace = windows.cut(analysis.load_with_window(words[1], options, listing.WANTED))
  local events, reason = listing.of(trace, filters)
  if not events then fail.with(fail.INCONCLUSIVE, "inconclusive: %s", reason) end
  local record = {
    metric = "events", trace = words[1], format = trace.format, origin = trace.origin,
    quality = trace.quality,
  }
  local shown <close> = session.open(options)
  if options.format == "table" then
    listing.write(shown.out, events, trace.origin)
    shown:tell { metric = record.metric, status = fail.DONE, warnings = record.quality.warnings }
  else
    record.result = events
    shown:tell(shown:render(record))
  end
  return shown:finish()
end

return command
