-- The data of a report's timeline, as JSON for the scripts in render/html/timeline.
--
-- Times count from the start of the recording, so that a double holds them exactly. A table is
-- written as { columns, cells }, with its cells in one list, row after row. The whole has:
--   from, to    the bounds of what the report covers
--   offset      what to add to a time to show it, which is not 0 under --absolute
--   exact       the stretches in which no row is merged, as a list of { from, to }
--   is_cut      whether the quietest threads or tracks are left out
--   findings    a list of { text, ts, dur, utid }
--   cpus, threads, tracks, gaps, suspends   tables
--   layers      by name: { width, lanes, labels, rows }. `width` is as for tracelua.thin. A row
--               has its lane's and its label's numbers, and the `step` from the last row's ts

local core = require "tracelua.core"
local encode = require "tracelua.encode"
local json = require "tracelua.render.json"
local layers = require "tracelua.timeline.layers"
local parallel = require "tracelua.run.parallel"
local ranking = require "tracelua.std.ranking"
local stretches = require "tracelua.timeline.stretches"
local thin = require "tracelua.thin"
local unicode = require "tracelua.unicode"

local timeline = {}

--- Up to `whole` rows are all kept. Of more, about `exact` are kept around the findings, and
--- `coarse` stand for the rest. All three are halved until the text is within `bytes`.
timeline.BUDGET = { whole = 500000, exact = 160000, coarse = 160000, bytes = 15 * 1000 * 1000 }

local LONGEST_NAME, MOST_GAPS = 200, 5000

local function shown(name)
  local text = unicode.clean(name)
  if #text <= LONGEST_NAME then return text end
  return text:sub(1, utf8.offset(text, 0, LONGEST_NAME) - 1) .. "…"
end

local function with_shown_names(rows)
  for _, name in ipairs(rows:columns()) do
    if rows:col(name):type() == "string" then
      rows = rows:derive(name, function(row) return row[name] and shown(row[name]) end)
    end
  end
  return rows
end

