-- A trace's timeline as a Perfetto trace. It is written from the tables, so it is the same for
-- every format and window. protos/export.proto has what it adds to Perfetto's own packets.

local console = require "tracelua.base.console"
local embedded = require "tracelua.embedded"
local fail = require "tracelua.base.fail"
local kernel = require "tracelua.export.perfetto.kernel"
local names = require "tracelua.base.names"
local notes = require "tracelua.export.perfetto.notes"
local protobuf = require "tracelua.protobuf"
local report = require "tracelua.analysis.report"
local samples = require "tracelua.export.perfetto.samples"
local seal = require "tracelua.base.seal"
local states = require "tracelua.export.perfetto.states"
local streams = require "tracelua.export.perfetto.streams"
local tasks = require "tracelua.export.perfetto.tasks"
local tracks = require "tracelua.export.perfetto.tracks"

local perfetto = {}

local WRITTEN = {
  "sched", "thread_state", "wakeup", "slice", "flow", "counter", "sample", "suspend",
}

-- The tables that follow from those, or that only describe the recording.
local IMPLIED = {
  "process", "thread", "cpu", "cpu_available_frequencies", "track", "loss", "stats", "ftrace_stats",
  "ftrace_event", "stack_frame", "call_frame", "source_line", "dso", "perf_events", "perf_records",
  "machines",
}

local function left_out_of(trace)
  local is_kept, list = {}, {}
  for _, kept in ipairs { WRITTEN, IMPLIED } do
    for _, name in ipairs(kept) do
      is_kept[name] = true
    end
  end
  for _, name in ipairs(trace:tables()) do
    if not is_kept[name] and trace:has(name) then list[#list + 1] = name end
  end
  return list
end

-- Other kernel events may have given slices or counters, but they are not written themselves.
local function has_other_events(trace)
  for _, name in ipairs(trace:event_names()) do
    if not (name == "print" or name:find("^sched_") or name:find("^task_")) then return true end
  end
  return false
end

local function system_of(metadata)
  return {
    utsname = metadata.system_release and {
      sysname = metadata.system_name or "Linux", release = metadata.system_release,
      version = metadata.system_version, machine = metadata.system_machine,
    },
    android_build_fingerprint = metadata.android_build_fingerprint,
    android_sdk_version = metadata.android_sdk_version,
    android_soc_model = metadata.android_soc_model,
  }
end

-- The list has no numbers, so it can describe only CPUs that count from 0.
local function cpus_of(trace)
  local list, is_described = {}, false
  for i, cpu, processor, capacity in trace.cpu:each("cpu", "processor", "capacity") do
    if cpu ~= i - 1 then return nil end
    list[i] = { processor = processor, capacity = capacity, frequencies = {} }
    is_described = is_described or processor ~= nil or capacity ~= nil
  end
  for _, cpu, frequency in trace.cpu_available_frequencies:each("cpu", "freq") do
    table.insert(list[cpu + 1].frequencies, frequency)
    is_described = true
  end
  return is_described and { cpus = list } or nil
end

local function metadata_of(trace)
  local list = {}
  for _, key in ipairs(names.of(trace.metadata)) do
    local value = trace.metadata[key]
    local field = math.type(value) == "integer" and "integer" or "text"
    list[#list + 1] = { key = key, [field] = field == "text" and tostring(value) or value }
  end
  return list
end

local function opening(trace, left_out)
  local recorded = {}
  for _, name in ipairs(WRITTEN) do
    if trace:has(name) then recorded[#recorded + 1] = name end
  end
  local facts = {
    version = embedded.version, recorded = recorded, left_out = left_out,
    unknown_lead_ins = kernel.unknown_lead_ins(trace), metadata = metadata_of(trace),
  }
  local cpus = cpus_of(trace)
  return {
    { export_facts = facts, sequence_flags = streams.CLEARS_STATE },
    { exported_bound = {}, timestamp = trace.start_ts },
    { system_info = system_of(trace.metadata) },
    cpus and { cpu_info = cpus },
  }
end

-- Among the rows of one time, the order of this list holds.
local function streams_of(trace, findings)
  local list, threads = {}, tasks.threads(trace)
  tasks.add_births(list, trace, threads)
  tasks.add_descriptions(list, trace, threads)
  if trace:has("sched") and not trace:has("sched_switch") then
    states.add(list, trace)
  else
    kernel.add_scheduling(list, trace)
  end
  kernel.add_suspends(list, trace)
  tracks.add(list, trace, threads)
  samples.add(list, trace)
  tasks.add_deaths(list, trace, threads)
  notes.add_losses(list, trace)
  notes.add_findings(list, trace, findings)
  return list
end

local function findings_of(trace, job)
  local findings, failures = report.findings(job.path, trace, job.options)
  for _, failure in ipairs(failures) do
    console.warn(("%s has no findings, since it failed: %s"):format(failure.metric, failure.error))
  end
  return findings
end

function perfetto.check(context)
  if context.terminal then fail.usage("a Perfetto trace is binary; name a file with -o") end
end

function perfetto.wanted() return { "slice_args", "loss", table.unpack(WRITTEN) } end

--- Takes what tracelua.export.sqlite's does.
function perfetto.write(out, trace, job)
  local size = 0
  local function write(bytes, share)
    out:write(bytes)
    size = size + #bytes
    if share then job.progress(share, "writing") end
  end
  local function write_packet(packet)
    packet.trusted_packet_sequence_id = streams.SEQUENCE
    write(protobuf.packet(packet))
  end
  local findings = job.options.findings and findings_of(trace, job) or {}
  local left_out = left_out_of(trace)
  for _, packet in ipairs(opening(trace, left_out)) do
    write_packet(packet)
  end
  protobuf.merge(streams_of(trace, findings), write)
  write_packet { exported_bound = {}, timestamp = trace.end_ts }
  out:write(seal.after(size))
  if has_other_events(trace) then table.insert(left_out, "ftrace_event") end
  if left_out[1] then
    console.warn(("the export has the trace's timeline, but not these tables: %s; -o FILE.db keeps "
      .. "them all"):format(names.join(left_out)))
  end
end

return perfetto
