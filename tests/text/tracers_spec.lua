-- The tracers' own lines, the latency format, stacks, and payloads without key=value.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local tracelua = require "tracelua"
local line, rows = ftrace.line, ftrace.rows

local function load(...)
  local lines = {}
  for i, payload in ipairs { ... } do lines[i] = line("a", 1, 0, i, payload) end
  return ftrace.load(table.concat(lines))
end

local function recorded(name) return tracelua.load(ftrace.TRACES .. "linux/" .. name) end

describe("the latency format", function()
  it("counts microseconds, with any mark, and its flags touch the CPU", function()
    local trace = ftrace.load(table.concat {
      "# latency: 0 us, #3/3, CPU#0 | (M:preempt)\n",
      "a b-1 [0-261      12dNh1.    5us+: tick: n=1\n",
      "irq/9-a--17        0.....   17us : tick: n=2\n",
      "  <idle>-0         1d.s2 3447189us*: tick: n=3\n",
    })
    assert.same({ { 5000, 12, 261, 0x2D }, { 17000, 0, 17, 0 }, { 3447189000, 1, 0, 0x11 } },
      rows(trace.ftrace_event, "ts", "cpu", "tid", "flags"))
    assert.same({ "complete", false }, { trace.quality.status, trace:has("latency_tracer") })
  end)

  it("from trace-cmd report -l gives the events of its trace.dat #slow", function()
    local dat, report = ftrace.dat_and_report("network", "-l")
    local function events(path)
      return ftrace.lines(tracelua.load(path).ftrace_event, "ts", "cpu", "tid", "name")
    end
    ftrace.assert_lines(events(dat), events(report))
  end)

  it("is cut if it has fewer entries than its header counts", function()
    local text = cli.read(ftrace.TRACES .. "linux/wakeup-rt.txt")
    assert.equal("complete", ftrace.load(text).quality.status)
    ftrace.assert_warns("counts 16 events and the text has 15",
      ftrace.load((text:gsub("[^\n]*\n$", ""))))
  end)

  it("names the wakeup tracer's own lines as a trace.dat does", function()
    local trace = recorded "wakeup-rt.txt"
    local columns = { "prev_pid", "prev_prio", "next_cpu", "next_pid", "next_prio", "next_comm" }
    assert.same({ { 261, 120, 1, 34, 98, "ktimers/1" } },
      rows(trace:events("wakeup"), table.unpack(columns)))
    assert.same({ { 20, 98, 1, 34, 98, "ktimers/1" } },
      rows(trace:events("context_switch"), table.unpack(columns)))
    assert.same({ "0", "__traceiter_sched_switch" }, ftrace.lines(trace:events("function"), "ip"))
  end)

  it("does not take a marker for such a line", function()
    assert.same({ "print" }, ftrace.lines(load("0: 98:R is odd").ftrace_event, "name"))
  end)
end)

describe("the function tracer", function()
  it("gives ip and parent_ip under any option", function()
    local trace = load("kfree <-do_exit", "kfree+0x4/0x30 <-ext4_put+0x1c/0x40 [ext4]",
      "ext4_put [ext4] <-kill", "kfree <ffffffff81000010> <-kill <ffffffff81000020>",
      "kfree(p=0x10, n=2) <-kill", "kfree", "function:       kfree <-- kill")
    assert.same({ "kfree do_exit", "kfree ext4_put", "ext4_put kill", "kfree kill", "kfree kill",
      "kfree -", "kfree kill" },
      ftrace.lines(trace:events("function"), "ip", "parent_ip"))
  end)
end)

