-- A result's quality: which losses count for it, and what reading an unrecorded table does.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local perfetto = require "tests.support.perfetto"
local tracelua = require "tracelua"

local LIMIT = 512

-- Slices 1 to 515 begin at 10 times their number, and all end in turn from 6000 on.
local function too_deep()
  local events = { perfetto.switch(0, 0, 0, 7) }
  for i = 1, LIMIT + 3 do
    events[#events + 1] = perfetto.marker(10 * i, 7, "B|7|s" .. i)
  end
  for i = 0, LIMIT + 2 do
    events[#events + 1] = perfetto.marker(6000 + i, 7, "E|7")
  end
  events[#events + 1] = perfetto.switch(9000, 0, 7, 0)
  return perfetto.file(events)
end

local DEEP = too_deep()

local PLAIN = ftrace.save([[
 a-1 [000] 1.000000: sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> ]]
  .. "next_comm=b next_pid=2 next_prio=120\n")

local function status_of(code, path, ...)
  return cli.json { "-e", code, path, ... }.quality.status
end

describe("a drop that only the pass for slices meets", function()
  it("is one row of loss, whichever table is touched first", function()
    for _, first in ipairs { "loss", "slice", "sched", "counter", "thread_state" } do
      local trace = tracelua.load(DEEP)
      assert.is_not_nil(trace[first])
      assert.same({ { 5130, 873, "import", "slice", 3 } },
        perfetto.rows(trace.loss, "ts dur layer affects events"))
      assert.equal(1, #trace:losses("slice"))
      assert.equal(0, #trace:losses("sched", "counter"))
    end
  end)

  it("does not let the ends of dropped slices end others", function()
    local deepest = tracelua.load(DEEP).slice:where { name = "s" .. LIMIT }
    assert.same({ { 5120, 6003 - 5120 } }, perfetto.rows(deepest, "ts dur"))
  end)

  it("spoils what read that table, by any route, and nothing else", function()
    assert.equal("complete", status_of("#trace.sched", DEEP))
    assert.equal("complete", status_of('#trace:events("print")', DEEP))
    assert.equal("complete", status_of('tracelua.run("cpu", trace).cpu_time', DEEP))
    assert.equal("complete", status_of("#trace.slice", DEEP, "--to", "5000ns"))
    assert.equal("lossy", status_of("#trace.slice", DEEP))
    assert.equal("lossy", status_of("#trace.slice", DEEP, "--from", "5500ns"))
    assert.equal("lossy", status_of('#trace["sli" .. "ce"]', DEEP))
    assert.equal("lossy", status_of("#trace:window(0, 9000).slice", DEEP))
    assert.equal("lossy", status_of('tracelua.run("slices", trace).count', DEEP))
    assert.equal("lossy", status_of("#trace.sched", DEEP, "--during", "s1"))
  end)

  it("counts for overrun and summary", function()
    assert.equal("lossy", cli.json { "summary", DEEP }.quality.status)
    local overrun = cli.json { "overrun", DEEP }
    assert.equal("lossy", overrun.quality.status)
    cli.assert_says("512 deep", overrun.quality.warnings[1])
    assert.is_nil(table.concat(overrun.result.advice):find("Nothing was lost"))
  end)
end)

describe("a marker that cannot be read", function()
  local function harmed_by(text)
    local trace = perfetto.load { perfetto.marker(10, 7, text), perfetto.marker(20, 7, text) }
    return perfetto.rows(trace.loss, "affects events")
  end

  it("harms the table that it was meant for, and a plain message none", function()
    assert.same({ { "slice", 2 } }, harmed_by("B|no pid"))
    assert.same({ { "counter", 2 } }, harmed_by("C|7|load|high"))
    assert.same({}, harmed_by("Booting"))
  end)
end)

describe("reading what was not recorded", function()
  local function exit_of(...) return cli.run { ... }.status end

  it("gives no rows, a warning and the status missing", function()
    for _, code in ipairs { "#trace.kill", '#trace:events("mark_victim")' } do
      local line = cli.json { "-e", code, PLAIN }
      assert.same({ 0, "missing" }, { line.result, line.quality.status })
      cli.assert_says("was not recorded", line.quality.warnings[1])
    end
  end)

  it("exits 0 without a check, and 5 with one, whatever the coverage", function()
    local code = "{ n = #trace.kill }"
    assert.equal(0, exit_of("-e", code, PLAIN))
    assert.equal(5, exit_of("-e", code, PLAIN, "--check", "n == 0"))
    assert.equal(5, exit_of("-e", code, PLAIN, "--check", "n == 0", "--min-coverage", "0"))
  end)

  it("is no fault in a script that asked, or listed it in uses", function()
    assert.equal("complete", status_of('{ trace:has("kill"), #trace.kill }', PLAIN))
    assert.equal("complete", status_of('{ trace:has("mark_victim"), #trace.kill }', PLAIN))
    assert.equal("missing", status_of('{ trace:has("binder"), #trace.kill }', PLAIN))
    local metric = 'metric { name = "m", uses = { %s }, run = function(t) return #t.kill end }'
    assert.equal("complete", status_of(metric:format('"kill"'), PLAIN))
    assert.equal("missing", status_of(metric:format('"binder"'), PLAIN))
  end)

  it("carries over from a metric to the script that ran it", function()
    local path = cli.folder {
      ["m.lua"] = 'return metric { name = "m", run = function(t) return #t.kill end }',
    } .. "/m.lua"
    assert.equal("missing", status_of(("tracelua.run(%q, trace)"):format(path), PLAIN))
  end)

  it("is warned of in the REPL", function()
    cli.assert_says("trace.kill is empty", cli.run { PLAIN, stdin = "#trace.kill\n" }.err)
  end)

  it("is settled by --recorded, but not for what always fires", function()
    assert.equal(5, exit_of("oom", PLAIN, "--check", "count == 0"))
    assert.equal(0, exit_of("oom", PLAIN, "--check", "count == 0", "--recorded", "kill"))
    local vouched = cli.json { "oom", PLAIN, "--recorded", "oom/mark_victim" }
    assert.same({ "oom" }, vouched.result.watched)
    assert.is_false(tracelua.load(PLAIN, { recorded = { "sched_waking" } }):has("sched_waking"))
  end)
end)
