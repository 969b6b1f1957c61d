-- What traceLua has to say about a trace: its losses and the findings. Each is a track of slices,
-- and the losses are also written as rows for traceLua itself.

local core = require "tracelua.core"
local ranking = require "tracelua.std.ranking"
local streams = require "tracelua.export.perfetto.streams"
local tracks = require "tracelua.export.perfetto.tracks"
local tracelua = require "tracelua"

local notes = {}

local LOSS_UUIDS, FINDING_UUIDS = 5 << 32, 6 << 32

-- Slices that overlap go on several tracks of one name, which viewers show as one.
local function with_lanes(rows, first_uuid)
  local ends = {}
  return rows:sort("ts"):derive("uuid", function(row)
    local lane = 1
    while ends[lane] and ends[lane] >= row.ts do
      lane = lane + 1
    end
    ends[lane] = row.ts + row.dur
    return first_uuid + lane
  end)
end

-- `track` has the track's `name`, its `uuids`, and the `kind` of its slices if they are to load.
local function add_track(list, rows, track, annotations_of)
  rows = with_lanes(rows, track.uuids)
  streams.definitions(list, rows:distinct("uuid"), function(columns)
    local exported = { type = track.kind, name = track.name }
    return { track_descriptor = { uuid = columns.uuid, name = track.name, exported = exported } }
  end)
  streams.packets(list, rows, function(columns)
    local annotations = annotations_of(columns)
    for _, annotation in ipairs(annotations) do
      annotation._type = "DebugAnnotation"
    end
    return {
      track_event = {
        type = tracks.BEGIN, track_uuid = columns.uuid, name = columns.name,
        debug_annotations = annotations,
      },
      exported_slice = track.kind and { kind = track.kind },
    }
  end)
  streams.packets(list, rows:select("ts = ts + dur", "uuid"):sort("ts"), function(columns)
    return { track_event = { type = tracks.END, track_uuid = columns.uuid } }
  end)
end

-- What has no time of its own spans the whole.
local function placed(trace, rows)
  return rows:derive("dur", core.expr("iif(ts == nil, $1, coalesce(dur, 0))", trace.dur))
    :derive("ts", core.expr("coalesce(ts, $1)", trace.start_ts))
end

-- A row that overlaps a loss and is not lossy shows that the loss flags only some rows.
local function with_flagging(trace)
  local losses = ranking.numbered(trace.loss, "number")
  local gaps = losses:where("dur > 0"):select("number", "ts", "dur", "gap_cpu = cpu", "affects")
  local runs = trace.sched:where("dur > 0 and not lossy"):select("ts", "dur", "cpu")
  local slices = trace.slice:where("dur > 0 and not lossy"):select("ts", "dur")
  local lenient = gaps:where("affects == nil or affects == 'ftrace_event'"):intersect(runs)
    :where("gap_cpu == nil or gap_cpu == cpu"):select("number")
    :concat(gaps:where("affects in ('slice', 'track')"):intersect(slices):select("number"))
  return losses:derive("flags_no_rows", core.expr("number in $1", lenient:col("number")))
end

function notes.add_losses(list, trace)
  if #trace.loss == 0 then return end
  streams.definitions(list, with_flagging(trace), function(columns)
    local loss = {
      ts = columns.ts, dur = columns.dur, cpu = columns.cpu, layer = columns.layer,
      reason = columns.reason, events = columns.events, affects = columns.affects,
      flags_no_rows = columns.flags_no_rows,
    }
    return { export_facts = { loss = loss } }
  end)
  local rows = trace.loss:derive("name", function(loss)
    local where = loss.cpu and " on CPU " .. loss.cpu or ""
    return "Data lost" .. where .. (loss.ts and "" or " at an unknown time")
  end):derive("table", "coalesce(affects, 'all')")
  add_track(list, placed(trace, rows), { name = "Data lost", uuids = LOSS_UUIDS },
    function(columns)
      return {
        { name = "reason", string_value = columns.reason },
        { name = "affects", string_value = columns.table },
      }
    end)
end

--- `findings` are as tracelua.run.findings gives them.
function notes.add_findings(list, trace, findings)
  if not findings[1] then return end
  local rows = tracelua.table(findings, { "metric", "text", "weight", "ts", "dur", "tid" })
  rows = placed(trace, rows):derive("name", "metric .. ': ' .. text")
    :clip(trace.start_ts, trace.end_ts + 1)
    :derive("dur", core.expr("least(dur, $1 - ts)", trace.end_ts))
  local track = { name = "Findings", uuids = FINDING_UUIDS, kind = "finding" }
  add_track(list, rows:derive("has_thread", "tid ~= nil"), track, function(columns)
    return {
      { name = "weight", double_value = columns.weight },
      { _when = columns.has_thread, name = "tid", int_value = columns.tid },
    }
  end)
end

return notes
