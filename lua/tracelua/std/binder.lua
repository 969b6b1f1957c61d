-- Binder calls: those that loss leaves whole, and who is at each end.

local loss = require "tracelua.std.loss"
local ranking = require "tracelua.std.ranking"

local binder = {}

--- The rows of `trace.binder` that no loss of data can have broken. It warns of the others.
-- Ids tie a call to its server and the reply to its client, so an answered call is spared by any
-- gap but one of all CPUs.
function binder.intact(trace, calls)
  local gaps = loss.gaps(trace, "binder")
  if #gaps == 0 then return calls end
  local numbered = ranking.numbered(calls, "number")
  local waits = numbered:where { oneway = false }
  local broken = waits:intersect(gaps:where("cpu == nil"):merge_overlaps())
    :concat(waits:where("open or answered == false"):intersect(gaps:merge_overlaps()))
    :distinct("number")
  if #broken == 0 then return calls end
  tracelua.warn("%d binder calls overlap lost data, and are left out", #broken)
  return numbered:join(broken, { by = "number", how = "anti" }):select(calls:columns())
end

--- Adds `client` and `server` to calls: the name of each end's process, or else of its thread.
function binder.with_ends(trace, calls)
  local labels = trace.thread
    :select("utid", "label = coalesce(gsub(process_name, '^/.*/', ''), name)")
  return calls:join(labels:select("utid", "client = label"), { by = "utid", how = "left" })
    :join(labels:select("server_utid = utid", "server = label"),
      { by = "server_utid", how = "left" })
end

return binder
