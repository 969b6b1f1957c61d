local cli = require "tests.support.cli"
local perf = require "tests.support.perf"
local profile = require "tests.support.profile"

local function hotspots(...) return profile.run("hotspots", ...).result end

local function shares(rows, name, event)
  local found = {}
  for _, row in ipairs(rows) do
    if row.event == (event or "cycles") then
      found[#found + 1] = { row[name] or false, row.self, row.total }
    end
  end
  return found
end

describe("hotspots", function()
  it("weighs by period, and counts a recursive function once in its total", function()
    assert.same({
      { "parse", 0.5, 0.8 }, { "copy", 0.4, 0.4 }, { "app+0x10", 0.1, 0.1 }, { "main", 0, 0.8 },
    }, shares(hotspots().by_symbol, "symbol"))
  end)

  it("keeps each event to itself, with `top` rows of each", function()
    local rows = hotspots("top=1").by_symbol
    assert.same({ { "parse", 0.5, 0.8 } }, shares(rows, "symbol"))
    assert.same({ { "copy", 1, 1 } }, shares(rows, "symbol", "faults"))
  end)

  it("ranks by total, file, thread or process", function()
    assert.same({ { "parse", 0.5, 0.8 }, { "main", 0, 0.8 } },
      shares(hotspots("sort=total", "top=2").by_symbol, "symbol"))
    assert.same({ { "[kernel.kallsyms]", 0.9, 0.9 }, { "/no/such/app", 0.1, 0.1 } },
      shares(hotspots("by=dso").by_dso, "dso"))
    assert.same({ { "ui", 0.8 }, { "io;pool", 0.2 } },
      shares(hotspots("by=thread").by_thread, "thread_name"))
    assert.same({ { "ui", 1 } }, shares(hotspots("by=process").by_process, "process_name"))
  end)

  for filter, period in pairs {
    ["dso=app"] = 10, ["dso=/no/*"] = 10, ["symbol=c*"] = 40, ["under=parse"] = 80,
    ["thread=io*"] = 20, ["tid=5"] = 80, ["cpu=1"] = 30, ["process=ui"] = 100,
  } do
    it("counts what passes " .. filter, function()
      local event = hotspots(filter).events[1]
      assert.same({ 100, period }, { event.total_period, event.total_non_filtered_period })
    end)
  end

  it("has perf's totals for every event with samples, filtered or not", function()
    assert.same({
      { event = "cycles", total_period = 100, total_non_filtered_period = 0, nr_samples = 5,
        nr_non_filtered_samples = 0, nr_lost_samples = 0, nr_dropped_samples = 0, unfinished = 0 },
      { event = "faults", total_period = 7, total_non_filtered_period = 7, nr_samples = 1,
        nr_non_filtered_samples = 1, nr_lost_samples = 0, nr_dropped_samples = 4, unfinished = 0 },
    }, hotspots("event=f*").events)
  end)

  it("takes shares of all samples, unless they are to be relative", function()
    assert.equal(0.4, hotspots("symbol=copy").by_symbol[1].self)
    assert.equal(1, hotspots("symbol=copy", "relative=true").by_symbol[1].self)
  end)

  it("counts a place once, whether or not its stack holds it, and mapped or not", function()
    local path = perf.save((perf.writer { events = { { name = "cycles" } } }
      :sample { ip = 1, chain = { 1, 2 } }:sample { ip = 2, chain = { 1, 2 } }
      :sample { ip = 3, chain = { 1, 2 } }:sample { ip = 1 }:file()))
    assert.same({ { "0x1", 0.5, 1 }, { "0x2", 0.25, 0.75 }, { "0x3", 0.25, 0.25 } },
      shares(cli.json({ "hotspots", path }).result.by_symbol, "symbol"))
    assert.same({ { false, 1, 1 } },
      shares(cli.json({ "-p", "by=dso", "hotspots", path }).result.by_dso, "dso"))
  end)

  it("gives a function's callers and callees, of which it is not one itself", function()
    local function calls(rows)
      local found = {}
      for i, row in ipairs(rows) do found[i] = { row.event, row.symbol, row.share } end
      return found
    end
    local result = hotspots("symbol=parse")
    assert.same({ { "cycles", "main", 0.8 } }, calls(result.callers))
    assert.same({ { "cycles", "copy", 0.3 } }, calls(result.callees))
    result = hotspots("symbol=main") -- which has no samples of its own
    assert.same({ {}, {} }, { result.by_symbol, result.callers })
    assert.same({ { "cycles", "parse", 0.8 }, { "faults", "copy", 1 } }, calls(result.callees))
    assert.is_nil(hotspots().callers)
  end)

  it("goes by a thread's name at the time of each sample", function()
    local path = perf.save((perf.writer():comm { ts = 1, name = "old" }
      :sample { ts = 2, period = 3 }:comm { ts = 3, name = "new" }:sample { ts = 4 }:file()))
    assert.same({ { "old", 0.75 }, { "new", 0.25 } },
      shares(cli.json({ "-p", "by=thread", "hotspots", path }).result.by_thread, "thread_name"))
    local event = cli.json({ "-p", "thread=old", "hotspots", path }).result.events[1]
    assert.equal(3, event.total_non_filtered_period)
  end)

  it("sums more stacks than it takes at once #slow", function()
    local w = perf.writer()
    for leaf = 1, 2500 do
      local chain = { 1000 + leaf }
      for depth = 2, 100 do chain[depth] = depth % 2 == 0 and 1 or 2 + leaf % 5 end
      w:sample { ts = leaf, ip = chain[1], chain = chain }
    end
    local line = cli.json { "-p", "sort=total", "-p", "top=2", "hotspots", perf.save((w:file())) }
    assert.same({ 1, 0.2 }, { line.result.by_symbol[1].total, line.result.by_symbol[2].total })
  end)

  it("says which file lacks symbols, and why", function()
    cli.assert_says("16.7% of the samples have no symbol in /no/such/app: it is not on this",
      profile.run("hotspots").quality.warnings[1])
  end)

  it("gives no total without stacks, and no answer where there is none", function()
    local flat = perf.save((perf.writer { events = { { fields = "ip" } } }:sample {}:file()))
    assert.is_nil(cli.json({ "hotspots", flat }).result.by_symbol[1].total)
    for _, param in ipairs { "sort=total", "under=main", "cpu=0", "symbol=nothing" } do
      assert.is_nil(cli.json({ "-p", param, "hotspots", flat, status = 5 }).result)
    end
  end)
end)
