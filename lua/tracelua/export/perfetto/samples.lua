-- Samples and their stacks, as Perfetto's own profiler writes them: a sequence for each event.

local ranking = require "tracelua.std.ranking"
local streams = require "tracelua.export.perfetto.streams"

local samples = {}

-- The frames of the samples' stacks, each stack from its root. The samples get a `stack`, even
-- those that recorded only their instruction.
local function with_stacks(trace, rows)
  local places = { "symbol = coalesce(symbol, '')", "dso = coalesce(dso, '')",
    "offset = coalesce(offset, 0)" }
  rows = rows:derive("stack", "coalesce(2 * stack_id + 1, 2 * code_id + 2)")
  local leaves = rows:where("stack_id == nil and stack ~= nil"):head(1, { by = "stack" })
    :select("stack", "depth = 0", table.unpack(places))
  local frames = trace.call_frame
    :join(rows:distinct("stack_id"), { by = "stack_id", how = "semi" })
    :select("stack = 2 * stack_id + 1", "depth", table.unpack(places))
  return rows, frames:concat(leaves):sort("stack", "-depth")
end

local function add_interned(list, frames, sequence)
  local function interned(keys, id, entries_of)
    local rows = ranking.numbered(frames:distinct(keys), id)
    streams.definitions(list, rows, function(columns)
      return { trusted_packet_sequence_id = sequence, interned_data = entries_of(columns) }
    end)
    frames = frames:join(rows, { by = keys })
  end
  interned({ "symbol" }, "name_id", function(columns)
    return { function_names = { { iid = columns.name_id, str = columns.symbol } } }
  end)
  -- Readers put a slash before each part of a path.
  frames = frames:derive("path", "gsub(dso, '^/', '')")
  interned({ "path" }, "mapping_id", function(columns)
    return {
      mapping_paths = { { iid = columns.mapping_id, str = columns.path } },
      mappings = { { iid = columns.mapping_id, path_string_ids = { columns.mapping_id } } },
    }
  end)
  frames = frames:derive("name_id", "iif(symbol == '', 0, name_id)") -- which stands for no name
  interned({ "name_id", "mapping_id", "offset" }, "frame_id", function(columns)
    local frame = {
      iid = columns.frame_id, function_name_id = columns.name_id, mapping_id = columns.mapping_id,
      rel_pc = columns.offset,
    }
    return { frames = { frame } }
  end)
  interned({ "stack" }, "number", function(columns)
    local ids = { _key = columns.stack, _owner = frames:col("stack") }
    ids._item = frames:col("frame_id")
    return { callstacks = { { iid = columns.stack, frame_ids = ids } } }
  end)
end

local function add_event(list, trace, event, sequence)
  local rows, frames = with_stacks(trace, trace.sample:where { event = event }:sort("ts"))
  streams.definitions(list, rows:head(1), function(columns)
    return {
      trusted_packet_sequence_id = sequence, sequence_flags = streams.CLEARS_STATE,
      trace_packet_defaults = { perf_sample_defaults = { timebase = { name = columns.event } } },
    }
  end)
  if #frames > 0 then add_interned(list, frames, sequence) end
  -- Viewers take a sample's period from how far its CPU's count has come since the last.
  rows = rows:derive("counted_on", "coalesce(cpu, 0)"):cumsum("period", { by = "counted_on" })
    :derive("process", "coalesce(pid, tid)") -- which viewers need
    :derive("is_guessed", "iif(pid == nil, true, nil)")
  streams.packets(list, rows, function(columns)
    return {
      trusted_packet_sequence_id = sequence,
      perf_sample = {
        cpu = columns.cpu, pid = columns.process, tid = columns.tid, callstack_iid = columns.stack,
        timebase_count = columns.period_cumsum, exported_period = columns.period,
        exported_pid_is_guessed = columns.is_guessed,
      },
    }
  end)
end

function samples.add(list, trace)
  for i, event in trace.sample:distinct("event"):each("event") do
    add_event(list, trace, event, streams.SEQUENCE + i)
  end
end

return samples
