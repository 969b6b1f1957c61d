-- What the Perfetto of each Android release accepts. It refuses a whole config for one field that
-- it does not know. The releases are taken to have Perfetto v4 (Android 11), v15 (12), v25 (13),
-- v34 (14), v44 (15) and v49 (16).

local android = {
  OLDEST = 10, -- the first that reads a config as text
  USUAL = 12, -- assumed where the release is not known
  LATEST = 17, -- stands for any later than those below
}

-- The data sources, fields and values that each release added, of those that recipes have use for.
local ADDED = {
  [10] = [[
    linux.ftrace ftrace_config ftrace_events atrace_categories atrace_apps buffer_size_kb
    drain_period_ms
    linux.process_stats process_stats_config scan_all_processes_on_start record_thread_names
    proc_stats_poll_ms
    linux.sys_stats sys_stats_config meminfo_period_ms vmstat_period_ms stat_period_ms stat_counters
    STAT_CPU_TIMES STAT_IRQ_COUNTS STAT_SOFTIRQ_COUNTS STAT_FORK_COUNT
    android.log android_log_config log_ids LID_DEFAULT LID_SYSTEM LID_CRASH LID_EVENTS LID_KERNEL
    android.power android_power_config battery_poll_ms battery_counters collect_power_rails
    BATTERY_COUNTER_CHARGE BATTERY_COUNTER_CAPACITY_PERCENT BATTERY_COUNTER_CURRENT
    android.heapprofd heapprofd_config sampling_interval_bytes process_cmdline shmem_size_bytes
    continuous_dump_config dump_phase_ms dump_interval_ms
    true false]],
  [11] = [[
    compact_sched enabled linux.system_info android.packages_list android.java_hprof
    java_hprof_config block_client track_event track_event_config enabled_categories
    disabled_categories gpu.counters gpu_counter_config counter_period_ns]],
  [12] = [[
    symbolize_ksyms devfreq_period_ms android.surfaceflinger.frametimeline android.gpu.memory
    collect_energy_estimation_breakdown heaps all_heaps
    linux.perf perf_event_config timebase frequency callstack_sampling kernel_frames
    ring_buffer_pages scope target_cmdline]],
  [13] = "throttle_rss_stat cpufreq_period_ms",
  [14] = [[
    buddyinfo_period_ms diskstat_period_ms syscall_events enable_function_graph
    collect_entity_state_residency android.network_packets network_packet_trace_config poll_ms]],
  [15] = "psi_period_ms BATTERY_COUNTER_VOLTAGE record_process_age record_process_runtime",
  [16] = "thermal_period_ms cpuidle_period_ms gpufreq_period_ms kprobe_events",
  [android.LATEST] = [[
    android.kernel_wakelocks kernel_wakelocks_config android.app_wakelocks app_wakelocks_config]],
  [math.huge] = "linux.sysfs_power", -- android.power reads the battery there
}

--- By name, the first release that has it.
android.since = {}
for release, words in pairs(ADDED) do
  for word in words:gmatch("%S+") do
    android.since[word] = release
  end
end

--- The names in a line of a config, outside its strings.
function android.names_in(line) return line:gsub('"[^"]*"', ""):gmatch("%a[%w_.]*") end

--- Whether a release accepts a line of a config, or the name of a source or a block.
function android.accepts(release, line)
  for name in android.names_in(line) do
    if release < (android.since[name] or android.OLDEST) then return false end
  end
  return true
end

--- Whether a line, or the name of a source, is of no use on another system.
function android.is_own(line) return line:find("^android%.") or line:find("^atrace_") end

--- The release for an API level. Android 12 has two levels, 31 and 32.
function android.release_of(level)
  if level <= 31 then return level - 19 end
  return level - 20
end

--- The release that recorded a trace, by its metadata; nil if it is not known to be Android's.
function android.release_in(metadata)
  local level = math.tointeger(metadata.android_sdk_version)
  if level then return math.max(android.release_of(level), android.OLDEST) end
  local fingerprint = metadata.android_build_fingerprint
  if not fingerprint then return nil end
  local release = tonumber(tostring(fingerprint):match(":(%d%d)[./]"))
  return math.max(release or android.USUAL, android.OLDEST)
end

return android
