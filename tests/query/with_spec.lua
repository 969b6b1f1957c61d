local cells = require "tests.support.cells"
local tracelua = require "tracelua"

local function base()
  return tracelua.trace {
    start_ts = 0,
    end_ts = 100,
    process = { { upid = 1, pid = 50, name = "app" } },
    thread = { { utid = 4, tid = 50, upid = 1, name = "ui" } },
    slice = { { ts = 20, dur = 60, name = "native", utid = 4, args = { ret = 1 } } },
    sched = { { ts = 0, dur = 100, cpu = 0, utid = 4 } },
    loss = { { ts = 90, dur = 5 } },
  }
end

-- Each row as one string, such as "10 5 nil".
local function lines(t, ...) return cells.lines(t, { ... }, "nil") end

describe("trace:with", function()
  it("puts slices among the trace's own in time order, and keeps the ids of those", function()
    local more = base():with {
      slice = {
        { ts = 30, dur = 10, name = "inner", utid = 4 },
        { ts = 10, dur = 40, name = "outer", utid = 4, open = true },
      },
    }
    assert.same(
      { "1 outer 0 nil 30 true app", "0 native 0 nil 60 false app", "2 inner 1 1 10 false app" },
      lines(more.slice, "id", "name", "depth", "parent_id", "self_dur", "open", "process_name"))
    assert.same(base().slice:columns(), more.slice:columns())
    assert.same({ "0 4 1", "1 4 1" }, lines(more.track, "id", "utid", "upid"))
  end)

  it("makes siblings of slices that overlap in part, and counts their shared time once", function()
    local rows = {}
    for i, span in ipairs { { 0, 50 }, { 10, 20 }, { 20, 20 }, { 22, 3 }, { 50, 0 } } do
      rows[i] = { ts = span[1], dur = span[2], name = "s", track_name = "lane" }
    end
    local added = base():with { slice = rows }.slice:where { track_name = "lane" }
    assert.same({ "0 20", "1 20", "1 17", "2 3", "0 0" }, lines(added, "depth", "self_dur"))
  end)

  it("turns other columns into args, also over several calls", function()
    local more = base()
      :with { slice = { { ts = 5, dur = 1, name = "a", utid = 4, id = 77, cpu = 2, hit = true } } }
      :with { slice = { { ts = 1, dur = 1, name = "b", utid = 4, path = "/x", ret = 2.5 } } }
    assert.same({ "b nil nil nil /x 2.5", "a 77 2 1 nil nil", "native nil nil nil nil 1" },
      lines(more.slice:args("id", "cpu", "hit", "path", "ret"),
        "name", "arg_id", "arg_cpu", "hit", "path", "ret"))
  end)

  it("flags the slices that meet a gap", function()
    local rows = {}
    for i, span in ipairs { { 80, 10 }, { 85, 6 }, { 92, 0 }, { 95, 2 } } do
      rows[i] = { ts = span[1], dur = span[2], name = "s", utid = 4 }
    end
    local more = base():with { slice = rows }
    local added = more.slice:where { name = "s" }
    assert.same({ "false", "true", "true", "false" }, lines(added, "lossy"))
    assert.equal("lossy", more.quality.status)
  end)

  it("gives each counter a track, unless rows name what it belongs to", function()
    local function tracks(a, b)
      a.ts, a.name, a.value, b.ts, b.name, b.value = 1, "n", 1, 2, "n", 2.5
      return lines(base():with { counter = { a, b } }.counter, "track_id", "cpu", "upid", "value")
    end
    assert.same({ "1 nil nil 1", "1 nil nil 2.5" }, tracks({}, {}))
    assert.same({ "1 0 nil 1", "2 1 nil 2.5" }, tracks({ cpu = 0 }, { cpu = 1 }))
    assert.same({ "1 nil nil 1", "1 nil nil 2.5" },
      tracks({ cpu = 0, utid = 4 }, { cpu = 1, utid = 4 }))
  end)

  it("counts a table as recorded only if it gains rows", function()
    local trace = base()
    assert.is_false(trace:with { counter = {} }:has("counter"))
    assert.is_true(trace:with { counter = { { ts = 1, name = "n", value = 1 } } }:has("counter"))
    assert.is_false(trace:has("counter"))
  end)

  it("shares its threads with the trace that it came from", function()
    local trace = base()
    local added = trace:with { slice = { { ts = 1, dur = 2, name = "a", utid = 4 } } }.slice
    assert.equal(2, #added:intersect(trace.sched, { by = "utid" }))
    assert.error_matches(function() base():with { slice = added } end, "that of another trace")
  end)

  it("keeps the bounds of a window", function()
    local rows = { { ts = 0, dur = 99, name = "a", utid = 4 } }
    local more = base():window(10, 15):with { slice = rows }
    assert.same({ "a 10 5" }, lines(more.slice, "name", "ts", "dur"))
    assert.equal(2, #more.whole.slice)
  end)

  it("names the row and column that are wrong", function()
    local function refuses(changes, message)
      local row = { ts = 1, dur = 1, name = "a", utid = 4 }
      for name, value in pairs(changes) do
        row[name] = value
      end
      assert.error_matches(function() base():with { slice = { row } } end, message, 1, true)
    end
    refuses({ dur = tracelua.null }, "row 1 of slice has no 'dur'")
    refuses({ dur = -1 }, "row 1 has a negative dur")
    refuses({ ts = math.maxinteger }, "overflow in ts + dur of row 1")
    refuses({ ts = 1.5 }, "ts")
    refuses({ name = 3 }, "slice.name must hold strings")
    refuses({ utid = tracelua.null }, "neither 'utid' nor 'track_name'")
    refuses({ utid = 50 }, "the 'utid' 50, which is not in trace.thread")
    assert.error_matches(function() base():with { slices = {} } end, "did you mean 'slice'")
    assert.error_matches(function() base():with { slice = 1 } end, "a list of rows")
    assert.error_matches(function() base():with { {} } end, "added by table")
  end)
end)
