-- Polled readings of the system, its processes and its CPUs.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat

local SYSTEM = { system_info = { hz = 100 } }

local SYS_STATS = {
  meminfo = { { { key = 3, value = 2 } }, { "MemAvailable", 2048 } },
  vmstat = { { { key = 1, value = 2 } }, { "nr_free_pages", 2 } },
  num_forks = { 9, { "num_forks", 9 } },
  num_irq_total = { 9, { "num_irq_total", 9 } },
  num_softirq_total = { 9, { "num_softirq_total", 9 } },
  num_irq = { { { irq = 4, count = 9 } }, { "num_irq (id: 4)", 9 } },
  num_softirq = { { { irq = 1, count = 9 } }, { "num_softirq (id: 1)", 9 } },
  devfreq = { { { key = "ddr", value = 9 } }, { "ddr Frequency", 9 } },
  cpufreq_khz = { { 300, 0 }, { "cpufreq", 300, 0 }, { "cpufreq", 0, 1 } },
  gpufreq_mhz = { { 585 }, { "gpufreq", 585000 } },
  buddy_info = {
    { { node = "0", zone = "DMA", order_pages = { 5, 6 } } },
    { "mem.buddyinfo[0][DMA][4 kB]", 5 }, { "mem.buddyinfo[0][DMA][8 kB]", 6 },
  },
  psi = {
    { { resource = 99, total_ns = 1 }, { resource = 6, total_ns = 9 } }, { "psi.mem.full", 9 },
  },
  thermal_zone = { { { name = "thermal_zone0", type = "skin", temp = 41 } }, { "skin", 41 } },
  cpuidle_state = {
    { { cpu_id = 2, cpuidle_state_entry = { { state = "C1", duration_us = 9 } } } },
    { "cpuidle2.C1", 9, 2 },
  },
  slab_info = {
    { { name = "dentry", pages_per_slab = 2, num_slabs = 3 } }, { "mem.slab.dentry", 24576 },
  },
}

