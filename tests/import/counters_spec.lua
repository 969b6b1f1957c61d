-- Events that become counters: power, heat and memory.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat

-- Each event is thread 11's, of process 10, on CPU 0. A reading is its name, value, cpu, tid and
-- pid.
local CASES = {
  { "cpu_frequency", { state = 300000, cpu_id = 2 }, { "cpufreq", 300000, 2 } },
  { "cpu_idle", { state = 0xFFFFFFFF, cpu_id = 2 }, { "cpuidle", 4294967295, 2 } },
  {
    "cpu_frequency_limits", { min_freq = 300, max_freq = 900, cpu_id = 2 },
    { "Cpu 2 Max Freq Limit", 900, 2 }, { "Cpu 2 Min Freq Limit", 300, 2 },
  },
  { "gpu_frequency", { gpu_id = 0, state = 585000 }, { "gpufreq", 585000 } },
  { "clock_set_rate", { name = "ddr", state = 933 }, { "ddr Frequency", 933 } },
  { "clock_enable", { name = "ddr", state = 3 }, { "ddr State", 3 } },
  { "clock_disable", { name = "ddr", state = 2 }, { "ddr State", 2 } },
  { "thermal_temperature", { thermal_zone = "skin", temp = -500 }, { "skin Temperature", -500 } },
  { "cdev_update", { type = "fan", target = 2 }, { "fan Cooling Device", 2 } },
  { "rss_stat", { member = 1, size = 4096 }, { "mem.rss.anon", 4096, pid = 10 } },
  {
    "rss_stat_throttled", { member = 2, size = 8192, curr = 1, mm_id = 9 },
    { "mem.swap", 8192, pid = 10 },
  },
  {
    "oom_score_adj_update", { pid = 11, oom_score_adj = 0xFC18 },
    { "oom_score_adj", -1000, pid = 10 },
  },
  {
    "mm_event_record", { type = 1, count = 3, max_lat = 9, avg_lat = 5 },
    { "mem.mm.maj_flt.count", 3, pid = 10 }, { "mem.mm.maj_flt.max_lat", 9, pid = 10 },
    { "mem.mm.maj_flt.avg_lat", 5, pid = 10 },
  },
  {
    "ion_heap_grow", { heap_name = "system", len = 10, total_allocated = 100 },
    { "mem.ion.system", 110 }, { "mem.ion_change.system", 10, tid = 11, pid = 10 },
  },
  {
    "ion_heap_shrink", { len = 10, total_allocated = 100 },
    { "mem.ion.unknown", 90 }, { "mem.ion_change.unknown", -10, tid = 11, pid = 10 },
  },
  {
    "ion_stat", { buffer_id = 1, len = -10, total_allocated = 100 },
    { "mem.ion", 100 }, { "mem.ion_change", -10, tid = 11, pid = 10 },
  },
  {
    "dma_heap_stat", { inode = 1, len = 10, total_allocated = 100 },
    { "mem.dma_heap", 100 }, { "mem.dma_heap_change", 10, tid = 11, pid = 10 },
  },
  {
    "fastrpc_dma_stat", { cid = 3, len = 10, total_allocated = 100 },
    { "mem.fastrpc[CDSP]", 100 }, { "mem.fastrpc_change[CDSP]", 10, tid = 11, pid = 10 },
  },
  { "gpu_mem_total", { gpu_id = 0, pid = 0, size = 64 }, { "GPU Memory", 64 } },
  { "gpu_mem_total", { gpu_id = 0, pid = 10, size = 32 }, { "GPU Memory", 32, pid = 10 } },
}

local PROCESS = { timestamp = 1, process_tree = { threads = { { tid = 11, tgid = 10 } } } }

