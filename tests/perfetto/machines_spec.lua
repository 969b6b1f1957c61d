-- Several machines in one trace.

local cli = require "tests.support.cli"
local perfetto = require "tests.support.perfetto"
local tracelua = require "tracelua"

local NIL, load, rows = perfetto.NIL, perfetto.load, perfetto.rows

local BOOTTIME, MONOTONIC, GUEST = 6, 3, 3000000001

local function bundle(machine, ts, name, lost)
  local events = {
    perfetto.event(perfetto.marker(ts, 5, "B|5|" .. name)),
    perfetto.event(perfetto.marker(ts + 10, 5, "E|5")),
  }
  return {
    machine_id = machine, trusted_packet_sequence_id = (machine or 0) % 100 + 1,
    ftrace_events = { cpu = 0, event = events, lost_events = lost },
  }
end

local function snapshot(boot, monotonic)
  local clocks = { { clock_id = BOOTTIME, timestamp = boot } }
  clocks[2] = monotonic and { clock_id = MONOTONIC, timestamp = monotonic }
  return { clocks = clocks }
end

-- The host is 5000 ahead, and a message takes 10 each way.
local SYNC = {
  machine_id = GUEST, trusted_packet_sequence_id = 9,
  remote_clock_sync = { synced_clocks = {
    { client_clocks = snapshot(100), host_clocks = snapshot(5110, 4110) },
    { client_clocks = snapshot(120), host_clocks = snapshot(5130, 4130) },
  } },
}
local STARTED = { timestamp = 5200, service_event = { tracing_started = true } }

local function slices(trace) return rows(trace.slice, "ts name") end

describe("a trace of several machines", function()
  local path = perfetto.file {
    bundle(nil, 6000, "host"), bundle(7, 300, "seven"), bundle(7, 400, "seven", true),
    { machine_id = 7, trusted_packet_sequence_id = 8,
      system_info = { utsname = { release = "5.10" } } },
  }

  it("is the host's, and says that there are others", function()
    local trace = tracelua.load(path)
    assert.same({ { 6000, "host" } }, slices(trace))
    assert.same({ { 0, 1, NIL, true }, { 7, 3, "5.10", false } },
      rows(trace.machines:sort("id"), "id packets system_release current"))
    cli.assert_says("other machines (7)", trace.quality.warnings[1])
    assert.same({}, tracelua.load(path, { machine = 0 }).quality.warnings)
  end)

  it("gives each machine its own trace, once", function()
    local trace = tracelua.load(path)
    assert.same({ { 300, "seven" }, { 400, "seven" } }, slices(trace:machine(7)))
    assert.is_true(trace:machine(7) == trace:machine(7) and trace:machine(0) == trace)
    assert.same({ { 6000, "host" } }, slices(tracelua.load(path, { machine = 7 }):machine(0)))
  end)

  it("refuses a machine that it lacks, and names those that it has", function()
    assert.error_matches(function() tracelua.load(path):machine(8) end, "no machine 8")
    local run = cli.run { "-e", "1", "--machine", "8", path }
    assert.equal(3, run.status)
    cli.assert_says("no machine 8; choose from 0, 7", run.err)
  end)

  it("runs on the one that --machine picks, and records that in the settings", function()
    local line = cli.json { "-e", "#trace.slice", "--machine", "7", path }
    assert.same({ 2, 7 }, { line.result, line.settings.machine })
    assert.equal(4, #cli.json({ "events", "--machine", "7", path }).result)
  end)

  it("counts another machine's losses only for a script that reads it", function()
    assert.equal("complete", cli.json({ "-e", "#trace.slice", path }).quality.status)
    local quality = cli.json({ "-e", "#trace:machine(7).slice", path }).quality
    assert.equal("lossy", quality.status)
    cli.assert_says("machine 7: ", table.concat(quality.warnings))
    local code = 'tracelua.run("slices", trace:machine(7)) and 1'
    assert.equal("lossy", cli.json({ "-e", code, path }).quality.status)
  end)

  it("is listed by summary, which also names the packets that it does not read", function()
    local result = cli.json({ "summary", perfetto.file {
      bundle(nil, 10, "a"), bundle(7, 10, "b"), { evdev_event = "" }, { [777] = "" },
        { [777] = "" },
    } }).result
    assert.same({ { packet = "field 777", count = 2 }, { packet = "evdev_event", count = 1 } },
      result.unread)
    assert.same({ 0, 7 }, { result.machines[1].id, result.machines[2].id })
  end)
end)

describe("another machine's times", function()
  it("move to the host's clock, by which its leftovers are dropped", function()
    local trace = load { STARTED, SYNC, bundle(GUEST, 50, "old"), bundle(GUEST, 300, "new") }
    assert.same({ { 5300, "new" } }, slices(trace:machine(GUEST)))
    assert.same({ { 5305, "new" } }, slices(load {
      SYNC, bundle(nil, 5000, "first"), bundle(GUEST, 300, "new"), bundle(nil, 6000, "last"),
    }:window(5305, 5400):machine(GUEST)))
  end)

  it("follow the host's primary clock", function()
    local clock = snapshot(5000, 4000)
    clock.primary_trace_clock = MONOTONIC
    local trace = load { { clock_snapshot = clock }, SYNC, bundle(GUEST, 300, "new") }
    assert.same({ { 4300, "new" } }, slices(trace:machine(GUEST)))
  end)

  it("stand without a sync, with a warning, and none is taken for a leftover", function()
    local guest = load { STARTED, bundle(GUEST, 300, "new") }:machine(GUEST)
    assert.same({ { 300, "new" } }, slices(guest))
    cli.assert_says("remote_clock_sync", table.concat(guest.quality.warnings))
  end)
end)
