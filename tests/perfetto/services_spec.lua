-- The packets of a system's services and of a GPU's driver.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat

local function readings(packets) return rows(load(packets).counter, "ts name value") end

describe("power", function()
  it("derives a battery's charge and power", function()
    local battery = { energy_counter_uwh = 50000000, voltage_uv = 12000000, current_ua = -710500 }
    local counter = load { { timestamp = 1, battery = battery } }.counter
    assert.same({ { "batt.charge_uah", 4166666 }, { "batt.power_mw", 8526 } },
      rows(counter:where("name == 'batt.charge_uah' or name == 'batt.power_mw'"), "name value"))
  end)

  it("keeps the rails of two sessions apart", function()
    local function rails(uuid, name, energy)
      return { timestamp = uuid, power_rails = {
        session_uuid = uuid, rail_descriptor = { { index = 0, rail_name = name } },
        energy_data = { { index = 0, energy = energy } },
      } }
    end
    assert.same({ { 1, "power.CPU_uws", 5 }, { 2, "power.GPU_uws", 7 } },
      readings { rails(1, "CPU", 5), rails(2, "GPU", 7) })
  end)

  it("has each consumer's estimate, and each uid's share", function()
    local trace = load {
      { android_energy_estimation_breakdown = { energy_consumer_descriptor = {
        energy_consumers = { { energy_consumer_id = 3, name = "GPU", type = "OTHER" } },
      } } },
      { timestamp = 5, android_energy_estimation_breakdown = {
        energy_consumer_id = 3, energy_uws = 90,
          per_uid_breakdown = { { uid = 10, energy_uws = 40 } },
      } },
      { timestamp = 6, android_energy_estimation_breakdown = { energy_consumer_id = 4,
        energy_uws = 1 } },
    }
    assert.same({ { "GPU", 90, NIL }, { "GPU", 40, 10 } },
      rows(trace.counter:args("uid"), "name value uid"))
    assert.equal(1, stat(trace, "energy_breakdown_missing_values"))
  end)

  it("has each subsystem's time in each state", function()
    assert.same({ { 5, "Entity residency: Bluetooth is Idle", 1000 } }, readings {
      { timestamp = 5, entity_state_residency = {
        power_entity_state = {
          { entity_index = 1, state_index = 2, entity_name = "Bluetooth", state_name = "Idle" },
        },
        residency = { { entity_index = 1, state_index = 2, total_time_in_state_ms = 1000 } },
      } },
    })
  end)
end)

describe("each uid's CPU time", function()
  it("adds up, and its sums count only what is gained in the trace", function()
    local function poll(ts, clusters, uids, times)
      return { timestamp = ts, sequence_flags = clusters and 3 or 2,
        cpu_per_uid_data = { cluster_count = clusters, uid = uids, total_time_ms = times } }
    end
    local counter = load {
      poll(10, 1, { 1000, 10050, 99001 }, { 500, 700, 30 }),
      poll(20, nil, { 10050, 99001, 99002 }, { 5, 2, 9 }),
      poll(30, 1, { 1000 }, { 504 }),
    }.counter
    local function of(name) return rows(counter:where { name = name .. " CL0" }, "ts value") end
    assert.same({ { 10, 500 }, { 20, 500 }, { 30, 504 } }, of("CPU for UID 1000"))
    assert.same({ { 10, 0 }, { 20, 0 }, { 30, 4 } }, of("CPU for System"))
    assert.same({ { 10, 0 }, { 20, 7 } }, of("CPU for Apps"))
    assert.same({ { 10, 0 }, { 20, 2 } }, of("CPU for UID 90000"))
  end)
end)

describe("the device's state", function()
  it("starts on the tracks that markers go on with", function()
    local trace = load {
      { timestamp = 1, initial_display_state = { display_state = 2 } },
      { timestamp = 2, android_system_property = { values = {
        { name = "debug.tracing.battery_stats.wifi", value = "1" },
        { name = "debug.tracing.device_state", value = "FOLDED" },
        { name = "debug.tracing.wallpaper.class_name", value = "Waves" },
      } } },
      perfetto.marker(3, 1, "C|1|ScreenState|1"),
    }
    assert.same({ { "ScreenState", 2, 0 }, { "battery_stats.wifi", 1, 1 },
      { "ScreenState", 1, 0 } },
      rows(trace.counter, "name value track_id"))
    assert.same({ { "FOLDED", "DeviceStateChanged" } }, rows(trace.slice, "name track_name"))
    assert.equal("Waves", trace.metadata["debug.tracing.wallpaper.class_name"])
  end)
end)

describe("network packets", function()
  it("are named for their app, each at its own time unless they were only counted", function()
    local context = { direction = 2, network_interface = "wlan0", uid = 1010123 }
    local trace = load {
      { packages_list = { packages = { { name = "com.example", uid = 10123 } } } },
      { timestamp = 100, sequence_flags = 1,
        interned_data = { packet_context = { { iid = 1, ctx = context } } },
        network_packet_bundle = { iid = 1, packet_timestamps = { 0, 50 },
          packet_lengths = { 6, 7 } } },
      { timestamp = 120, network_packet_bundle = {
        ctx = { direction = 2, network_interface = "wlan0" }, total_duration = 90, total_length = 8,
      } },
    }
    assert.same({ { 100, 0, "com.example", 6 }, { 120, 90, "uid=0", 8 },
      { 150, 0, "com.example", 7 } },
      rows(trace.slice:where { track_name = "wlan0 Transmitted", depth = 0 }:sort("ts")
        :args("packet_length"), "ts dur name packet_length"))
  end)
end)

