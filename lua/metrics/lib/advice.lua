-- What to change in a recording that lost data, by its format and the layer that lost it.

local advice = {}

local function perfetto_kernel(trace)
  local size, period = trace.metadata.ftrace_buffer_size_kb, trace.metadata.ftrace_drain_period_ms
  return {
    size and ("Raise ftrace_config's buffer_size_kb from %d to %d or more."):format(size, size * 4)
      or "Set a larger buffer_size_kb in ftrace_config, such as 16384 (it is for each CPU).",
    period and period > 10
        and ("Lower drain_period_ms from %d to %d, so that the kernel's buffers are read sooner.")
          :format(period, math.max(period // 4, 10))
      or not period and "Set a short drain_period_ms in ftrace_config, such as 100." or nil,
  }
end

local function perfetto_buffer(trace)
  local size = trace.metadata.buffer_size_kb
  return {
    ("Raise the trace buffer's size_kb%s, record for less time, or stream it with "
      .. "write_into_file: true."):format(size and (" from %d"):format(size) or ""),
  }
end

local function perf()
  return { "Give perf record a larger buffer (-m 16M), or sample less often (-F)." }
end

local function ftrace()
  return { "Give the kernel a larger buffer: buffer_size_kb in tracefs, or trace-cmd record -b." }
end

--- What a row of `loss` calls for advice on: its layer, "switches" or "samples".
function advice.cause(trace, layer, affects)
  if affects == "sched" or affects == "thread_state" then return "switches" end
  if affects == "sample" and trace.format == "perfetto" and layer ~= "import" then
    return "samples"
  end
  return layer
end

--- Sentences for the causes of loss, which are the keys of a set.
function advice.of(trace, layers)
  local list = {}
  local function add(lines) table.move(lines, 1, #lines, #list + 1, list) end
  if trace.format == "perfetto" then
    if layers.kernel then add(perfetto_kernel(trace)) end
    if layers.buffer then add(perfetto_buffer(trace)) end
  elseif layers.kernel or layers.buffer then
    add(#trace.perf_records > 0 and perf() or ftrace())
  end
  if layers.kernel then add { "Or record fewer kinds of event." } end
  if layers.switches then
    add { "Record the switches of every task: no pid filter, no trace-cmd record -P or -F, and "
      .. "perf record only with -a." }
  end
  if layers.samples then
    add { "Raise ring_buffer_pages in perf_event_config, or sample less often." }
  end
  if layers.import then
    add { "Some of the input could not be used. A larger buffer will not help: the reason of each "
      .. "gap says what was wrong with it." }
  end
  if layers.file then
    add { "The file is damaged. Copy it again, in binary mode, once the recorder has finished." }
  end
  return list[1] and list or { "Nothing was lost, so nothing needs to change." }
end

return advice
