-- Markers, from atrace and from drivers.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat

--- A trace of thread 11's markers, 10 ns apart from 10 on.
local function marked(texts)
  local events = {}
  for i, text in ipairs(texts) do
    events[i] = perfetto.marker(10 * i, 11, text)
  end
  return load(events)
end

describe("print", function()
  it("nests B and E on the thread, and claims it for the process", function()
    local trace = marked { "B|10|outer|with bar", "B|10|", "E|10", "I|10|mark|x", "E|", "E" }
    assert.same({
      { 10, 40, 30, "outer|with bar", 0, NIL, 10 }, { 20, 10, 10, "[empty slice name]", 1, 0, 10 },
      { 40, 0, 0, "mark", 1, 0, 10 },
    }, rows(trace.slice, "ts dur self_dur name depth parent_id pid"))
    assert.equal(1, stat(trace, "slice_end_without_begin"))
  end)

  it("ends a slice only with an E that stands alone or before a bar", function()
    local trace = marked { "B|10|work", "Entering loop", "Error|10", "E 7", "E" }
    assert.same({ { 10, 40, "work" } }, rows(trace.slice, "ts dur name"))
    assert.equal("complete", trace.quality.status)
  end)

  it("reads a number beyond 64 bits as strtoll does, and ignores H's surplus bar", function()
    local huge = "18446744073709551615"
    local trace = marked {
      "S|10|a|" .. huge, "F|10|a|" .. huge, "G|10|t|b|4", "H|10|t|4|", "C|10|c|-" .. huge,
      "C|10|c|" .. huge .. "x",
    }
    assert.same({ { 10, 10, false, math.maxinteger }, { 30, 10, false, NIL } },
      rows(trace.slice:args("cookie"), "ts dur open cookie"))
    assert.same({ 1, true }, { #trace.counter, trace.counter[1].value == -2.0 ^ 63 })
  end)

  it("leaves a slice without an end open until the trace's", function()
    assert.same({ { 10, 20, true }, { 20, 10, true } },
      rows(marked { "B|10|a", "B|10|b", "C|10|c|1" }.slice, "ts dur open"))
  end)

  it("makes counters of the process, and two kinds global", function()
    local trace = marked { "C|10|depth|-3", "C|10|ScreenState|2", "C|10|battery_stats.x|1" }
    assert.same({ { "depth", -3, 10 }, { "ScreenState", 2, NIL }, { "battery_stats.x", 1, NIL } },
      rows(trace.counter, "name value pid"))
  end)

  it("spreads S and F over lanes by cookie, and ignores a second S", function()
    local trace = marked { "S|10|io|1", "S|10|io|2", "S|10|io|1", "F|10|io|1", "F|10|io|2" }
    assert.same({ { 10, 30, 0, "io", 1 }, { 20, 30, 0, "io", 2 } },
      rows(trace.slice:args("cookie"), "ts dur depth track_name cookie"))
    assert.not_equal(trace.slice[1].track_id, trace.slice[2].track_id)
  end)

  it("nests G and H of one cookie on a named track, and puts N there", function()
    local trace = marked { "G|10|t|a|1", "G|10|t|b|1", "H|10|t|1", "H|10|t|a|1", "N|10|t|now" }
    assert.same({ { "a", 30, 0, "t", 10 }, { "b", 10, 1, "t", 10 }, { "now", 0, 0, "t", 10 } },
      rows(trace.slice, "name dur depth track_name pid"))
  end)

  it("counts what is malformed, and drops invalid UTF-8", function()
    local trace = marked {
      "C|10|x|1.5", "B|ten|x", "hello", "S|10|x", "trace_event_clock_sync: 1", "B|10|a\xFFb",
    }
    assert.equal(4, stat(trace, "systrace_parse_failure"))
    assert.same({ { "ab" } }, rows(trace.slice, "name"))
  end)
end)

describe("a driver's marker", function()
  local B, E, C = ("BEC"):byte(1, 3)
  local function by_type(kind) return { name = "x", type = kind } end
  local function by_flag(kind)
    return {
      trace_name = "x", trace_begin = kind == B and 1 or 0, trace_type = kind == C and C or 0,
    }
  end
  for name, fields_of in pairs {
    zero = function(kind) return { name = "x", flag = ({ [B] = 1, [E] = 2, [C] = 4 })[kind] } end,
    sde_tracing_mark_write = by_flag, samsung_tracing_mark_write = by_flag,
    dpu_tracing_mark_write = by_type, g2d_tracing_mark_write = by_type,
    mali_tracing_mark_write = by_type,
  } do
    it(name .. " makes slices and counters", function()
      local events = {}
      for i, kind in ipairs { B, E, C } do
        events[i] = { 10 * i, name, fields_of(kind), tid = 11 }
        events[i][3].pid, events[i][3].value = 10, 7
      end
      local trace = load(events)
      assert.same({ { 10, 10, "x", 11, name:find("^dpu") and NIL or 10 } },
        rows(trace.slice, "ts dur name tid pid"))
      assert.same({ { 30, "x", 7, 10 } }, rows(trace.counter, "ts name value pid"))
    end)
  end

  it("tracing_mark_write begins and ends by its flag", function()
    local trace = load {
      { 10, "tracing_mark_write", { pid = 10, trace_name = "commit", trace_begin = 1 } },
      { 25, "tracing_mark_write", { pid = 10, trace_name = "commit", trace_begin = 0 } },
      { 30, "tracing_mark_write", { pid = 10, trace_name = "neither" } },
    }
    assert.same({ { 10, 15, "commit" } }, rows(trace.slice, "ts dur name"))
    assert.equal(1, stat(trace, "systrace_parse_failure"))
  end)
end)