describe("counters", function()
  for _, case in ipairs(CASES) do
    it(("%s gives %s"):format(case[1], case[3][1]), function()
      local expected = {}
      for i, r in ipairs { table.unpack(case, 3) } do
        expected[i] = { 100, r[1], r[2], r[3] or NIL, r.tid or NIL, r.pid or NIL }
      end
      local trace = load { PROCESS, { 100, case[1], case[2], tid = 11 } }
      assert.same(expected, rows(trace.counter, "ts name value cpu tid pid"))
    end)
  end

  for name, event in pairs {
    impossible_cpu = { 1, "cpu_frequency", { state = 1, cpu_id = 5000 } },
    mm_unknown_type = { 1, "mm_event_record", { type = 7 } },
    rss_stat_negative_size = { 1, "rss_stat", { member = 0, size = -1 } },
    gpu_mem_total_unknown_process = { 1, "gpu_mem_total", { pid = 99, size = 1 } },
    rss_stat_unknown_thread_for_mm_id = { 1, "rss_stat", { size = 1, curr = 0, mm_id = 9 } },
  } do
    it("skips and counts " .. name, function()
      local trace = load { event }
      assert.same({ 0, 1 }, { #trace.counter, stat(trace, name) })
    end)
  end
end)

describe("rss_stat", function()
  it("charges another thread's change to the owner, whose process may come later", function()
    local trace = load {
      { 100, "rss_stat", { member = 1, size = 400, curr = 1, mm_id = 9 }, tid = 11 },
      { 110, "rss_stat", { member = 0, size = 30, curr = 0, mm_id = 9 }, tid = 50 },
      { 120, "rss_stat", { member = 2, size = 7 }, tid = 11 },
      { timestamp = 200, process_tree = PROCESS.process_tree },
    }
    assert.same({
      { 100, 10, 400, 400, NIL, NIL }, { 110, 10, 430, 400, 30, NIL }, { 120, 10, 430, 400, 30, 7 },
    }, rows(trace.memory, "ts pid rss anon file swap"))
  end)
end)

describe("a heap's buffers", function()
  for name, key in pairs { ion_stat = "buffer_id", dma_heap_stat = "inode" } do
    it("are slices from " .. name, function()
      local trace = load {
        { 100, name, { [key] = 1, len = 4100 } }, { 150, name, { [key] = 1, len = -4100 } },
      }
      assert.same({ { 100, 50, "4 kB", NIL } }, rows(trace.slice, "ts dur name utid"))
    end)
  end
end)

describe("thermal_temperature", function()
  it("keeps zones of one type apart, and has no reading for one that was not read", function()
    local function reading(ts, id, temp)
      return { ts, "thermal_temperature", { thermal_zone = "acpitz", id = id, temp = temp } }
    end
    local trace = load { reading(1, 0, 88000), reading(2, 1, -7000), reading(3, 1, -274000) }
    local readings = trace.counter
      :join(trace.track:select("track_id = id", "description"), { by = "track_id" })
    assert.same({ { "thermal_zone0", 88000 }, { "thermal_zone1", -7000 } },
      rows(readings, "description value"))
  end)
end)

describe("suspend_resume", function()
  it("gives the time asleep, and no other step", function()
    local function step(ts, action, start)
      return { ts, "suspend_resume", { action = action, start = start } }
    end
    local trace = load {
      step(10, "freeze_processes", 1), step(15, "machine_suspend", 1),
      step(16, "machine_suspend", 0), step(20, "syscore_resume", 1),
      step(50, "syscore_resume", 0), step(60, "timekeeping_freeze", 1), step(70, "other", 0),
    }
    assert.same({ { 20, 30, false }, { 60, 10, true } }, rows(trace.suspend, "ts dur open"))
  end)
end)

describe("cpuhp_pause", function()
  it("is read with its fields", function()
    local trace = load {
      { 10, "cpuhp_pause", { active_cpus = 15, cpus = 12, pause = 1, time = 9 } },
    }
    assert.same({ { 10, 15, 12, 1, 9 } },
      rows(trace:events("cpuhp_pause"), "ts active_cpus cpus pause time"))
  end)
end)
