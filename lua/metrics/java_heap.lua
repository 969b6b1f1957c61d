-- What fills a Java heap, and what keeps it alive.

local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local heaps = require "tracelua.std.heaps"
local ranking = require "tracelua.std.ranking"

local LARGE = 0.1 -- of a heap

local function by_class(live)
  return live:group_by("upid", "type_name"):agg("objects = count()", "self_size = sum(self_size)",
    "retained_size = sum(iif(outermost, retained_self_size, 0))", "native_size = sum(native_size)",
    "retained_native_size = sum(iif(outermost, retained_native_size, 0))")
end

local function by_process(objects)
  return objects:group_by("upid", "ts"):agg("objects = sum(iif(reachable, 1, 0))",
    "size = sum(iif(reachable, self_size, 0))", "native_size = sum(iif(reachable, native_size, 0))",
    "garbage = sum(iif(reachable, 0, self_size))")
end

-- The object that retains most, or the one that retains most of the class that was asked for.
local function target_of(live, glob)
  if not glob then return live:top(1, "-retained_self_size") end
  local target = live:where("type_name", "glob", glob):top(1, "-retained_self_size")
  if #target == 0 then
    tracelua.inconclusive("no reachable object's class is '%s'; %s", glob,
      filters.hint(live:select("name = type_name"), glob))
  end
  return target
end

local function notable(trace, processes, classes, path)
  local found = findings.new(trace)
  local holder = path[#path]
  local heap = processes:where("upid", "==", holder.upid or tracelua.null)[1]
  local share = holder.retained_self_size / math.max(heap.size, 1)
  if share >= LARGE then
    local how = "{field} holds it."
    if holder.root_type then
      how = "It is a root ({root})."
    elseif #path > 1 and holder.dominator_id ~= path[#path - 1].id then
      how = "{field} holds it, and so does another object."
    end
    local text = "One {class} retains {size:bytes}, {share:ratio} of the Java heap of {process}. "
    found:add(text .. how, {
      class = holder.type_name or "object", size = holder.retained_self_size, share = share,
      process = heap.process_name or heap.pid, root = holder.root_type,
      field = holder.field_name or #path > 1 and path[#path - 1].type_name or nil,
    }, { ts = heap.ts, weight = share })
  end
  local native = classes:top(1, "-native_size")[1]
  if native.native_size > LARGE * processes:col("size"):sum() then
    found:add("{type_name} owns {native_size:bytes} of native memory in {process_name}.", native)
  end
  return found
end

return metric {
  name = "java_heap", version = "1.0.0", api = 1,
  summary = "What fills a Java heap, by class, and what keeps the largest object alive",
  needs = { "heap_object", "heap_reference" },
  params = {
    top = ranking.TOP, process = filters.PROCESS,
    class = { help = "lead `path` to an object whose class matches this glob" },
  },
  outputs = {
    { "findings", help = "what stands out" },
    { "objects", unit = "count", better = "lower", help = "that are reachable" },
    { "size", unit = "bytes", better = "lower", help = "of those objects" },
    { "native_size", unit = "bytes", better = "lower", help = "native memory that they own" },
    {
      "by_process", key = { "process_name" },
      columns = { { "objects", "size", "native_size", better = "lower" } },
    },
    {
      "by_class", key = { "process_name", "type_name" }, help = "those that retain most",
      columns = { { "objects", "self_size", "retained_size", "native_size", better = "lower" } },
    },
    { "path", help = "the shortest from a root to the object that retains most" },
    { "held", help = "the objects of which that one is the nearest dominator, by class" },
  },
  run = function(trace, params)
    local objects = heaps.last_dumps(filters.apply(trace, trace.heap_object, params))
    if #objects == 0 then tracelua.inconclusive("there is no heap dump of that process or time") end
    local live = heaps.retained(trace, objects)
    if #live == 0 then tracelua.inconclusive("the heap dump has no roots") end
    local processes, classes = by_process(objects), by_class(live)
    local path = heaps.paths(trace, live, target_of(live, params.class))
    return {
      findings = notable(trace, processes, classes, path),
      objects = #live,
      size = processes:col("size"):sum(),
      native_size = processes:col("native_size"):sum(),
      by_process = processes:top(params.top, "-size")
        :select("pid", "process_name", "ts", "objects", "size", "native_size", "garbage"),
      by_class = classes:top(params.top, "-retained_size", "type_name")
        :select("process_name", "type_name", "objects", "self_size", "retained_size",
          "native_size", "retained_native = retained_native_size"),
      path = path:select("type_name", "retained_size = retained_self_size",
        "held_by = coalesce(root_type, field_name)"),
      held = ranking.or_nil(live:where { dominator_id = path[#path].id }:group_by("type_name")
        :agg("objects = count()", "retained_size = sum(retained_self_size)")
        :top(params.top, "-retained_size", "type_name")),
    }
  end,
}
