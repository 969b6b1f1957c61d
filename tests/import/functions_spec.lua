-- The function graph tracer, and direct reclaim.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows = perfetto.NIL, perfetto.load, perfetto.rows

describe("the function graph", function()
  local function call(ts, edge, func, tid, cpu)
    return { ts, "funcgraph_" .. edge, { func = func }, tid = tid, cpu = cpu }
  end

  it("nests calls on a track of the thread, or for idle of its CPU", function()
    local symbols = { { iid = 1, str = "vfs_read" }, { iid = 2, str = "schedule" } }
    local trace = load {
      { sequence_flags = 1, interned_data = { kernel_symbols = symbols } },
      call(1, "exit", 2, 7), call(2, "entry", 1, 7), call(3, "entry", 2, 7),
      call(4, "entry", 0xAB, 0, 1), call(5, "entry", 2, 0, 2),
      call(6, "exit", 2, 7, 3), call(7, "exit", 0xAB, 0, 1), call(9, "exit", 1, 7, 3),
    }
    assert.same({
      { "vfs_read", 7, 0, false, 7, NIL }, { "schedule", 3, 1, false, 7, NIL },
      { "0xab", 3, 0, false, NIL, 1 }, { "schedule", 4, 0, true, NIL, 2 },
    }, rows(trace.slice, "name dur depth open tid cpu"))
  end)

  it("does not let a lost exit take its caller's", function()
    local trace = load {
      call(1, "entry", 1, 7), call(2, "entry", 2, 7), call(5, "exit", 1, 7), call(8, "entry", 3, 7),
    }
    assert.same({ { 4, 0 }, { 3, 1 }, { 0, 0 } }, rows(trace.slice, "dur depth"))
  end)
end)

describe("direct reclaim", function()
  it("is a slice of its thread, and an end without a start closes no marker", function()
    local trace = load {
      perfetto.marker(1, 1, "B|1|alloc"), { 2, "mm_vmscan_direct_reclaim_end" },
      { 3, "mm_vmscan_direct_reclaim_begin", { order = 2, gfp_flags = 64 } },
      { 8, "mm_vmscan_direct_reclaim_end", { nr_reclaimed = 32 } }, perfetto.marker(9, 1, "E|1"),
    }
    local slices = trace.slice:args("direct_reclaim_order", "direct_reclaim_nr_reclaimed")
    assert.same({ { "alloc", 8, 0, NIL, NIL }, { "mm_vmscan_direct_reclaim", 5, 1, 2, 32 } },
      rows(slices, "name dur depth direct_reclaim_order direct_reclaim_nr_reclaimed"))
  end)
end)
