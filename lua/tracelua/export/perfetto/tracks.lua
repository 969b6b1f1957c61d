-- Slices and counters, as track events. A CPU's frequency and idle state become kernel events, as
-- only those are drawn beside its runs.

local args = require "tracelua.args"
local core = require "tracelua.core"
local ranking = require "tracelua.std.ranking"
local streams = require "tracelua.export.perfetto.streams"
local tasks = require "tracelua.export.perfetto.tasks"

local tracks = {}

tracks.BEGIN, tracks.END, tracks.COUNTER = 1, 2, 4

local UUID = "track_id + (1 << 32)"
local GROUP_UUIDS = 4 << 32

local KERNEL_EVENTS = { "cpu_frequency", "cpu_idle" }

-- What a viewer calls a track, whose own name may be nil or may need its CPU.
local function title_of(track)
  local title = track.name or track.type
  if track.cpu and not title:find("%f[%d]" .. track.cpu .. "%f[%D]") then
    return ("%s, CPU %d"):format(title, track.cpu)
  end
  if not track.utid or (track.pid or 0) > 0 then return title end
  local thread = ("%s %d"):format(track.thread_name or "Thread", track.tid)
  return track.name and thread .. ": " .. track.name or thread
end

-- A thread's own slices lie on the track that stands for the thread, where viewers put them under
-- its states.
local function own_tracks(trace, threads)
  return trace.track:where("type == $1 and name == nil and pid > 0", tasks.OWN_TRACK)
    :join(threads, { by = "utid", how = "semi" }):head(1, { by = "utid" }):col("id")
end

-- A track without a thread or a process is grouped with those of its type.
local function add_descriptors(list, trace, used)
  local rows = trace.track:join(used, { by = { id = "track_id" } }):derive("track_id", "id")
  if #rows == 0 then return end
  local groups = ranking.numbered(rows:where("not (pid > 0)"):distinct("type"), "group")
    :derive("group", core.expr("group + $1", GROUP_UUIDS))
  streams.definitions(list, groups, function(columns)
    return { track_descriptor = { uuid = columns.group, name = columns.type } }
  end)
  local parent = ("case(not (pid > 0), group, utid ~= nil, %s, %s)")
    :format(tasks.THREAD_UUID, tasks.PROCESS_UUID)
  rows = rows:join(groups, { by = "type", how = "left" }):derive("parent", parent)
    :derive("uuid", UUID):derive("title", title_of)
  streams.definitions(list, rows, function(columns)
    return {
      track_descriptor = {
        uuid = columns.uuid, parent_uuid = columns.parent, name = columns.title,
        description = columns.description,
        counter = { _when = columns.is_counter, unit_name = columns.unit },
        exported = {
          type = columns.type, name = columns.name, unit = columns.unit, tid = columns.tid,
          pid = columns.pid, cpu = columns.cpu,
        },
      },
    }
  end)
end

local function annotations_of(slices)
  local entries = args.of(slices, "order")
  local columns = streams.columns(entries)
  return {
    _key = slices:col("order"), _owner = columns.order,
    _item = {
      _type = "DebugAnnotation", int_value = columns.integer, double_value = columns.real,
      string_value = columns.text,
      -- Readers put that before the name of every annotation.
      name = entries:select("name = gsub(key, '^debug%.', '')"):col("name"),
    },
  }
end

-- An end follows the begins of its time that are inside its slice, and precedes the others.
local function ends_of(trace, slices)
  local instants = slices:where("dur == 0 and depth > 0"):select("id", "at = ts", "last = order")
  local enclosing = instants:ancestors():select("id", "origin_id", "finish = ts + dur")
    :join(instants, { by = { origin_id = "id", finish = "at" } })
    :group_by("id"):agg("last = max(last)")
  return slices:where("not (open and ts + dur >= $1)", trace.end_ts)
    :join(enclosing, { by = "id", how = "left" })
    :select("ts = ts + dur", "order = coalesce(last, order)", "uuid", "slice = order")
    :sort("ts", "order")