describe("triggers", function()
  it("are instants, and the one that took the snapshot is in the metadata", function()
    local trace = load {
      { timestamp = 1, trigger = { trigger_name = "jank" } },
      { timestamp = 2, clone_snapshot_trigger = { trigger_name = "anr" } },
      { timestamp = 3, trigger = { trigger_name = "late" } },
    }
    assert.same({ { "jank" }, { "anr" }, { "late" } }, rows(trace.slice, "name"))
    assert.equal("anr", trace.metadata.trace_trigger)
  end)
end)

describe("journald's lines", function()
  it("keep syslog's priority, and get the level that it means", function()
    local trace = load {
      { timestamp = 1, journald_event = { pid = 4, prio = 3, tag = "sshd", message = "no" } },
      { timestamp = 2, journald_event = { num_total = 2, num_failed = 1 } },
    }
    assert.same({ { 3, "error", "journal", "sshd", "no", 4 } },
      rows(trace.log, "priority level buffer tag message pid"))
    assert.equal("lossy", trace.quality.status)
  end)
end)

describe("a profiler's sample", function()
  it("is a reading of its timebase and followers, even out of scope", function()
    assert.same({ { "cpu-cycles", 500, 2 }, { "misses", 7, 2 } }, rows(load {
      { trace_packet_defaults = { perf_sample_defaults = {
        timebase = { counter = 10 }, followers = { { counter = 13, name = "misses" } },
      } } },
      { timestamp = 5, perf_sample = {
        cpu = 2, timebase_count = 500, follower_counts = { 7 }, sample_skipped_reason = 4,
      } },
    }.counter, "name value cpu"))
  end)
end)

describe("a GPU's driver", function()
  local function stage(ts, fields) return { timestamp = ts, gpu_render_stage_event = fields } end

  it("lists its queues and stages, whose slices may overlap", function()
    local trace = load {
      stage(0, { specifications = { hw_queue = { { name = "3D" } },
        stage = { { name = "Binning" } } } }),
      stage(100, { event_id = 1, duration = 50 }), stage(120, { event_id = 2, duration = 50 }),
      stage(130, { event_id = 3, duration = 5, hw_queue_id = 4, stage_id = 9 }),
    }
    assert.same({
      { 50, "Binning", "3D", 0 }, { 50, "Binning", "3D", 0 },
      { 5, "render stage(9)", "Unknown GPU Queue 4", 0 },
    }, rows(trace.slice, "dur name track_name depth"))
    assert.equal(170, trace.end_ts)
  end)

  it("or interns them, and names Vulkan's objects", function()
    local trace = load {
      { sequence_flags = 1,
        interned_data = { gpu_specifications = { { iid = 1, name = "Q" },
          { iid = 2, name = "Blit" } } } },
      { timestamp = 1, vulkan_api_event = {
        vk_debug_utils_object_name = { object_type = 18, object = 7, object_name = "shadows" },
      } },
      { timestamp = 2, vulkan_api_event = { vk_queue_submit = { duration_ns = 3 } } },
      stage(10, { event_id = 1, duration = 5, hw_queue_iid = 1, stage_iid = 2,
        render_pass_handle = 7 }),
      { timestamp = 20, gpu_log = { severity = 4 } },
    }
    assert.same({ { "vkQueueSubmit", 3, NIL }, { "Blit", 5, "shadows" }, { "WARNING", 0, NIL } },
      rows(trace.slice:args("render_pass_name"), "name dur render_pass_name"))
  end)

  it("has flows from a stage's submission, and to what waits for it, even earlier", function()
    local function call(ts, name, correlation)
      return { timestamp = ts, track_event = { type = 3, name = name,
        gpu_correlation = correlation } }
    end
    local trace = load {
      call(1, "submit", { render_stage_submission_event_ids = { 7 } }),
      call(2, "wait", { render_stage_wait_event_ids = { 7 } }),
      stage(10, { event_id = 7, duration = 5, name = "first" }),
      stage(20, { event_id = 8, duration = 5, name = "second", event_wait_ids = { 7 } }),
    }
    local found = {}
    for flow in trace.flow:rows() do
      found[trace.slice[flow.slice_out + 1].name .. ">" .. trace.slice[flow.slice_in + 1].name] = 1
    end
    assert.same({ ["submit>first"] = 1, ["first>wait"] = 1, ["first>second"] = 1 }, found)
  end)

  it("gives each process's memory when the recording starts", function()
    assert.same({ { "GPU Memory", 900, NIL }, { "GPU Memory", 100, 42 } }, rows(load {
      { timestamp = 1, gpu_mem_total_event = { pid = 0, size = 900 } },
      { timestamp = 1, gpu_mem_total_event = { pid = 42, size = 100 } },
    }.counter, "name value pid"))
  end)
end)
