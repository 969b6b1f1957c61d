-- Recordings that were joined end to end, or cut between two packets.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, switch = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.switch

local function service(ts, what) return { timestamp = ts, service_event = { [what] = true } } end

local function kernel_stats(phase, overrun, read)
  local cpu = { cpu = 0, overrun = overrun, read_events = read }
  return { ftrace_stats = { phase = phase, cpu_stats = { cpu } } }
end

--- Thread `tid` runs for 10 ns from `ts`, and the next tid is running when the recording ends.
local function recording(ts, tid, ...)
  return perfetto.bytes {
    service(ts, "tracing_started"), switch(ts, 0, 0, tid), switch(ts + 10, 0, tid, tid + 1), ...
  }
end

local function gaps(trace) return rows(trace.loss:where { layer = "buffer" }, "ts dur cpu") end

describe("joined recordings", function()
  it("have a gap between them, in whichever order they were joined", function()
    local early, late = recording(100, 5), recording(500, 7)
    for _, file in ipairs { { early, late }, { late, early } } do
      local trace = load(file)
      assert.same({ { 110, 390, NIL } }, gaps(trace))
      assert.same({ { 6 } }, rows(trace.sched:where { lossy = true }, "tid"))
    end
  end)

  it("are not trusted where their kernel events overlap", function()
    assert.same({ { 104, 6, NIL } }, gaps(load { recording(100, 5), recording(104, 7) }))
  end)

  it("lose nothing if one without kernel events ran beside the other", function()
    local function polls(ts)
      return perfetto.bytes {
        service(ts, "tracing_started"), { timestamp = ts, sys_stats = { num_forks = 1 } },
      }
    end
    assert.same({}, gaps(load { recording(100, 5), polls(105) }))
    assert.same({ { 110, 390, NIL } }, gaps(load { recording(100, 5), polls(500) }))
  end)

  it("add up the kernel's counters, each from its own start to its last reading", function()
    local trace = load {
      recording(100, 5, kernel_stats(1, 10, 100), kernel_stats(2, 13, 150)),
      recording(500, 7, kernel_stats(1, 2, 0), kernel_stats(2, 3, 5), kernel_stats(2, 6, 20)),
      recording(900, 9, kernel_stats(1, 50, 7), kernel_stats(2, 50, 8)),
    }
    assert.same({ { "start", 10, 100 }, { "end", 10 + 3 + 4, 100 + 50 + 20 + 1 } },
      rows(trace.ftrace_stats, "phase overrun read_events"))
  end)
end)

describe("a recording that was disabled", function()
  local disabled = service(900, "tracing_disabled")

  local service_stats = { trace_stats = {} }

  it("was cut if it lacks the kernel's account or the service's", function()
    for _, kept in ipairs { "", service_stats, kernel_stats(2) } do
      local quality = load { recording(100, 5, disabled, kept) }.quality
      assert.same({ "damaged" }, { quality.status, quality.coverage })
      assert.matches("cut short between two packets", table.concat(quality.warnings))
    end
  end)

  it("is whole with both, or without kernel events", function()
    local whole = load { recording(100, 5, disabled, kernel_stats(2), service_stats) }
    assert.equal("complete", whole.quality.status)
    assert.equal("complete", load { disabled }.quality.status)
  end)

  it("was not cut if a full buffer refused that", function()
    local full = { trace_stats = { buffer_stats = { { chunks_discarded = 1 } } } }
    assert.equal("lossy", load { recording(100, 5, disabled, full) }.quality.status)
  end)
end)