end

-- An arrow leaves at its slice's begin. It must arrive later in the file, so one into a slice that
-- began earlier, as a binder reply's does, arrives at that slice's end.
local function flows_of(trace, slices)
  if #trace.flow == 0 then return nil end
  return ranking.numbered(trace.flow, "flow_id")
    :join(slices:select("slice_out = id", "from = order"), { by = "slice_out" })
    :join(slices:select("slice_in = id", "to = order"), { by = "slice_in" })
end

-- The ids of the flows whose column `owner` is a row's `key`.
local function flow_ids(flows, owner, key)
  flows = flows:sort(owner)
  return { _key = key, _owner = flows:col(owner), _item = flows:col("flow_id") }
end

local function add_slices(list, trace, own)
  local uuid = ("iif(track_id in $1, %s, %s)"):format(tasks.THREAD_UUID, UUID)
  local slices = ranking.numbered(trace.slice:sort("ts"), "order")
    :derive("uuid", core.expr(uuid, own))
    :derive("other_kind", "iif(kind == 'marker', nil, kind)")
    :derive("has_more", "other_kind ~= nil or open or lossy")
  local flows = flows_of(trace, slices)
  streams.packets(list, slices, function(columns)
    return {
      track_event = {
        type = tracks.BEGIN, track_uuid = columns.uuid, name = columns.name,
        categories = { columns.category }, debug_annotations = annotations_of(slices),
        flow_ids = flows and flow_ids(flows, "from", columns.order),
        terminating_flow_ids = flows and flow_ids(flows:where("to > from"), "to", columns.order),
      },
      exported_slice = {
        _when = columns.has_more, kind = columns.other_kind,
        open = slices:select("flag = iif(open, true, nil)"):col("flag"),
        lossy = slices:select("flag = iif(lossy, true, nil)"):col("flag"),
      },
    }
  end)
  local ends = ends_of(trace, slices)
  if flows then ends = ranking.numbered(ends, "position") end
  streams.packets(list, ends, function(columns)
    local event = { type = tracks.END, track_uuid = columns.uuid }
    if flows then
      local late = flows:where("to <= from"):join(ends, { by = { to = "slice" } })
      event.terminating_flow_ids = flow_ids(late, "position", columns.position)
    end
    return { track_event = event }
  end)
end

-- Adds the readings that are kernel events, and gives the others.
local function add_cpu_counters(list, trace)
  local plain = trace.track:where("description == nil and cpu ~= nil"):derive("track_id", "id")
  local readings = trace.counter:sort("ts")
  for _, event in ipairs(KERNEL_EVENTS) do
    local ids = plain:where { type = event }:col("id")
    local rows = readings:where("track_id in $1", ids):select("ts", "cpu", "state = round(value)")
    streams.events(list, rows, function(columns)
      return { [event] = { state = columns.state, cpu_id = columns.cpu } }
    end)
  end
  return readings:where("track_id not in $1", plain:where { type = KERNEL_EVENTS }:col("id"))
end

--- Adds the streams of a trace's tracks. `threads` is from tasks.threads.
function tracks.add(list, trace, threads)
  local readings = add_cpu_counters(list, trace):select("ts", "value", "track_id")
  local own = own_tracks(trace, threads)
  local of_slices = trace.slice:distinct("track_id"):where("track_id not in $1", own)
  add_descriptors(list, trace, of_slices:derive("is_counter", false)
    :concat(readings:distinct("track_id"):derive("is_counter", true)))
  if #trace.slice > 0 then add_slices(list, trace, own) end
  streams.packets(list, readings:derive("uuid", UUID), function(columns)
    return {
      track_event = {
        type = tracks.COUNTER, track_uuid = columns.uuid, double_counter_value = columns.value,
      },
    }
  end)
end

return tracks
