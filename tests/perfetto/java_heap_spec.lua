-- Java heap dumps.

local cli = require "tests.support.cli"
local heaps = require "tests.support.heaps"
local perfetto = require "tests.support.perfetto"
local tracelua = require "tracelua"

local NIL, load, rows = perfetto.NIL, perfetto.load, perfetto.rows

local function packet(index, continued, graph, sequence)
  graph.pid, graph.index, graph.continued = graph.pid or 10, index, continued
  return { timestamp = 5, heap_graph = graph, trusted_packet_sequence_id = sequence }
end

-- A list of three objects over two packets, whose types come in a third.
local function three_packets()
  return {
    packet(0, true, {
      roots = { { object_ids = { 800 }, root_type = 1 } },
      objects = {
        { id = 800, type_id = 2, reference_field_id_base = 800, reference_object_id = { 0, 8 } },
      },
    }),
    packet(1, true, {
      objects = {
        { id_delta = 8, type_id = 3, self_size = 40, [5] = "\0\176\6" }, -- packed: null and 816
        { id_delta = 8, type_id = 1 },
      },
    }),
    packet(2, false, {
      types = {
        { id = 1, class_name = "a", object_size = 8, reference_field_id = { 1 }, location_id = 1 },
        {
          id = 2, class_name = "Sub", object_size = 16, superclass_id = 1,
          reference_field_id = { 2 },
        },
        { id = 3, class_name = "a[]", kind = 4, location_id = 1 },
      },
      field_names = heaps.names { "a[] a.x", "Object Sub.own" },
      location_names = heaps.names { heaps.APK },
    }),
  }
end

