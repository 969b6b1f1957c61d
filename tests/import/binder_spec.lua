-- Binder calls, from thread 5 to thread 8.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat

local function send(ts, tid, fields) return { ts, "binder_transaction", fields, tid = tid } end

local function receive(ts, tid, id)
  return { ts, "binder_transaction_received", { debug_id = id }, tid = tid }
end

local function call_with_reply()
  return load {
    send(10, 5, { debug_id = 1, code = 7, flags = 0x10 }),
    { 11, "binder_transaction_alloc_buf", { debug_id = 1, data_size = 64 }, tid = 5 },
    receive(20, 8, 1), send(50, 8, { debug_id = 2, reply = 1, to_thread = 5 }), receive(60, 5, 2),
  }
end

describe("binder_transaction", function()
  it("is a slice on each side and one row, with its reply folded in", function()
    local trace = call_with_reply()
    assert.same({ { 10, 50, "binder transaction", 5, 8 }, { 20, 30, "binder reply", 8, 5 } },
      rows(trace.slice:args("destination thread"):select("ts", "dur", "name", "tid",
        "peer = destination thread"), "ts dur name tid peer"))
    assert.same({ { 10, 50, false, false, 7, 0x10, 5, 20, 30 } },
      rows(trace.binder, "ts dur open oneway code flags tid server_ts server_dur"))
    assert.equal(trace.slice[2].utid, trace.binder[1].server_utid)
  end)

  it("is two instants if it is one-way", function()
    local trace = load { send(10, 5, { debug_id = 1, flags = 1 }), receive(20, 8, 1) }
    assert.same({ { "binder transaction async", 0, 5 }, { "binder async rcv", 0, 8 } },
      rows(trace.slice, "name dur tid"))
    assert.same({ { true, 0, 20 } }, rows(trace.binder, "oneway dur server_ts"))
  end)
end)

describe("a binder call", function()
  it("names its slices", function()
    local trace = call_with_reply()
    assert.same({ { trace.slice[1].id, trace.slice[2].id } },
      rows(trace.binder, "slice_id server_slice_id"))
  end)

  it("takes its method from the server's first AIDL or HIDL slice before its next call", function()
    local function begin(ts, name) return perfetto.marker(ts, 8, "B|8|" .. name) end
    local function finish(ts) return perfetto.marker(ts, 8, "E|8") end
    local trace = load {
      send(10, 5, { debug_id = 1 }), receive(11, 8, 1),
      begin(12, "AIDL::cpp::IOther::peek::cppClient"), finish(13),
      begin(14, "AIDL::java::ICart::#21::server"),
      begin(15, "AIDL::cpp::ILocal::get::cppServer"), finish(16), finish(17),
      send(18, 8, { debug_id = 2, reply = 1, to_thread = 5 }), receive(19, 5, 2),
      send(20, 5, { debug_id = 3, flags = 1 }), receive(21, 8, 3),
      send(30, 5, { debug_id = 4, flags = 1 }), receive(31, 8, 4),
      begin(32, "HIDL::IPower::hint::server"), finish(33),
      send(40, 5, { debug_id = 5, flags = 1 }), receive(41, 8, 5),
      receive(42, 8, 99), begin(43, "AIDL::ndk::IEarlier::call::server"), finish(44),
    }
    assert.same({ { "ICart", "#21" }, { NIL, NIL }, { "IPower", "hint" }, { NIL, NIL } },
      rows(trace.binder, "interface method"))
  end)

  it("is answered only if its server replied, whatever ended its slice", function()
    assert.is_true(call_with_reply().binder[1].answered)
    local trace = load {
      send(10, 5, { debug_id = 1 }), perfetto.marker(20, 5, "E"),
      send(30, 5, { debug_id = 2 }), receive(35, 8, 2),
      { 40, "binder_return", { cmd = 0x7205 }, tid = 5 },
    }
    assert.same({ { false, false }, { false, false } }, rows(trace.binder, "open answered"))
  end)
end)

describe("binder with system calls", function()
  local function enter(ts, tid) return { ts, "sys_enter", { id = 29 }, tid = tid } end
  local function exit(ts, tid) return { ts, "sys_exit", { id = 29, ret = 0 }, tid = tid } end

  it("keeps every slice whole, though a server's work spans two ioctls", function()
    local trace = load {
      enter(1, 8), enter(9, 5), send(10, 5, { debug_id = 1 }), receive(20, 8, 1), exit(21, 8),
      perfetto.marker(25, 8, "B|8|AIDL::cpp::ICart::add::server"), perfetto.marker(45, 8, "E|8"),
      enter(49, 8), send(50, 8, { debug_id = 2, reply = 1, to_thread = 5 }),
      receive(60, 5, 2), exit(61, 5), exit(90, 8),
    }
    assert.same({ { 1, 20, 8 }, { 9, 52, 5 }, { 49, 41, 8 } },
      rows(trace.slice:where("kind == 'syscall' and not open"), "ts dur tid"))
    assert.same({ { 10, 50, 0 }, { 20, 30, 0 }, { 25, 20, 1 } },
      rows(trace.slice:where("kind ~= 'syscall'"), "ts dur depth"))
    assert.same({ { 50, 30, "add", true } }, rows(trace.binder, "dur server_dur method answered"))
    assert.equal(0, #trace.loss)
  end)

  it("keeps a call whole whose client leaves its ioctl and enters it again", function()
    local trace = load {
      enter(9, 5), send(10, 5, { debug_id = 1 }), exit(11, 5), enter(12, 5),
      { 40, "binder_return", { cmd = 0x7205 }, tid = 5 }, exit(41, 5),
    }
    assert.same({ { 9, 2, false }, { 10, 30, false }, { 12, 29, false } },
      rows(trace.slice, "ts dur open"))
    assert.equal(0, #trace.loss)
  end)
end)

describe("binder_transaction_received", function()
  it("is ignored for an unknown call, which stays open", function()
    local trace = load { send(10, 5, { debug_id = 1 }), receive(20, 8, 9) }
    assert.same({ { true, 10, NIL } }, rows(trace.binder, "open dur server_utid"))
    assert.equal(1, stat(trace, "binder_received_without_send"))
  end)
end)

describe("binder_transaction_alloc_buf", function()
  it("gives the call its size", function()
    assert.equal(64, call_with_reply().binder[1].data_size)
  end)
end)

describe("binder_return", function()
  it("ends a call that failed", function()
    local trace = load {
      send(10, 5, { debug_id = 1 }), { 12, "binder_return", { cmd = 0x7206 }, tid = 5 },
      { 15, "binder_return", { cmd = 0x7211 }, tid = 5 },
    }
    assert.same({ { 5, false } }, rows(trace.binder, "dur open"))
  end)
end)

describe("binder_lock, binder_locked and binder_unlock", function()
  it("are a wait and a hold, only in that order", function()
    local trace = load {
      { 5, "binder_locked" }, { 7, "binder_unlock" },
      { 10, "binder_lock" }, { 13, "binder_locked" }, { 20, "binder_unlock" },
    }
    assert.same({ { 10, 3, "binder lock waiting" }, { 13, 7, "binder lock held" } },
      rows(trace.slice, "ts dur name"))
  end)
end)
