-- A timeline figure has the axis `x`, `gaps` and `marks` (see tracelua.plot.time), `legend`, the
-- labels that take the most time as a list of { name, dur } that may have `others`, and `lanes`, a
-- list of { name, count, gaps, spans }. A span is { ts, dur, label, busy }: a row, with a
-- `busy` of 1, or if `thinned` a cell, with the share of it that rows cover and the label that
-- covers most.

local columns = require "tracelua.plot.columns"
local core = require "tracelua.core"
local time = require "tracelua.plot.time"

local TOP, LEGEND, ROWS_A_CELL = 24, 9, 4

-- Idle is no work, and across a gap a CPU's last thread only seems to run on.
local function work_of(data, options)
  if data:has("utid") and data:col("utid"):type() == "integer" then
    data = data:where("utid", "~=", 0)
  end
  if options.lane == "cpu" and data:has("lossy") and data:col("lossy"):type() == "boolean" then
    data = data:where("lossy", "~=", true)
  end
  return data
end

local function intervals(rows, options)
  local picked = columns.pick(rows, { ts = "ts", dur = "dur", label = options.label })
  return rows:has("depth") and picked:flatten() or picked
end

-- The time that rows cover in each bucket; and with `labelled`, the labels that cover most.
local function sums_of(pieces, labelled)
  if not labelled then return pieces:group_by("bucket"):agg("dur = sum(dur)"):sort("bucket"), {} end
  local parts = pieces:group_by("bucket", "label"):agg("dur = sum(dur)"):sort("bucket", "-dur")
  local labels = parts:head(1, { by = "bucket" }):col("label")
  return parts:group_by("bucket"):agg("dur = sum(dur)"), labels
end

local function cells_of(rows, axis, cells, labelled)
  local width, spans = time.width(axis, cells), {}
  local pieces = columns.in_floats(rows:bucket(width, { origin = axis.lo }), "dur")
  local sums, labels = sums_of(pieces, labelled)
  for i, ts, dur in sums:each("bucket", "dur") do
    local span = axis.hi - ts >= width and width or math.max(axis.hi - ts, 1)
    spans[i] = { ts = ts, dur = span, label = labels[i], busy = dur <= span and dur / span or 1 }
  end
  return spans
end

local function rows_of(rows, labelled)
  local spans, sorted = {}, rows:sort("ts")
  local labels = labelled and sorted:col("label") or {}
  for i, ts, dur in sorted:each("ts", "dur") do
    spans[i] = { ts = ts, dur = dur, label = labels[i], busy = 1 }
  end
  return spans
end

-- A function from a cell of the column `label` to its text.
local function namer(work, label)
  local firsts, rows = work:head(1, { by = label }), {}
  for i, cell in firsts:each(label) do
    rows[cell == nil and core.null or cell] = i
  end
  return function(cell)
    return columns.describe(work, firsts[rows[cell == nil and core.null or cell]], { label })
  end
end

local function legend_of(totals, name)
  local legend = {}
  totals = totals:group_by("label"):agg("dur = sum(dur)"):sort("-dur")
  legend.others = #totals > LEGEND or nil
  for i, label, dur in totals:head(LEGEND):each("label", "dur") do
    legend[i] = { name = name(label), dur = dur }
  end
  return legend
end

local function lanes_of(data, options, note)
  local top = options.top or options.lane == "cpu" and 0 or TOP
  local lanes, all = columns.split(data, { options.lane }, top, "sum", "dur")
  if #lanes < all then note("The %d busiest of %d lanes are shown.", #lanes, all) end
  return lanes
end

return function(data, options, note, cells)
  data = columns.finite(data, "ts"):where("dur", ">=", 0)
  if #data == 0 then return nil end
  local ts = data:col("ts")
  local x = time.axis(data, ts:min(), (ts + data:col("dur")):max(), options.marks)
  local loss, work = time.loss(data, x, note), work_of(data, options)
  local figure = { x = x, lanes = lanes_of(data, options, note), marks = time.marks(options, note) }
  if type(cells) == "function" then cells = math.max(cells(figure.lanes), 1) end
  figure.gaps, figure.thinned = time.gaps(loss, x, cells), #work > cells * ROWS_A_CELL

  local name, totals = options.label and namer(work, options.label), nil
  for _, lane in ipairs(figure.lanes) do
    local rows = intervals(work:where(lane.filter), options)
    local cpu = options.lane == "cpu" and math.tointeger(lane.first.cpu)
    lane.gaps = cpu and time.gaps(loss:where { cpu = { cpu, core.null } }, x, cells) or figure.gaps
    lane.count = #rows
    lane.spans = figure.thinned and cells_of(rows, x, cells, name) or rows_of(rows, name)
    if name then
      for _, span in ipairs(lane.spans) do
        span.label = name(span.label)
      end
      local sums = columns.in_floats(rows, "dur"):group_by("label"):agg("dur = sum(dur)")
      totals = totals and totals:concat(sums) or sums
    end
  end
  figure.legend = name and legend_of(totals, name) or {}
  return figure
end