describe("a stack", function()
  local function stacks_of(text)
    local trace = ftrace.load(text)
    local stacks, found = ftrace.stacks(trace), {}
    for i, id in trace.ftrace_event:where("name == 'tick'"):each("stack_id") do
      found[i] = stacks[id] or "-"
    end
    return found, trace
  end
  local function tick(tid, cpu, micros) return line("a", tid, cpu, micros, "tick: n=1") end

  it("belongs to the last event of its CPU, with the user's frames last", function()
    local found, trace = stacks_of(tick(1, 0, 1) .. tick(2, 1, 2)
      .. line("a", 1, 0, 3, "<stack trace>")
        .. " => leaf+0x1c/0x40 [ext4] <ffffffffc0000010>\n => root\n"
      .. tick(2, 1, 4)
      .. line("a", 1, 0, 5, "<user stack trace>")
        .. " =>  <00007f0000000010>\n =>  <0000000000000000>\n =>  <1>\n"
      .. tick(1, 0, 6))
    assert.same({ "leaf root 0x7f0000000010", "-", "-", "-" }, found)
    assert.same({ { "[ext4]", -0x3FFFFFF0 } }, rows(trace.stack_frame:head(1), "dso", "ip"))
    assert.same({ { ftrace.ts(1), "tick", 1, 1, "leaf" } },
      rows(trace.sample, "ts", "event", "tid", "period", "symbol"))
  end)

  it("is read from trace-cmd's report", function()
    assert.same({ "leaf 0xffffffff83078550 0x7f01 0x7f02" }, (stacks_of(tick(1, 0, 1)
      .. line("a", 1, 0, 2, "kernel_stack:  <stack trace >")
        .. "=> leaf (ffffffff81000001)\n=> ffffffff83078550\n"
      .. line("a", 1, 0, 3, "user_stack:   \t=> 0x7f01") .. "\t=> 0x7f02\n\t=> 0x0\n")))
  end)

  it("is given to no event if its own is missing", function()
    local stack = line("a", 1, 0, 3, "<stack trace>") .. " => first\n"
    assert.same({ "-" }, (stacks_of(stack .. tick(2, 0, 3) .. stack)))
    assert.same({ "first" }, (stacks_of(tick(1, 0, 1) .. stack .. stack:gsub("first", "second"))))
  end)

  it("is whole where it crosses the segments of a large text", function()
    local stack = line("a", 1, 0, 1, "<stack trace>") .. (" => frame\n"):rep(300)
    local found = stacks_of((tick(1, 0, 1) .. stack):rep(100))
    assert.same({ 100, ("frame "):rep(300):sub(1, -2) }, { #found, found[1] })
    assert.equal(found[1]:rep(100), table.concat(found))
  end)

  it("has a limit", function()
    local text = tick(1, 0, 1) .. line("a", 1, 0, 1, "<stack trace>")
      .. (" => " .. ("f"):rep(999) .. "\n"):rep(1200)
    ftrace.assert_warns("is longer than the limit", ftrace.load(text))
  end)
end)

describe("a payload without keys", function()
  it("of a block request has its fields, with or without a priority", function()
    local trace = load("block_rq_issue: 254,16 RS 65536 () 204800 + 128 [a [b] c]",
      "block_rq_issue: 8,0 N 36 (12 00) 0 + 0 be,0,4 [sg]",
      "block_rq_complete: 254,0 FF () 18446744073709551615 + 0 0x2,0,4 [-5]")
    assert.same({ { 254 << 20 | 16, "RS", 65536, "", 204800, 128, "-", "a [b] c" },
      { 8 << 20, "N", 36, "12 00", 0, 0, 2 << 13 | 4, "sg" } },
      rows(trace:events("block_rq_issue"), "dev", "rwbs", "bytes", "cmd", "sector", "nr_sector",
        "ioprio", "comm"))
    assert.same({ { -1, -5 } }, rows(trace:events("block_rq_complete"), "sector", "error"))
  end)

  it("of a lock has its flags as a number", function()
    local trace = load("contention_begin: 0000000078b7912f (flags=SPIN|MUTEX)",
      "contention_begin: 0xff10 (flags=)",
      "contention_end: 0000000078b7912f (ret=-4)")
    assert.same({ { 0x78b7912f, 33 }, { 0xff10, 0 } },
      rows(trace:events("contention_begin"), "lock_addr", "flags"))
    assert.same({ { 0x78b7912f, -4 } }, rows(trace:events("contention_end"), "lock_addr", "ret"))
  end)

  it("of a packet has its interface under both names", function()
    assert.same({ { "lo", "lo", 74 } },
      rows(load("net_dev_xmit: dev=lo skbaddr=0000000045fa01fa len=74 rc=0"):events("net_dev_xmit"),
        "dev", "name", "len"))
  end)

  it("of trace-cmd's timerlat may have lost its tabs", function()
    local trace = load("timerlat: seq:3\tcontext:1\ttimer_latency:5",
      "timerlat: seq:4   context:0       timer_latency:6")
    assert.same({ { 3, 1, 5 }, { 4, 0, 6 } },
      rows(trace:events("timerlat"), "seqnum", "context", "timer_latency"))
  end)

  it("of timerlat and osnoise has the fields of a trace.dat", function()
    local trace = load("#12    context user-ret timer_latency    544659 ns",
      " 113977      93634  17.84833   23497     20      0     14      1     10",
      "thread_noise:  a:b:17 start 71.000000116 duration 5488742 ns")
    assert.same({ { 12, 2, 544659 } },
      rows(trace:events("timerlat"), "seqnum", "context", "timer_latency"))
    assert.same({ { 113977, 93634, 23497, 20, 14, 1, 10 } }, rows(trace:events("osnoise"),
      "runtime", "noise", "max_sample", "hw_count", "irq_count", "softirq_count", "thread_count"))
    assert.same({ { "a:b", 17, 71000000116, 5488742 } },
      rows(trace:events("thread_noise"), "comm", "pid", "start", "duration"))
  end)
end)

describe("a tracer's text, corrupted,", function()
  for _, name in ipairs { "graph", "graph-plain", "offcpu", "io", "osnoise", "timerlat" } do
    it("loads or is refused: " .. name, function()
      local text, loaded = ftrace.recorded("linux/" .. name .. ".txt"):sub(1, 6000), 0
      math.randomseed(#name)
      for _ = 1, 25 do
        local trace = ftrace.try(ftrace.corrupt(text))
        if trace then
          assert.is_true(#trace.function_call + #trace.sample + ftrace.touch(trace) > 0)
          assert.equal(#trace.ftrace_event, #trace.ftrace_event:where("text ~= nil"))
          loaded = loaded + 1
        end
      end
      assert.is_true(loaded > 20)
    end)
  end
end)
