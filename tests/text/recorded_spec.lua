-- Real recordings, held to a plain reading of their lines by Lua's patterns.

local ftrace = require "tests.support.ftrace"
local tracelua = require "tracelua"

local function read_plainly(text)
  local events, sched, running = {}, {}, {}
  for cpu, seconds, fraction, name, payload in
    text:gmatch("%[(%d%d%d)%] [%a.%d]* +(%d+)%.(%d+): ([%w_]+): *([^\n]*)") do
    local ts = tonumber(seconds .. (fraction .. "000"):sub(1, 9))
    cpu = tonumber(cpu)
    if name == "tracing_mark_write" then name = "print" end
    events[#events + 1] = ("%d %d %s"):format(ts, cpu, name)
    if name == "sched_switch" then
      local tid = payload:match(".* next_pid=(%d+)") or payload:match(":(%d+) %[%-?%d+%]$")
      if running[cpu] then running[cpu].dur = ts - running[cpu].ts end
      running[cpu] = { ts = ts, cpu = cpu, tid = tonumber(tid) }
      sched[#sched + 1] = running[cpu]
    end
  end
  return events, sched
end

for _, name in ipairs { "tracefs.txt", "trace-cmd-report.txt", "trace-pipe-lost.txt" } do
  it(name .. " has the events and switches of its lines", function()
    local events, sched = read_plainly(ftrace.recorded(name))
    local trace = tracelua.load(ftrace.TRACES .. name .. ".gz")
    assert.is_true(#sched > 100)
    ftrace.assert_lines(events, ftrace.lines(trace.ftrace_event, "ts", "cpu", "name"))
    assert.equal(#sched, #trace.sched)
    for i, ts, dur, cpu, tid in trace.sched:each("ts", "dur", "cpu", "tid") do
      assert.same(sched[i], { ts = ts, dur = sched[i].dur and dur, cpu = cpu, tid = tid })
    end
    assert.equal(name:find("lost") and "lossy" or "complete", trace.quality.status)
  end)
end