describe("sys_stats", function()
  for field, case in pairs(SYS_STATS) do
    it(field .. " becomes counters", function()
      local expected = {}
      for i, reading in ipairs { table.unpack(case, 2) } do
        expected[i] = { 50, reading[1], reading[2], reading[3] or NIL }
      end
      local trace = load { SYSTEM, { timestamp = 50, sys_stats = { [field] = case[1] } } }
      assert.same(expected, rows(trace.counter, "ts name value cpu"))
    end)
  end

  it("cpu_stat gives cpu_times and eight counters, absent times being 0", function()
    local cpu_stat = { { cpu_id = 1, user_ns = 5, idle_ns = 7 }, { user_ns = 1 } }
    local trace = load { { timestamp = 50, sys_stats = { cpu_stat = cpu_stat } } }
    assert.same({ { 50, 1, 5, 0, 7 } }, rows(trace.cpu_times, "ts cpu user system idle"))
    assert.same({ 8, 1 }, { #trace.counter, stat(trace, "invalid_cpu_times") })
  end)

  it("disk_stat gives the change since the device's last reading", function()
    local function disk(ts, sectors, ms)
      local reading = { device_name = "sda", read_sectors = sectors, read_time_ms = ms }
      return { timestamp = ts, sys_stats = { disk_stat = { reading } } }
    end
    local counter = load { disk(50, 2048, 100), disk(60, 5120, 600) }.counter
    assert.same({
      { 60, "diskstat.[sda].read_amount", 1.5 }, { 60, "diskstat.[sda].read_throughput", 3 },
    },
      rows(counter:where("value", ">", 0), "ts name value"))
    assert.equal(8, #counter)
  end)

  it("skips an unknown key alone", function()
    local entries = { { key = 999, value = 1 }, { key = 1, value = 1 } }
    local trace = load { { timestamp = 50, sys_stats = { meminfo = entries, vmstat = entries } } }
    assert.same({ 2, 1, 1 },
      { #trace.counter, stat(trace, "meminfo_unknown_keys"), stat(trace, "vmstat_unknown_keys") })
  end)
end)

describe("process_stats", function()
  local function polled(ts, process)
    process.pid = 10
    return { timestamp = ts, process_stats = { processes = { process } } }
  end

  it("gives counters for the fields that are present", function()
    local trace = load {
      polled(50, {
        vm_size_kb = 2, smr_pss_shmem_kb = 3, oom_score_adj = -17, runtime_user_mode = 5,
      }),
    }
    assert.same({
      { "mem.smaps.pss.smem", 3072, 10 }, { "mem.virt", 2048, 10 }, { "oom_score_adj", -17, 10 },
      { "runtime.user_ns", 5, 10 },
    }, rows(trace.counter:sort("name"), "name value pid"))
  end)

  it("fills `memory` forward, with the polled total until a part is known", function()
    local trace = load { polled(50, { vm_rss_kb = 9 }), polled(60, { rss_anon_kb = 2 }),
      polled(70, { rss_file_kb = 1 }) }
    assert.same({ { 50, 9216, NIL }, { 60, 2048, 2048 }, { 70, 3072, 2048 } },
      rows(trace.memory, "ts rss anon"))
  end)

  it("gives a thread's time at each frequency of a cluster's first CPU", function()
    local little, big = { frequencies = { 300, 600 } }, { frequencies = { 900 } }
    local trace = load {
      SYSTEM, { cpu_info = { cpus = { little, little, big } } },
      polled(50, {
        threads = { { tid = 11, cpu_freq_indices = { 2, 5, 6 }, cpu_freq_ticks = { 3, 4, 1 } } },
      }),
    }
    assert.same({ { 11, 0, 600, 30000000 }, { 11, 2, 900, 40000000 } },
      rows(trace.time_in_state, "tid cpu freq time"))
    assert.equal(1, stat(trace, "thread_time_in_state_unknown_cpu_freq"))
  end)

  it("takes a tick for whole milliseconds, unless it is shorter than one", function()
    for hz, ns in pairs { [300] = 7 * 3000000, [2000] = 7 * 500000 } do
      local thread = { tid = 11, cpu_freq_indices = { 1 }, cpu_freq_ticks = { 7 } }
      local trace = load {
        { system_info = { hz = hz } }, { cpu_info = { cpus = { { frequencies = { 300 } } } } },
        polled(50, { threads = { thread } }),
      }
      assert.equal(ns, trace.time_in_state[1].time)
    end
  end)
end)

describe("cpu_info", function()
  it("ranks clusters by capacity, and else by top frequency", function()
    local function clusters(cpus)
      return rows(load { { cpu_info = { cpus = cpus } } }.cpu, "cluster_id")
    end
    local fast, slow = { frequencies = { 900 }, capacity = 100 }, {
      frequencies = { 300 }, capacity = 1024,
    }
    assert.same({ { 0 }, { 1 }, { 0 } }, clusters { fast, slow, fast })
    assert.same({ { 1 }, { 0 }, { 2 } }, clusters { fast, slow, { frequencies = { 1, 1000 } } })
  end)

  it("lists the frequencies", function()
    local trace = load { { cpu_info = { cpus = { { processor = "x", frequencies = { 3, 6 } } } } } }
    assert.same({ { 0, 3 }, { 0, 6 } }, rows(trace.cpu_available_frequencies, "cpu freq"))
  end)
end)

describe("polled temperatures", function()
  it("may be below zero, unread, or of zones that share a type", function()
    local trace = perfetto.load { { timestamp = 1, sys_stats = { thermal_zone = {
      { name = "thermal_zone0", type = "outside", temp = 18446744073709544 }, -- -7000 as uint64
      { name = "thermal_zone1", type = "radio" },
      { name = "thermal_zone2", type = "package", temp = 95 },
      { name = "thermal_zone3", type = "package", temp = 0 },
    } } } }
    assert.same({ { "outside", -7 }, { "package", 95 }, { "package", 0 } },
      perfetto.rows(trace.counter, "name value"))
    assert.same({ { "thermal_zone2" }, { "thermal_zone3" } },
      perfetto.rows(trace.track:where { name = "package" }, "description"))
  end)
end)
