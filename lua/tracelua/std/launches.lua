-- The launches of apps, timed as Macrobenchmark times them, and what each was spent on.

local android = require "tracelua.std.android"
local causes = require "tracelua.std.causes"
local frames = require "tracelua.std.frames"
local loss = require "tracelua.std.loss"
local markers = require "tracelua.std.launches.markers"
local ranking = require "tracelua.std.ranking"
local slices = require "tracelua.std.slices"

local launches = {}

local COLUMNS = {
  "launch", "ts", "dur", "open", "lossy", "package", "kind", "utid", "intent_ts", "start_ts",
}
local UNITS = {
  launch = "id", ts = "ts", dur = "ns", utid = "id", intent_ts = "ts", start_ts = "ts",
}

-- The end of the first DrawFrame after the doFrame that each row finds: the first whose `on` is at
-- or after the row's.
local function drawn_after(rows, ui, render, on)
  return rows:asof(ui:select(on, "utid", "began = ts", "ui_id = id"),
    { by = "utid", on = on, direction = "forward" })
    :where("began < limit"):select("launch", "ts = began", "upid", "ui_id")
    :asof(render:select("ts", "upid", "drawn = ts + dur", "render_id = id", "render_utid = utid"),
      { by = "upid", direction = "forward" })
    :select("launch", "draw_ts = other_ts", "drawn", "ui_id", "render_id", "render_utid")
end

-- Frames and reports after an app's next launch belong to that.
local function with_frames(trace, found)
  local ui, render = frames.slices(trace)
  local apps = found:where("utid ~= nil"):shift("start_ts", { by = "utid", n = -1 })
    :select("launch", "ts", "utid", tracelua.expr("limit = coalesce(start_ts_shift, $1)",
      math.maxinteger))
  local first = drawn_after(apps, ui, render, "ts")
  local reports = apps:asof(trace.slice:where("name glob 'reportFullyDrawn*'"):select("ts", "utid"),
    { by = "utid", direction = "forward" }):where("other_ts < limit")
    :select("launch", "utid", "limit", "stop = other_ts + 1")
  local full = drawn_after(reports, ui:derive("stop", "ts + dur"), render, "stop")

  local function broken(rows) return slices.broken(trace, rows):col("id") end
  first = first:derive("cut",
    tracelua.expr("ui_id in $1 or render_id in $2", broken(ui), broken(render)))
  return found:join(first, { by = "launch", how = "left" })
    :join(full:select("launch", "fully = drawn"), { by = "launch", how = "left" })
    :derive("initial_display", "drawn - start_ts", { unit = "ns" })
    :derive("fully_drawn", "fully - start_ts", { unit = "ns" })
end

-- A gap of all CPUs may have held the frame that was really the first.
local function with_gaps(trace, found)
  local gaps = loss.gaps(trace, "slice"):where("cpu == nil"):merge_overlaps()
  local function across(column)
    return found:select("launch", "ts = start_ts", "dur = " .. column):where("dur > 0")
      :intersect(gaps):col("launch")
  end
  local lossy = tracelua.expr("lossy or cut or launch in $1", across("initial_display"))
  local fully_drawn = tracelua.expr("iif(launch in $1, nil, fully_drawn)", across("fully_drawn"))
  return found:derive("lossy", lossy):derive("fully_drawn", fully_drawn, { unit = "ns" })
end

local function with_jit(trace, found)
  local shown = found:where("initial_display > 0")
  if not trace:has("atrace_dalvik") then shown = shown:head(0) end
  local compiled = trace.slice:where("name glob 'JIT compiling*' and not open")
    :select("ts", "upid", "took = dur")
  local sums = shown:select("launch", "ts = start_ts", "dur = initial_display", "upid")
    :intersect(compiled, { by = "upid", how = "left" }):group_by("launch")
    :agg("jit_count = count(took)", "jit_time = sum(took)")
  return found:join(sums, { by = "launch", how = "left" })
end

--- The launches that start in the trace or window, whole, numbered by `launch`; nil if the
--- recording has none. `ts` and `dur` are the activity manager's `launching:` slice.
--- `initial_display` and `fully_drawn` count from `start_ts`, and the first frame's DrawFrame
--- starts at `draw_ts`, on `render_utid`. The other columns are `package`, `kind`, the `utid` of
--- the app's main thread, `from_intent`, `jit_count`, `jit_time`, and `open` and `lossy`, which
--- mark a launch that was not seen whole.
function launches.of(trace)
  local whole = trace.whole
  local list = markers.launches(whole)
  if #list == 0 then return nil end
  local found = whole.thread:head(0):select("utid")
    :concat(tracelua.table(list, COLUMNS, { units = UNITS }))
  found = with_jit(whole, with_gaps(whole, with_frames(whole, found)))
    :derive("from_intent", "ts + dur - intent_ts", { unit = "ns" })
  found = found:select("ts", "dur", "open", "lossy", "package", "kind", "utid", "start_ts",
    "draw_ts", "render_utid", "initial_display", "fully_drawn", "from_intent",
    "jit_count", "jit_time")
  return ranking.numbered(android.starting_in(trace, found), "launch")
end

-- A launch is cut in three: before its process, until the first DrawFrame, and during that. Where
-- the fork was not recorded, a cold launch's main thread is taken to be born with its first state.
local function stages(trace, found)
  local births = trace.thread:select("utid", "born = start_ts")
  found = found:where("initial_display > 0"):join(births, { by = "utid" })
  if trace:has("thread_state") then
    local first = trace.thread_state:where("utid in $1", found:col("utid")):group_by("utid")
      :agg("seen = min(ts)")
    found = found:join(first, { by = "utid", how = "left" })
      :derive("born", "coalesce(born, iif(kind == 'cold', seen, nil))")
  end
  found = found:derive("born", "least(greatest(coalesce(born, start_ts), start_ts), draw_ts)")
  local function stage(from, to, flag)
    return found:select("launch", "utid", "ts = " .. from, ("dur = %s - %s"):format(to, from), flag)
  end
  return stage("start_ts", "born", "unborn = true")
    :concat(stage("born", "draw_ts", "unborn = false"))
    :concat(stage("draw_ts", "start_ts + initial_display", "render_utid"))
end

--- What `causes.of` gives for the `initial_display` of each of those launches, by `launch`.
function launches.causes(trace, found)
  return causes.of(trace, stages(trace.whole, found), "launch")
end

return launches