describe("a Java heap dump", function()
  it("takes sizes and fields from types and superclasses, wherever those stand", function()
    local trace = load(three_packets())
    assert.same({
      { 0, 5, 10, "Sub", 16, true, "ROOT_JNI_GLOBAL" }, { 1, 5, 10, "a[]", 40, true, NIL },
      { 2, 5, 10, "a", 8, true, NIL },
    }, rows(trace.heap_object, "id ts pid type_name self_size reachable root_type"))
    assert.same({ { 0, 1, "a.x" }, { 1, 2, NIL } },
      rows(trace.heap_reference, "owner_id owned_id field_name"))
    assert.equal("complete", trace.quality.status)
  end)

  it("is named by its package's deobfuscation map", function()
    local items = three_packets()
    local class = {
      obfuscated_name = "a", deobfuscated_name = "Cart",
      obfuscated_members = { { obfuscated_name = "x", deobfuscated_name = "items" } },
    }
    items[4] = {
      deobfuscation_mapping = { package_name = "com.app", obfuscated_classes = { class } },
    }
    local trace = load(items)
    assert.same({ "Sub", "Cart[]", "Cart" }, heaps.cells(trace.heap_object, "type_name"))
    assert.equal("Cart.items", trace.heap_reference[1].field_name)
    items[4].deobfuscation_mapping.package_name = "com.other"
    assert.equal("a", load(items).heap_object[3].type_name)
  end)

  it("keeps apart the ids of dumps whose packets alternate", function()
    local items = {}
    for _, own in ipairs(three_packets()) do table.insert(items, own) end
    for i, other in ipairs(three_packets()) do
      other.trusted_packet_sequence_id, other.heap_graph.pid = 2, 20
      table.insert(items, 2 * i, other)
    end
    local trace = load(items)
    assert.same({ 10, 10, 10, 20, 20, 20 }, heaps.cells(trace.heap_object, "pid"))
    assert.same({ { 0, 1 }, { 1, 2 }, { 3, 4 }, { 4, 5 } },
      rows(trace.heap_reference, "owner_id owned_id"))
  end)

  it("does not hold what only a weak reference leads to", function()
    local trace = load {
      heaps.dump(1, {
        { "Main", 8, weak = 2, soft = 3 }, { "WeakReference", 8, referent = 4 },
        { "SoftReference", 8, referent = 5 }, { "Gone", 8 }, { "Kept", 8 },
      }, { 1 }),
    }
    assert.same({ true, true, true, false, true }, heaps.cells(trace.heap_object, "reachable"))
    assert.same({ { 1, 3 } },
      rows(trace.heap_reference:where { strong = false }, "owner_id owned_id"))
  end)

  it("finds roots by any order of ids, and ranks the reasons for one", function()
    local trace = load {
      packet(0, false, {
        objects = {
          { id = 1 << 62 }, { id = 7, heap_type_delta = 2 }, { id = 9 },
          { id = -8, heap_type_delta = 1 }, { id = 3 },
        },
        roots = {
          { object_ids = { 1 << 62, 9, -8, 4 }, root_type = 3 },
          { object_ids = { 1 << 62 }, root_type = 5 }, { object_ids = { -8 }, root_type = 99 },
        },
      }),
    }
    assert.same({
      { "ROOT_STICKY_CLASS" }, { "ROOT_VM_INTERNAL" }, { "ROOT_JAVA_FRAME" }, { "ROOT_JAVA_FRAME" },
      { NIL },
    }, rows(trace.heap_object, "root_type"))
  end)

  local function with_cleaners()
    local THUNK = "libcore.util.NativeAllocationRegistry$CleanerThunk"
    local dump = heaps.dump(1, {
      { "Registry", 8 }, { THUNK, 8, ["this$0"] = 1 }, { "Bitmap", 8 }, { "Recycled", 8 },
      { "sun.misc.Cleaner", 8, thunk = 2, referent = 3 },
      { "sun.misc.Cleaner", 8, thunk = 2, referent = 3, next = 5 },
      { "sun.misc.Cleaner", 8, thunk = 2, referent = 4, next = 7 },
    }, { 6 })
    dump.heap_graph.objects[1].native_allocation_registry_size_field = 1001
    return dump
  end

  it("gives an object the native size of each cleaner that has not run", function()
    assert.same({ 0, 0, 2000, 0, 0, 0, 0 },
      heaps.cells(load { with_cleaners() }.heap_object, "native_size"))
  end)

  it("is lossy without its last packet, also when another dump follows", function()
    local items = three_packets()
    items[3] = nil
    assert.matches("pid 10 was cut short", load(items).loss[1].reason)
    items[3] = heaps.dump(9, { { "Next", 8 } }, { 1 })
    local trace = load(items)
    assert.same({ { 5, "heap_object" } }, rows(trace.loss, "ts affects"))
    assert.same({ { 9, "Next" } }, rows(trace.heap_object:where("ts > 5"), "ts type_name"))
    assert.same({ 3, 0 }, { #trace.heap_object:where { ts = 5 }, #trace:window(6, 10).loss })
  end)

  it("does not guess the ids of the objects after a missing packet", function()
    local items = three_packets()
    items[2].heap_graph.index, items[3].heap_graph.index = 2, 3
    local trace = load(items)
    assert.matches("lacks some packets", trace.loss[1].reason)
    assert.same({ { 0, NIL }, { 1, NIL } }, rows(trace.heap_reference, "owner_id owned_id"))
  end)

  it("is damaged by an object that is cut", function()
    local items = three_packets()
    items[2].heap_graph.objects[1][5] = "\176"
    assert.equal("damaged", load(items).quality.status)
  end)

  it("ends a cycle of superclasses", function()
    local trace = load {
      packet(0, false, {
        objects = { { id = 1, type_id = 1, reference_object_id = { 1 } } },
        types = { { id = 1, superclass_id = 2 }, { id = 2, superclass_id = 1 } },
      }),
    }
    assert.same({ { 0, 0, NIL } }, rows(trace.heap_reference, "owner_id owned_id field_name"))
  end)

  it("gives references only between its objects, whichever byte is wrong #slow", function()
    local items = three_packets()
    table.insert(items, with_cleaners())
    local bytes, path, loaded = perfetto.bytes(items), cli.folder() .. "/trace.pb", 0
    for at = 1, #bytes, 5 do
      local wrong = string.char(bytes:byte(at) ~ (1 << at % 8))
      cli.write(path, bytes:sub(1, at - 1) .. wrong .. bytes:sub(at + 1))
      local is_loaded, trace = pcall(tracelua.load, path)
      if is_loaded then
        loaded = loaded + 1
        local stray = "owner_id >= $1 or owned_id >= $1 or owned_id < 0"
        assert.equal(0, #trace.heap_reference:where(stray, #trace.heap_object))
      end
    end
    assert.is_true(loaded > #bytes // 10)
  end)
end)
