-- The data of a report's timeline, and the order and places of findings.

local cli = require "tests.support.cli"
local dkjson = require "dkjson"
local tracelua = require "tracelua"
local timeline = require "tracelua.timeline" -- which the module above holds

local trace = assert(tracelua.load(cli.TRACE))

-- A layer's rows, each with its `ts` and its lane's keys.
local function rows_of(layer)
  local function records(written)
    local list, width = {}, #written.columns
    for at = 0, #written.cells - 1, width do
      local record = {}
      for i, name in ipairs(written.columns) do
        record[name] = written.cells[at + i]
      end
      list[#list + 1] = record
    end
    return list
  end
  local lanes, rows, ts = records(layer.lanes), records(layer.rows), 0
  for _, row in ipairs(rows) do
    ts = ts + row.step
    row.ts, row.cpu = ts, lanes[row.lane + 1].cpu
  end
  return rows
end

local function runs_of(findings, budget)
  local text = table.concat(timeline.json(trace, findings, budget))
  local data = dkjson.decode(text, 1, dkjson.null)
  return rows_of(data.layers.sched), data, #text
end

describe("a report's timeline", function()
  local runs = trace.sched:where("utid ~= 0")
  local SMALL = { whole = 1000, exact = 2000, coarse = 1000, bytes = 1 << 30 }

  it("has every row of a small trace", function()
    local rows, data = runs_of {}
    assert.same({ #runs, 0 }, { #rows, data.layers.sched.width })
    for i, ts, dur, cpu in runs:each("ts", "dur", "cpu") do
      assert.same({ ts - trace.start_ts, dur, cpu }, { rows[i].ts, rows[i].dur, rows[i].cpu })
    end
  end)

  it("of a larger one merges rows, but loses no time and none around a finding", function()
    local finding = { text = "x", ts = trace.start_ts + 3700000000, dur = 20000000 }
    local rows, data = runs_of({ finding }, SMALL)
    local exact = data.exact[1]
    assert.is_true(#rows < #runs / 3 and data.layers.sched.width > 0)
    assert.is_true(exact.from <= 3700000000 and exact.to >= 3720000000)
    local count, busy, inside = 0, 0, 0
    for _, row in ipairs(rows) do
      count, busy = count + row.count, busy + row.dur - row.rest
      if row.ts >= exact.from and row.ts < exact.to then inside = inside + 1 end
    end
    local from, to = exact.from + trace.start_ts, exact.to + trace.start_ts
    local expected = #runs:where("ts >= $1 and ts < $2", from, to)
    assert.same({ #runs, runs:col("dur"):sum(), expected }, { count, busy, inside })
  end)

  it("is thinned further until it fits", function()
    local _, _, size = runs_of({}, SMALL)
    local tighter = setmetatable({ bytes = size - 5000 }, { __index = SMALL })
    assert.is_true(select(3, runs_of({}, tighter)) <= tighter.bytes)
  end)
end)

describe("findings", function()
  it("come in summary by their weight, with their times and threads", function()
    local line = cli.json { "summary", cli.TRACE }
    for i, finding in ipairs(line.findings) do
      assert.equal(line.result.findings[i], finding.text)
      assert.is_true(i == 1 or finding.weight <= line.findings[i - 1].weight)
    end
    local first = line.findings[1]
    assert.same({ trace.kill[1].ts, trace.kill[1].tid }, { first.ts, first.tid })
    assert.is_true(line.findings[#line.findings].weight < 0.1)
  end)

  it("take the weight of the one before, and only places that the trace has", function()
    local line = cli.json { "-e", [[
      local found = require("tracelua.std.findings").new(trace)
      found:add("a", { ts = trace.start_ts, dur = trace.dur // 4 + 1, utid = 1 })
      found:add("b", {}, { weight = 0.5, ts = -1, utid = 1 << 40 })
      found:add("c")
      return { findings = found }]], cli.TRACE }
    local a, b, c = table.unpack(line.findings)
    assert.near(0.25, a.weight, 1e-6)
    assert.same({ trace.start_ts, trace.thread[2].tid }, { a.ts, a.tid })
    assert.same({ { text = "b", weight = 0.5 }, { text = "c", weight = 0.5 } }, { b, c })
  end)
end)
