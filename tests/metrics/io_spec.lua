local ftrace = require "tests.support.ftrace"
local m = require "tests.support.metrics"
local tracelua = require "tracelua"

describe("the io metric", function()
  local function step(name, micros, what, last)
    local rwbs, sector, sectors = what:match("(%u+) (%d+) (%d+)")
    local bytes = name == "complete" and "" or sectors * 512 .. " "
    return ftrace.line("t", 1, 0, micros, ("block_rq_%s: 8,16 %s %s() %s + %s [%s]")
      :format(name, rwbs, bytes, sector, sectors, last or 0))
  end
  local function run(steps) return m.run("io", ftrace.load(table.concat(steps))) end

  it("pairs by device, operation and sector, and a flush by its device", function()
    local result = run {
      step("insert", 0, "WS 0 8", "app"), step("issue", 1, "WS 0 8", "kworker"),
      step("issue", 2, "RA 0 16", "reader"), step("issue", 3, "FF 0 0", "kworker"),
      step("complete", 5, "FF 18446744073709551615 0"), step("complete", 6, "WS 0 0"),
      step("complete", 7, "RA 0 16", -5), step("complete", 11, "WS 0 8"),
    }
    assert.same({ 3, 12288, 5000, 10000, 1, 0 },
      { result.count, result.bytes, result.p50, result.max, result.errors, result.unpaired })
    assert.same({ { "flush", 2000 }, { "read", 5000 }, { "write", 10000 } },
      m.cells(result.by_operation, "operation", "max"))
    assert.same({ { "app", 4096 }, { "kworker", 0 }, { "reader", 8192 } },
      m.cells(result.by_process, "process_name", "bytes"))
    assert.same({ { "8,16", 3, 17 / 11 } },
      m.cells(result.by_device, "device", "max_depth", "mean_depth"))
  end)

  it("gives no request another's end", function()
    local result = run {
      step("complete", 0, "R 8 8"), step("issue", 1, "R 8 8"), step("issue", 50, "R 8 8"),
      step("complete", 52, "R 8 8"),
      step("issue", 60, "R 16 8"), step("issue", 61, "R 16 8"), step("complete", 70, "R 16 8"),
      step("complete", 80, "R 16 8"),
    }
    assert.same({ 1, 2000, 6 }, { result.count, result.max, result.unpaired })
  end)

  it("leaves out a request that spans lost events", function()
    local result, warnings = run {
      step("issue", 1, "R 8 8"), "CPU:0 [LOST 2 EVENTS]\n", step("complete", 90, "R 8 8"),
      step("issue", 91, "R 8 8"), step("complete", 92, "R 8 8"),
    }
    assert.same({ 1, 1000 }, { result.count, result.max })
    assert.matches("1 of the requests overlap lost data", warnings)
  end)

  it("does not guess at a payload that it cannot read", function()
    local text = step("issue", 1, "R 8 8") .. ftrace.line("t", 1, 0, 2, "block_rq_complete: sda R")
    assert.matches("1 of the events block_rq_complete lack", m.refusal("io", ftrace.load(text)))
  end)

  it("counts in a window the requests that were issued there", function()
    local trace = ftrace.load(step("issue", 0, "R 8 8") .. step("issue", 5, "R 16 8")
      .. step("complete", 6, "R 8 8") .. step("complete", 20, "R 16 8"))
    local result = m.run("io", trace:window(ftrace.ts(1), ftrace.ts(10)))
    assert.same({ 1, 15000, 0 }, { result.count, result.max, result.unpaired })
  end)

  it("is the same from a trace.dat and from its report #slow", function()
    local dat, report = ftrace.dat_and_report("io")
    local result = m.run("io", tracelua.load(dat))
    assert.same(result, (m.run("io", tracelua.load(report))))
    assert.same({ 331, 9773056 }, { result.count, result.bytes }) -- what its workload issued
  end)
end)