local function write_table(out, name, rows)
  local columns, pieces = rows:columns(), {}
  for i = 1, #columns do
    pieces[i] = ","
  end
  pieces[#pieces + 1] = ""
  out:write(('"%s":{"columns":%s,"cells":['):format(name, json.encode(columns)))
  for first = 1, #rows, encode.BLOCK do
    local text = encode.json_rows(rows, first, pieces)
    out:write(first == 1 and text:sub(2) or text)
  end
  out:write("]},")
end

-- The rows with a column `name` that numbers their keys from 0, and a table of those keys.
local function numbered(rows, keys, name)
  local distinct = rows:distinct(keys)
  local numbers = ranking.numbered(distinct, name):derive(name, name .. " - 1")
  return rows:join(numbers, { by = keys, how = "left" }), with_shown_names(distinct)
end

local function write_layer(out, layer, origin, exact, most)
  local how = { by = layer.by, value = layer.value, exact = exact, most = most }
  local rows, width = thin.rows(layers.rows(layer), how)
  local needed = { "ts", "dur", "count", "busy", table.unpack(layer.by) }
  local written = { "lane", "step", "dur", "count" }
  local function keep(column)
    needed[#needed + 1] = column
    written[#written + 1] = column:match("^%S+")
  end
  if layer.value then
    keep("value")
    keep("low = iif(count > 1, low, 0)")
    keep("high = iif(count > 1, high, 0)")
  else
    keep("rest = dur - busy")
    keep(rows:has("open") and "open = iif(open, 1, 0)" or "open = 0")
    keep("label = " .. layer.label)
  end

  local lanes, labels
  rows, lanes = numbered(rows:select(needed), layer.by, "lane")
  out:write(('"%s":{'):format(layer.name))
  write_table(out, "lanes", lanes)
  if layer.label then
    rows, labels = numbered(rows, { "label" }, "number")
    written[#written] = "label = number"
    write_table(out, "labels", labels)
  end
  rows = rows:sort("ts"):delta("ts", { by = {} })
  rows = rows:derive("step", core.expr("coalesce(ts_delta, ts - $1)", origin))
  write_table(out, "rows", rows:select(written))
  out:write(('"width":%d}'):format(width))
end

local function write_context(out, trace, origin)
  local function write_times(name, rows, ...)
    write_table(out, name, with_shown_names(rows:select(core.expr("ts = ts - $1", origin), ...)))
  end
  write_table(out, "cpus", trace.cpu:select("cpu"))
  write_times("suspends", trace.suspend, "dur")
  local gaps = trace.loss:where("ts", "~=", core.null)
  gaps = thin.rows(gaps:sort("ts"), { by = { "cpu", "affects" }, most = MOST_GAPS })
  write_times("gaps", gaps, "dur", "cpu", "affects", "reason", "count")
  out:write(('"unplaced":%d,'):format(#trace.loss:where { ts = core.null }))
end

-- Only the threads and tracks that some layer or finding refers to would be fewer, but finding
-- them takes a pass. So that is done only where there are too many.
local function write_names(out, trace, list, is_cut)
  local threads, tracks = trace.thread, trace.track
  if is_cut then
    local utids, ids = threads:select("utid"):head(0), tracks:select("id"):head(0)
    for _, layer in ipairs(list) do
      local owners = layer.owner and (layer.owners or layer.rows:distinct(layer.owner))
      if layer.owner == "utid" then utids = utids:concat(owners) end
      if layer.owner == "track_id" then ids = ids:concat(owners:select("id = track_id")) end
    end
    tracks = tracks:join(ids, { by = "id", how = "semi" })
    threads = threads:join(utids:concat(tracks:select("utid")), { by = "utid", how = "semi" })
  end
  threads = threads:select("utid", "tid", "name", "upid", "pid", "process_name")
  tracks = tracks:select("id", "name", "type", "unit", "utid", "upid", "cpu", "pid", "process_name")
  write_table(out, "threads", with_shown_names(threads))
  write_table(out, "tracks", with_shown_names(tracks))
end

local function write_places(out, findings, exact, origin)
  local places, relative = {}, {}
  for i, finding in ipairs(findings) do
    places[i] = {
      text = unicode.clean(finding.text), ts = finding.ts and finding.ts - origin,
      dur = finding.dur, utid = finding.utid,
    }
  end
  for i, stretch in ipairs(exact) do
    relative[i] = { from = stretch.from - origin, to = stretch.to - origin }
  end
  out:write(('"findings":%s,"exact":%s,'):format(json.encode(places), json.encode(relative)))
end

-- The exact stretches, and a function from a layer to the rows that it may keep outside them.
local function allot(trace, list, findings, budget)
  local total, shares, largest = 0, 0, list[1]
  for _, layer in ipairs(list) do
    total, shares = total + layer.size, shares + layer.share
    if layer.size > largest.size then largest = layer end
  end
  if total <= budget.whole then return {}, function() return total end end
  -- The largest layer tells how dense the trace is at each time.
  local in_largest = budget.exact * largest.size // total
  local exact = stretches.around(trace, findings, layers.rows(largest):col("ts"), in_largest)
  return exact, function(layer) return budget.coarse * layer.share // shares end
end

-- The texts that the parts write, in one list. A part is { rows, write }, and on a large trace they
-- are written side by side, those with the most rows first.
local function texts_of(parts, trace, cores)
  local function written(part)
    local texts, out = {}, {}
    function out.write(_, text) -- no text may end the script element that holds it
      texts[#texts + 1] = text:find("<", 1, true) and text:gsub("<", "\\u003c") or text
    end
    part.write(out)
    return texts
  end
  local ordered = table.move(parts, 1, #parts, 1, {})
  table.sort(ordered, function(a, b) return a.rows > b.rows end)
  local done, all = parallel.map(ordered, trace, cores, "layers", written), {}
  for _, part in ipairs(parts) do
    local texts = done[part] and done[part].value or written(part)
    table.move(texts, 1, #texts, #all + 1, all)
  end
  return all
end

local function all_texts(trace, list, is_cut, findings, budget, cores)
  local origin = trace.whole.start_ts
  local exact, most_for = allot(trace, list, findings, budget)
  local function write_opening(out)
    out:write(('{"from":%d,"to":%d,"offset":%d,"is_cut":%s,')
      :format(trace.start_ts - origin, trace.end_ts - origin, origin - trace.origin, is_cut))
    write_places(out, findings, exact, origin)
    write_context(out, trace, origin)
    write_names(out, trace, list, is_cut)
    out:write('"layers":{')
  end
  -- A name takes about as long to write as a hundred rows take to thin.
  local parts = { { rows = 100 * (#trace.thread + #trace.track), write = write_opening } }
  for i, layer in ipairs(list) do
    local function write(out)
      write_layer(out, layer, origin, exact, most_for(layer))
      out:write(i < #list and "," or "}}")
    end
    parts[i + 1] = { rows = layer.size, write = write }
  end
  return texts_of(parts, trace, cores)
end

--- The JSON for a trace or a window, and its findings in order of weight, as a list of texts,
--- since one of many megabytes is slow to make. Nil if it has nothing to show. `budget` is by
--- default timeline.BUDGET, and `cores` all.
function timeline.json(trace, findings, budget, cores)
  budget = budget or timeline.BUDGET
  local utids = {}
  for _, finding in ipairs(findings) do
    utids[#utids + 1] = finding.utid
  end
  local list, is_cut = layers.of(trace, utids)
  if not list[1] then return nil end
  while true do
    local texts, size = all_texts(trace, list, is_cut, findings, budget, cores), 0
    for _, text in ipairs(texts) do size = size + #text end
    if size <= budget.bytes or budget.coarse == 0 then return texts end
    budget = {
      whole = budget.whole // 2, exact = budget.exact // 2, coarse = budget.coarse // 2,
      bytes = budget.bytes,
    }
  end
end

return timeline
