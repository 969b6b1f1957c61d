-- Which rows of a trace the timeline shows. They come in layers, each with:
--   name    what the page's script knows it by
--   rows    a table with ts, and with dur or value, of which layers.rows gives those to show
--   size    how many those are
--   by      the columns that tell its lanes apart
--   label   the column that says what a row is, if its lane does not
--   value   the column of its readings, if it has readings
--   owner   the column that names a lane's thread or track
--   owners  a table of that column's values, if they have been counted
--   share   its part of the rows that are kept away from the findings

local core = require "tracelua.core"

local layers = {}

-- A build or a server may have far more threads and tracks than a page has room for.
local MOST_OWNERS = 5000

-- Keeps the rows of the owners with the most rows, and of those in `kept`. Tells whether any went.
local function keep_busiest(layer, kept)
  local owner = layer.owner
  local counts = layer.rows:group_by(owner):agg("rows = count()")
  layer.owners = counts:select(owner)
  if #counts <= MOST_OWNERS then return false end
  local chosen = counts:top(MOST_OWNERS, "-rows"):select(owner):concat(kept)
  layer.condition = core.expr(owner .. " in $1", chosen:col(owner))
  counts = counts:where(layer.condition)
  layer.size, layer.owners = counts:col("rows"):sum(), counts:select(owner)
  return true
end

-- A row across a gap may be a phantom, so it is not merged with sound ones.
local function lane_keys(trace, ...)
  local keys = { ... }
  if #trace:losses() > 0 then keys[#keys + 1] = "lossy" end
  return keys
end

local function all_layers(trace)
  local list = {}
  local function add(name, layer)
    if #trace[name] == 0 then return end
    layer.name, layer.rows = name, trace[name]
    list[#list + 1] = layer
  end
  add("sched", { by = lane_keys(trace, "cpu"), label = "utid", share = 2 })
  add("thread_state", { by = lane_keys(trace, "utid", "state"), label = "blocked_function",
    owner = "utid", share = 3 })
  add("slice", { by = lane_keys(trace, "track_id", "depth"), label = "name", owner = "track_id",
    share = 3 })
  add("sample", { by = { "utid" }, label = "location", owner = "utid", share = 2 })
  add("counter", { by = { "track_id" }, value = "value", owner = "track_id", share = 2 })
  return list
end

--- The rows to show. They are picked only now, which may be in another process.
function layers.rows(layer)
  if layer.condition then layer.rows, layer.condition = layer.rows:where(layer.condition), nil end
  return layer.rows
end

--- The layers that have rows, and whether some threads or tracks had to be left out. The threads
--- in the list `utids` never are.
function layers.of(trace, utids)
  local threads = trace.thread:where { utid = utids }
  local owners = {
    utid = { count = #trace.thread, kept = threads:select("utid") },
    track_id = {
      count = #trace.track,
      kept = trace.track:join(threads, { by = "utid", how = "semi" }):select("track_id = id"),
    },
  }
  local list, is_cut = all_layers(trace), false
  for _, layer in ipairs(list) do
    if layer.name == "sched" then layer.rows = layer.rows:where("utid", "~=", 0) end
    if layer.name == "sample" then layer.rows = layer.rows:where("utid", "~=", core.null) end
    layer.size = #layer.rows
    local owner = owners[layer.owner]
    if owner and owner.count > MOST_OWNERS then
      is_cut = keep_busiest(layer, owner.kept) or is_cut
    end
  end
  return list, is_cut
end

return layers
