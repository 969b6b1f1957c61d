-- Java heap dumps as graphs.

local heaps = {}

local function roots_in(objects) return objects:where("root_type ~= nil") end

local function strong_references(trace) return trace.heap_reference:where { strong = true } end

--- The rows of `objects`, some of `trace.heap_object`, that are in their process's last dump.
function heaps.last_dumps(objects)
  local dumps = objects:distinct("upid", "ts")
  local last = dumps:top(1, "-ts", { by = "upid" })
  if #last == #dumps then return objects end
  return objects:join(last, { by = { "upid", "ts" }, how = "semi" })
end

--- The reachable objects of whole dumps, with `dominator_id`, `retained_self_size` and
--- `retained_native_size`. `outermost` is true unless another of its class dominates the object.
function heaps.retained(trace, objects)
  return objects:dominators(strong_references(trace), {
    roots = roots_in(objects), sum = { "self_size", "native_size" }, by = "type_name",
  })
end

--- What keeps each of the `targets` alive: the `objects` on a shortest path to it from a root, with
--- its `target_id`, their `distance`, and the `field_name` by which the one before holds them.
function heaps.paths(trace, objects, targets)
  return objects:shortest_paths(strong_references(trace), {
    roots = roots_in(objects), targets = targets,
  })
end

return heaps
