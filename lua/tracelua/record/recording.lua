-- What Perfetto must record for each name that a metric may list in `needs` or `uses`, or give to
-- tracelua.missing: the tables, and subjects that share `counter` or `slice`. Any other name is
-- taken for a kernel event.
--
--   events      ftrace events
--   ftrace, sys_stats, ...   further lines of those data sources' configs; see config.lua
--   within      for a subject: the table that holds it
--   also        a further event that shows that a subject was recorded
--   tracks      globs, by column of `track`, that show that a subject was recorded
--   note        what a Perfetto config cannot say

local MEMINFO = { "meminfo_period_ms: 250" }
local POWER_POLL = "battery_poll_ms: 250"
local MARKERS = {
  events = { "ftrace/print" },
  ftrace = {
    'atrace_categories: "am"', 'atrace_categories: "wm"', 'atrace_categories: "gfx"',
    'atrace_categories: "view"', 'atrace_apps: "*"',
  },
}
local SCHED = {
  events = {
    "sched/sched_switch", "sched/sched_process_free", "task/task_newtask", "task/task_rename",
  },
  ftrace = { "compact_sched { enabled: true }" },
}
local PERF = { note = "samples come from perf: perf record -a -g" }
local ALWAYS = {}

return {
  process = ALWAYS,
  thread = ALWAYS,
  cpu = ALWAYS,
  cpu_available_frequencies = ALWAYS,
  loss = ALWAYS,
  stats = ALWAYS,
  track = MARKERS,
  sched = SCHED,
  ftrace_event = SCHED,
  ftrace_stats = SCHED,
  thread_state = {
    events = { "sched/sched_waking", "sched/sched_blocked_reason", table.unpack(SCHED.events) },
    ftrace = { "symbolize_ksyms: true", table.unpack(SCHED.ftrace) },
  },
  wakeup = { events = { "sched/sched_waking" } },
  slice = MARKERS,
  counter = { events = { "ftrace/print", "power/cpu_frequency" }, sys_stats = MEMINFO },
  binder = {
    events = {
      "binder/binder_transaction", "binder/binder_transaction_received",
      "binder/binder_transaction_alloc_buf",
    },
  },
  memory = {
    events = { "kmem/rss_stat", "oom/oom_score_adj_update" },
    process_stats = { "proc_stats_poll_ms: 1000" },
  },
  kill = {
    events = { "oom/mark_victim", "lowmemorykiller/lowmemory_kill", "oom/oom_score_adj_update" },
    ftrace = { 'atrace_apps: "lmkd"' },
  },
  suspend = { events = { "power/suspend_resume" } },
  cpu_times = { sys_stats = { "stat_period_ms: 250", "stat_counters: STAT_CPU_TIMES" } },
  time_in_state = { note = "time_in_state was polled only by the Perfetto of Android 11" },
  sample = PERF,
  stack_frame = PERF,
  dso = PERF,
  perf_events = PERF,
  perf_records = PERF,
  frame = { frames = {} },
  log = { log = { "log_ids: LID_DEFAULT", "log_ids: LID_SYSTEM", "log_ids: LID_CRASH" } },
  package = { packages = {} },

  meminfo = {
    within = "counter", sys_stats = MEMINFO,
    tracks = { type = "meminfo", name = { "MemTotal", "MemFree", "MemAvailable" } },
  },
  vmstat = {
    within = "counter", sys_stats = { "vmstat_period_ms: 250" },
    tracks = { type = "vmstat", name = { "pgfault", "pgmajfault", "nr_free_pages" } },
  },
  psi = { within = "counter", sys_stats = { "psi_period_ms: 250" }, tracks = { name = "psi.*" } },
  diskstat = {
    within = "counter", sys_stats = { "diskstat_period_ms: 250" }, tracks = { name = "diskstat.*" },
  },
  buddyinfo = {
    within = "counter", sys_stats = { "buddyinfo_period_ms: 1000" },
    tracks = { type = "buddyinfo" },
  },
  devfreq = {
    within = "counter", sys_stats = { "devfreq_period_ms: 500" },
    tracks = { type = "clock_frequency" },
  },
  cpufreq = {
    within = "counter", events = { "power/cpu_frequency" },
    sys_stats = { "cpufreq_period_ms: 500" }, tracks = { name = "cpufreq" },
  },
  cpuidle = { within = "counter", events = { "power/cpu_idle" }, tracks = { name = "cpuidle" } },
  thermal = {
    within = "counter",
    events = { "thermal/thermal_temperature", "thermal/cdev_update", "power/cpu_frequency_limits" },
    sys_stats = { "thermal_period_ms: 1000" },
    tracks = { unit = { "mC", "C" }, name = { "* Cooling Device", "Cpu * Max Freq Limit" } },
  },
  heaps = {
    within = "counter",
    events = {
      "ion/ion_stat", "kmem/ion_heap_grow", "kmem/ion_heap_shrink", "dmabuf_heap/dma_heap_stat",
      "gpu_mem/gpu_mem_total",
    },
    tracks = { name = { "mem.ion*", "mem.dma_heap", "mem.fastrpc*", "GPU Memory" } },
  },
  power_rails = {
    within = "counter", power = { POWER_POLL, "collect_power_rails: true" },
    tracks = { unit = "uJ" },
  },
  battery = {
    within = "counter",
    power = {
      POWER_POLL, "battery_counters: BATTERY_COUNTER_CHARGE",
      "battery_counters: BATTERY_COUNTER_CAPACITY_PERCENT",
      "battery_counters: BATTERY_COUNTER_CURRENT",
    },
    tracks = { name = "batt.*" },
  },
  irq = {
    within = "slice",
    events = {
      "irq/irq_handler_entry", "irq/irq_handler_exit", "irq/softirq_entry", "irq/softirq_exit",
    },
    tracks = { name = "*Irq Cpu *" },
  },
  workqueue = {
    within = "slice",
    events = { "workqueue/workqueue_execute_start", "workqueue/workqueue_execute_end" },
    ftrace = { "symbolize_ksyms: true" },
  },
  syscalls = {
    within = "slice", events = { "raw_syscalls/sys_enter", "raw_syscalls/sys_exit" },
    also = "sys_enter_*",
  },

  -- Events that are of no use without another.
  sys_enter = { events = { "raw_syscalls/sys_enter", "raw_syscalls/sys_exit" } },
  irq_handler_entry = { events = { "irq/irq_handler_entry", "irq/irq_handler_exit" } },
  softirq_entry = { events = { "irq/softirq_entry", "irq/softirq_exit" } },
  workqueue_execute_start = {
    events = { "workqueue/workqueue_execute_start", "workqueue/workqueue_execute_end" },
  },
}
