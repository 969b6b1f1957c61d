-- What the specs of plots and pages share.

local cli = require "tests.support.cli"
local perfetto = require "tests.support.perfetto"
local tracelua = require "tracelua"
local output = require "tracelua.base.output"
local render = require "tracelua.render"

local support = {}

--- Names that a trace may hold, each with the text that people are shown for it. A script among
--- them sets `window.pwned`.
support.NAMES = {
  { "<script>pwned=1</script>" },
  { "</title></svg><img src=x onerror=pwned=2>" },
  { "\"' onfocus=pwned=3 autofocus tabindex=0 x=\"" },
  { "\27[2J\27]0;x\7", "\\x1b[2J\\x1b]0;x\\x07" },
  { "a|b\\|c" },
  { "=cmd|' /C calc'!A0" },
  { "two\nlines\r", "two\\nlines\\x0d" },
  { "日本語のスレッド" },
  { "e\u{301}\u{202e}", "e\u{301}\\u{202e}" },
  { "bad\xff\xc0", "bad\\xff\\xc0" },
  { "``` *b* _i_ [a](b) &lt; ?n %s" },
  { "@team #12 http://a.invalid :x:" },
}
for _, name in ipairs(support.NAMES) do
  name.raw, name.shown = name[1], name[2] or name[1]
end

--- A trace in which a thread of each name runs, for longer than the one before it.
function support.hostile_trace()
  local events, ts = { perfetto.linux("6.1.0" .. support.NAMES[1].raw) }, 1000
  for i = 1, #support.NAMES + 1 do
    local switch = perfetto.switch(ts, 0, i > 1 and 99 + i or 0, support.NAMES[i] and 100 + i or 0)
    switch[3].prev_comm = i > 1 and support.NAMES[i - 1].raw or "swapper"
    switch[3].next_comm = support.NAMES[i] and support.NAMES[i].raw or "swapper"
    events[#events + 1], ts = switch, ts + i * 1000000
  end
  return perfetto.file(events)
end

--- A script that puts the names of threads in every place that a result has for text.
support.EVERYWHERE = [[
local runs = trace.sched:where("utid", "~=", 0):select("ts", "dur", "cpu", "thread_name")
local result = { rows = runs:select("thread_name", "dur"), list = {}, keyed = {} }
for i, name in runs:each("thread_name") do
  result.list[i], result.keyed[name] = name, name
  result["plot" .. i] = plot.histogram(runs:col("dur"), { title = name, unit = name })
end
local marked = { marks = runs, mark_label = "thread_name", top = 0 }
result.wide = runs:pivot("thread_name", "dur")
result.bar, result.flame = plot.bar(runs), plot.flame(runs)
marked.lane = "thread_name"
result.timeline = plot.timeline(runs, marked)
marked.lane, marked.by = nil, "thread_name"
result.line = plot.line(runs, marked)
return result]]

--- A table of the rows, which are lists of the cells of `columns`, in a trace with those bounds.
function support.rows(columns, rows, trace)
  local names, keyed = {}, {}
  for name in columns:gmatch("%S+") do
    names[#names + 1] = name
  end
  for i, row in ipairs(rows) do
    keyed[i] = {}
    for at, name in ipairs(names) do
      keyed[i][name] = row[at]
    end
  end
  return tracelua.table(keyed, names, { trace = trace })
end

--- A value in a format, at a width.
function support.shown(format, value, width)
  local text = output.buffer()
  render.get(format).record(text, { metric = "x", result = value }, { width = width })
  return text:text()
end

--- Defines a spec that needs another program. Without it, the spec is pending, or in CI fails.
function support.needing(program, it, pending)
  local found = cli.shell("command -v " .. program).status == 0
  return function(name, body)
    if found then return it(name, body) end
    if not os.getenv("CI") then return pending(name .. ": " .. program .. " is not installed") end
    it(name, function() error(program .. " is not installed") end)
  end
end

return support
