-- Which rows of a trace the timeline shows. They come in layers, each with:
--   name    what the page's script knows it by
--   rows    a table with ts, and with dur or value
--   by      the columns that tell its lanes apart
--   label   the column that says what a row is, if its lane does not
--   value   the column of its readings, if it has readings
--   owner   the column that names a lane's thread or track
--   share   its part of the rows that are kept away from the findings

local core = require "tracelua.core"

local layers = {}

-- A build or a server may have far more threads and tracks than a page has room for.
local MOST_OWNERS = 5000

-- The rows of the owners with the most rows, and of those in `kept`.
local function of_busiest(rows, owner, kept)
  local counts = rows:group_by(owner):agg("rows = count()")
  if #counts <= MOST_OWNERS then return rows, 0 end
  local chosen = counts:top(MOST_OWNERS, "-rows"):select(owner):concat(kept)
  return rows:join(chosen, { by = owner, how = "semi" }), #counts - MOST_OWNERS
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
    local owner = owners[layer.owner]
    if owner and owner.count > MOST_OWNERS then
      local left_out
      layer.rows, left_out = of_busiest(layer.rows, layer.owner, owner.kept)
      is_cut = is_cut or left_out > 0
    end
  end
  return list, is_cut
end

return layers
