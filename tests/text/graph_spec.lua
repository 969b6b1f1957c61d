-- The text of the function_graph tracer.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local lines = ftrace.lines

local function load(text) return ftrace.load("# tracer: function_graph\n" .. text) end

local function whole(trace, ...)
  return lines(trace.function_call:where("not open and not start_unseen"), ...)
end

describe("a function graph", function()
  it("has the durations that it prints, and its events and markers", function()
    local trace = load [[
   22.000100 |   0)  my |app-157   |               |  outer() {
   22.000110 |   0)  my |app-157   |   0.541 us    |    leaf [ext4]();
   22.000120 |   0)  my |app-157   |   ==========> |
   22.000120 |   0)  my |app-157   | d.h1. |               |    irq(n=3) {
   22.000121 |   0)  my |app-157   |               |      /* tick: n=7 */
   22.000122 |   0)  my |app-157   |               |      /* hello there */
   22.000140 |   0)  my |app-157   | + 19.25 us    |    } /* irq ret=0x0 */
   22.000140 |   0)  my |app-157   |   <========== |
   23.300000 |   1)  my |app-157   | $ 1234567 us  |  } /* = 0x1 */
]]
    assert.same({ "outer 1234567000 1234547209 0 157 my |app", "leaf 541 541 1 157 my |app",
      "irq 19250 19250 1 157 my |app" },
      whole(trace, "name", "dur", "self_dur", "depth", "tid", "thread_name"))
    assert.same({ "outer 0", "leaf 1", "irq 1" }, lines(trace.slice, "name", "depth"))
    assert.same({ 7, "hello there" }, { trace:events("tick")[1].n, trace:events("print")[1].buf })
    assert.equal("complete", trace.quality.status)
  end)

  it("without heads takes its threads from the switches, the first too", function()
    local trace = load [[
 0)               |  sleeps() {
 1)   1.000 us    |  alone();
 ------------------------------------------
 0)   first-7    =>   second-8
 ------------------------------------------

 0)   2.000 us    |  other();
 0)   second-8   =>   first-7
 0) # 1500.000 us |  }
]]
    assert.same({ "sleeps 1500000 7 first", "other 2000 8 second" },
      lines(trace.function_call:where("utid ~= 0"), "name", "dur", "tid", "thread_name"))
    assert.equal(0, #trace.slice)
    ftrace.assert_warns("has no timestamps", trace)
    local ran = cli.run { "functions", "--to", "1s", ftrace.TRACES .. "linux/graph-plain.txt.gz" }
    cli.assert_says("no window applies", ran.err)
  end)

  it("pairs no call with another's end", function()
    local trace = load [[
 0)  a-1  | + 50.000 us   |    } /* early */
 0)  a-1  |               |    lost_end() {
 0)  a-1  |               |    sibling() {
 0)  a-1  |   1.000 us    |        deep();
 0)  a-1  |   3.000 us    |      }
 0)  a-1  | + 10.000 us   |    }
 0)  a-1  |               |    mine() {
 0)  a-1  |   5.000 us    |    } /* not_mine */
]]
    assert.same({ "sibling 10000 7000", "deep 1000 1000" }, whole(trace, "name", "dur", "self_dur"))
    assert.same({ "lost_end", "mine" }, lines(trace.function_call:where("open"), "name"))
    assert.same({ "early", "-", "not_mine" },
      lines(trace.function_call:where("start_unseen"), "name"))
  end)

  it("undoes the leaf that tracefs makes of two sleeps on different CPUs", function()
    local trace = load [[
 0)  a-1  |               |  work() {
 0)  a-1  | + 20.000 us   |    schedule();
 1)  a-1  | + 30.000 us   |    } /* schedule */
 1)  a-1  |               |    schedule() {
 0)  a-1  | + 60.000 us   |  } /* work */
]]
    assert.same({ "work 60000 10000", "schedule 30000 30000", "schedule 20000 20000" },
      lines(trace.function_call, "name", "dur", "self_dur"))
  end)

  it("flags a call that spans lost events", function()
    local trace = load [[
 1.000001 |  0)  a-1  |               |  outer() {
CPU:0 [LOST 9 EVENTS]
 1.000050 |  0)  a-1  | + 20.000 us   |  }
 1.000060 |  0)  a-1  |   1.000 us    |  after();
]]
    assert.same({ "outer true", "after false" }, lines(trace.function_call, "name", "lossy"))
  end)

  it("reports a line that is cut, and a depth beyond the limit", function()
    local good = " 0)   1.000 us    |  f();\n"
    ftrace.assert_warns("line 3 cannot be read", load(good .. " 0)   1.000 us    |  g(\n" .. good))
    local deep = load(good .. " 0)   1.000 us    |" .. (" "):rep(2000) .. "g();\n")
    assert.same({ 1, "lossy" }, { #deep.function_call, deep.quality.status })
  end)
end)
