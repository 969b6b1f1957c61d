-- heapprofd's profiles, and the symbols and deobfuscation maps that are appended to a trace.

local heaps = require "tests.support.heaps"
local perfetto = require "tests.support.perfetto"
local protobuf = require "tests.support.protobuf"

local NIL, rows, profile = perfetto.NIL, perfetto.rows, heaps.profile

local STACKS = { { "main@/bin", "a@/lib.so" }, { "main@/bin", "b@/lib.so" } }

local function load(items, stacks)
  return perfetto.load {
    heaps.PROCESSES, heaps.CLOCKS, heaps.stacks(stacks or STACKS), table.unpack(items),
  }
end

local function numbered(index, packet, continued)
  packet.profile_packet.index, packet.profile_packet.continued = index, continued
  return packet
end

local function symbols_of(trace)
  local frames = trace.stack_frame:group_by("stack_id"):agg("stack = path(location)")
  return heaps.cells(trace.heap_allocation:join(frames, { by = "stack_id" }), "stack")
end

describe("a heap profile", function()
  it("has what each stack allocated and freed since the dump before", function()
    local trace = load {
      profile(100, { { 1, 50, 10 }, { 2, 30 } }), profile(200, { { 1, 50, 40 }, { 2, 30 } }),
      profile(300, { { 2, 70 } }), profile(300, { { 2, 20 } }, { heap_name = "pool" }),
      profile(300, { { 2, 10 } }, { pid = 20 }),
    }
    assert.same({
      { 100, 10, "libc.malloc", 0, 5, 50 }, { 100, 10, "libc.malloc", 0, -1, -10 },
      { 100, 10, "libc.malloc", 1, 3, 30 }, { 200, 10, "libc.malloc", 0, -3, -30 },
      { 300, 10, "libc.malloc", 1, 4, 40 }, { 300, 10, "pool", 1, 2, 20 },
      { 300, 20, "libc.malloc", 1, 1, 10 },
    }, rows(trace.heap_allocation, "ts pid heap_name stack_id count size"))
    assert.same({ "complete", 100, 300 }, { trace.quality.status, trace.start_ts, trace.end_ts })
  end)

  it("counts apart two ids of one stack, and a stack that starts again from zero", function()
    local trace = load({
      profile(1, { { 1, 50, 50 }, { 2, 20 } }), profile(2, { { 1, 30 }, { 2, 20 } }),
    }, { STACKS[1], STACKS[1] })
    assert.same({ { 0, 50 }, { 0, -50 }, { 0, 20 }, { 0, 30 } },
      rows(trace.heap_allocation, "stack_id size"))
  end)

  it("follows a peak down, and has no frees in Java's heap", function()
    local function peak(ts, size)
      local samples = { { callstack_id = 1, self_max = size, self_max_count = size // 10 } }
      return profile(ts, {}, { samples = samples, orig_sampling_interval_bytes = 1 })
    end
    local trace = load {
      peak(1, 90), peak(2, 60), profile(3, { { 1, 50, 20 } }, { heap_name = "com.android.art" }),
    }
    assert.same({ { 9, 90 }, { -3, -30 }, { 5, 50 } }, rows(trace.heap_allocation, "count size"))
  end)

  it("takes Android 10's stacks from the dump's last packet, anew for each dump", function()
    local function tables(name)
      return {
        profile_packet = {
          strings = heaps.names { name },
          frames = { protobuf.encode("StackFrame", { iid = 1, function_name_id = 1 }) },
          callstacks = { protobuf.encode("Callstack", { iid = 1, frame_ids = { 1 } }) },
        },
      }
    end
    local trace = perfetto.load {
      heaps.CLOCKS,
      numbered(0, profile(1, { { 1, 20 } }), true), numbered(1, tables "f"),
      numbered(2, profile(2, { { 1, 30 } }), true), numbered(3, tables "f"),
      numbered(4, profile(3, { { 1, 40 } }), true), numbered(5, tables "g"),
    }
    assert.same({ "f", "f", "g" }, symbols_of(trace))
    assert.same({ 20, 10, 40 }, heaps.cells(trace.heap_allocation, "size"))
  end)

  it("is lossy if the profiler ended early, but not if the process only exited", function()
    for flag, cause in pairs {
      buffer_overran = "buffer overran", buffer_corrupted = "corrupted",
      hit_guardrail = "limit", client_error = "error",
    } do
      local flags = { [flag] = 1 }
      local trace = load { profile(1, { { 1, 10 } }, flags), profile(1, {}, flags) }
      assert.same({ { "heap_allocation" } }, rows(trace.loss, "affects"))
      assert.matches("pid 10 ended early.*" .. cause, trace.loss[1].reason)
    end
    assert.equal(0, #load { profile(1, { { 1, 10 } }, { [6] = 1 }) }.loss)
  end)

  it("is lossy if a packet, the last packet or a stack is missing", function()
    local function reason(items) return load(items).loss[1].reason end
    assert.matches("missing", reason { numbered(0, profile(1, {})), numbered(2, profile(2, {})) })
    assert.matches("missing", reason { numbered(1, profile(1, {})) })
    assert.matches("cut short", reason { numbered(0, profile(1, {}), true) })
    local trace = load { profile(1, { { 7, 10 } }) }
    assert.same({ { NIL, 10 } }, rows(trace.heap_allocation, "stack_id size"))
    assert.matches("no stack", trace.loss[1].reason)
  end)

  it("was recorded if there is a dump, even an empty one, that was not refused", function()
    assert.is_true(load { profile(1, {}) }:has("heap_allocation"))
    assert.is_false(load { profile(1, {}, { rejected_concurrent = true }) }:has("heap_allocation"))
  end)
end)

describe("appended symbols", function()
  local function symbols(path, build_id)
    local lines = {
      { function_name = "inner", source_file_name = "in.h", line_number = 3 },
      { function_name = "outer", source_file_name = "out.c", line_number = 9 },
    }
    local address = protobuf.encode("AddressSymbols", { address = 32, lines = lines })
    return { module_symbols = { path = path, build_id = build_id, address_symbols = { address } } }
  end
  local stacks = { { "main@/bin", "@/lib.so" } }

  it("name the frames of allocations and samples, with the calls that were inlined", function()
    local trace = load({
      profile(1, { { 1, 10 } }),
      { timestamp = 2, perf_sample = { cpu = 0, pid = 10, tid = 10, callstack_iid = 1 } },
      symbols("/lib.so", "build"),
    }, stacks)
    assert.same({
      { "inner", "in.h", 3, true }, { "outer", "out.c", 9, false }, { "main", NIL, NIL, false },
    }, rows(trace.stack_frame, "symbol file line inlined"))
    assert.same({ { "outer", 0 } }, rows(trace.sample, "symbol stack_id"))
  end)

  it("leave another file, or another build of it, unnamed", function()
    for _, other in ipairs { symbols("/lib.so", "rebuilt"), symbols("/lib2.so", "build") } do
      assert.same({ "lib.so+0x20;main" },
        symbols_of(load({ profile(1, { { 1, 10 } }), other }, stacks)))
    end
  end)
end)

describe("a deobfuscation map", function()
  local function map(package, class)
    local methods = {
      { obfuscated_name = "m", deobfuscated_name = "run" },
      { obfuscated_name = "n", deobfuscated_name = "Moved.away" },
    }
    return {
      deobfuscation_mapping = {
        package_name = package,
        obfuscated_classes = {
          { obfuscated_name = "a.b", deobfuscated_name = class, obfuscated_methods = methods },
        },
      },
    }
  end

  it("renames the methods of its own package's files", function()
    local stack = { "a.b.m@/data/app/com.third-1/base.apk" }
    for _, name in ipairs { "a.b.m", "a.b.n", "a.b.kept", "a.c.m" } do
      table.insert(stack, name .. "@" .. heaps.APK)
    end
    local trace = load({ profile(1, { { 1, 10 } }), map("com.app", "Cart") }, { stack })
    assert.same({ "a.c.m;Cart.kept;Moved.away;Cart.run;a.b.m" }, symbols_of(trace))
  end)

  it("goes by the process for code that the JIT compiled", function()
    local dumps = { profile(1, { { 1, 10 } }), profile(2, { { 1, 10 } }, { pid = 20 }) }
    local stacks = { { "a.b.m@/memfd:jit-cache" } }
    table.insert(dumps, map("com.app", "Cart"))
    assert.same({ "Cart.run", "a.b.m" }, symbols_of(load(dumps, stacks)))
    table.insert(dumps, map("com.other", "Song"))
    assert.same({ "Cart.run", "Song.run" }, symbols_of(load(dumps, stacks)))
  end)
end)
