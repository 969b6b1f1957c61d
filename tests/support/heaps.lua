-- Packets of heap profiles and Java heap dumps, for tests/support/perfetto.lua.

local protobuf = require "tests.support.protobuf"

local heaps = { APK = "/data/app/~~x1==/com.app-y2==/base.apk" }

--- Process 10 is com.app, and 20 is com.other.
heaps.PROCESSES = {
  process_tree = {
    processes = {
      { pid = 10, cmdline = { "com.app" }, uid = 10001 },
      { pid = 20, cmdline = { "com.other" }, uid = 10002 },
    },
  },
}

--- The coarse monotonic clock is 1000 ns ahead of the trace's.
heaps.CLOCKS = {
  clock_snapshot = {
    clocks = { { clock_id = 6, timestamp = 0 }, { clock_id = 4, timestamp = 1000 } },
  },
}

--- Interns stacks, numbered from 1. Each lists "NAME@FILE" from the root down; a frame's rel_pc is
--- 16 times its place among the distinct frames, and a NAME may be empty.
function heaps.stacks(stacks)
  local data = {
    function_names = {}, mapping_paths = {}, mappings = {}, frames = {}, callstacks = {},
    build_ids = { { iid = 1, str = "build" } },
  }
  local ids = {}
  for i, stack in ipairs(stacks) do
    local frame_ids = {}
    for depth, frame in ipairs(stack) do
      if not ids[frame] then
        local id = #data.frames + 1
        local name, file = frame:match("(.*)@/(.*)")
        ids[frame] = id
        data.function_names[id] = { iid = id, str = name }
        data.mapping_paths[id] = { iid = id, str = file }
        data.mappings[id] = { iid = id, build_id = 1, path_string_ids = { id } }
        data.frames[id] = { iid = id, function_name_id = id, mapping_id = id, rel_pc = 16 * id }
      end
      frame_ids[depth] = ids[frame]
    end
    data.callstacks[i] = { iid = i, frame_ids = frame_ids }
  end
  return { interned_data = data, sequence_flags = 1 }
end

--- A dump of process 10. A sample is { stack, allocated, freed }, in allocations of 10 bytes.
function heaps.profile(ts, samples, fields)
  local dump = { pid = 10, timestamp = ts + 1000, samples = {} }
  for i, sample in ipairs(samples) do
    dump.samples[i] = {
      callstack_id = sample[1], self_allocated = sample[2], alloc_count = sample[2] // 10,
      self_freed = sample[3], free_count = sample[3] and sample[3] // 10,
    }
  end
  for key, value in pairs(fields or {}) do dump[key] = value end
  return { profile_packet = { process_dumps = { dump } } }
end

--- Names as a HeapGraph has them, numbered from 1.
function heaps.names(list)
  local entries = {}
  for iid, str in ipairs(list) do
    entries[iid] = protobuf.encode("InternedString", { iid = iid, str = str })
  end
  return entries
end

--- A whole dump. An object is { class, size, field = index of another }, and `roots` is the indices
--- of the roots.
function heaps.dump(ts, objects, roots, pid)
  local graph = { pid = pid or 10, index = 0, objects = {}, types = {} }
  local type_ids, fields = {}, {}
  for id, object in ipairs(objects) do
    local class = object[1]
    if not type_ids[class] then
      type_ids[class] = #graph.types + 1
      local kind = class:find("Weak") and 9 or 1
      table.insert(graph.types, { id = type_ids[class], class_name = class, kind = kind })
    end
    local written = {
      id = id, type_id = type_ids[class], self_size = object[2],
      reference_field_id = {}, reference_object_id = {},
    }
    for field, target in pairs(object) do
      if type(field) == "string" then
        local owner = field == "referent" and "java.lang.ref.Reference" or class
        table.insert(fields, "Object " .. owner .. "." .. field)
        table.insert(written.reference_field_id, #fields)
        table.insert(written.reference_object_id, target)
      end
    end
    graph.objects[id] = written
  end
  graph.field_names, graph.roots = heaps.names(fields), { { object_ids = roots, root_type = 3 } }
  return { timestamp = ts, heap_graph = graph }
end

--- One column's cells, as a list.
function heaps.cells(rows, name)
  local cells = {}
  for row in rows:rows() do table.insert(cells, row[name]) end
  return cells
end

return heaps
