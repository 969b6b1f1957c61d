-- What to change in a recording that lost data, by its format and the layer that lost it. This is
-- loss.advice.

local advice = {}

local function add_perfetto_kernel(list, metadata)
  local size, period = metadata.ftrace_buffer_size_kb, metadata.ftrace_drain_period_ms
  if size then
    table.insert(list,
      ("Raise ftrace_config's buffer_size_kb from %d to %d or more."):format(size, size * 4))
  else
    table.insert(list,
      "Set a larger buffer_size_kb in ftrace_config, such as 16384 (it is for each CPU).")
  end
  if not period then
    table.insert(list, "Set a short drain_period_ms in ftrace_config, such as 100.")
  elseif period > 10 then
    local text =
      "Lower drain_period_ms from %d to %d, so that the kernel's buffers are read sooner."
    table.insert(list, text:format(period, math.max(period // 4, 10)))
  end
end

local function add_perfetto_buffer(list, metadata)
  local from = metadata.buffer_size_kb and (" from %d"):format(metadata.buffer_size_kb)
  table.insert(list, ("Raise the trace buffer's size_kb%s, record for less time, or stream it with "
    .. "write_into_file: true."):format(from or ""))
end

local function add_larger_buffer(list, trace)
  if #trace.perf_records > 0 then
    table.insert(list, "Give perf record a larger buffer (-m 16M), or sample less often (-F).")
  else
    table.insert(list,
      "Give the kernel a larger buffer: buffer_size_kb in tracefs, or trace-cmd record -b.")
  end
end

-- The advice that is the same for every format.
local GENERAL = {
  { "kernel", "Or record fewer kinds of event." },
  {
    "switches", "Record the switches of every task: no pid filter, no trace-cmd record -P or -F, "
      .. "and perf record only with -a.",
  },
  { "samples", "Raise ring_buffer_pages in perf_event_config, or sample less often." },
  {
    "import", "Some of the input could not be used. A larger buffer will not help: the reason of "
      .. "each gap says what was wrong with it.",
  },
  { "file", "The file is damaged. Copy it again, in binary mode, once the recorder has finished." },
}

-- What a row of `loss` calls for advice on: its layer, "switches" or "samples".
local function cause_of(trace, layer, affects)
  if affects == "sched" or affects == "thread_state" then return "switches" end
  if affects == "sample" and trace.format == "perfetto" and layer ~= "import" then
    return "samples"
  end
  return layer
end

--- Sentences for a whole trace, of which the kernel lost `lost` events, if that is known.
function advice.of(trace, lost)
  local causes, list = { kernel = (lost or 0) > 0 }, {}
  for _, layer, affects in trace.loss:distinct("layer", "affects"):each("layer", "affects") do
    causes[cause_of(trace, layer, affects)] = true
  end
  if trace.format == "perfetto" then
    if causes.kernel then add_perfetto_kernel(list, trace.metadata) end
    if causes.buffer then add_perfetto_buffer(list, trace.metadata) end
  elseif causes.kernel or causes.buffer then
    add_larger_buffer(list, trace)
  end
  for _, general in ipairs(GENERAL) do
    if causes[general[1]] then table.insert(list, general[2]) end
  end
  if #list == 0 then return { "Nothing was lost, so nothing needs to change." } end
  return list
end

return advice
