-- Tables with so many rows that the earlier ones are packed while the pass still goes on.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows = perfetto.NIL, perfetto.load, perfetto.rows

local MANY = 5200 -- more than the rows that stay structs

local function process(pid) return { pid = pid, ppid = 1, cmdline = { "p" .. pid } } end

local function rss(ts, tid, member, size)
  return { ts, "rss_stat", { member = member, size = size }, tid = tid }
end

local FILE, ANON = 0, 1

describe("packed rows #slow", function()
  it("keep values that just fit a width, and those that just do not", function()
    local spreads = { 0, 254, 255, 65534, 65535, (1 << 30) - 1, 1 << 30, (1 << 32) - 2,
      (1 << 32) - 1, 1 << 62 }
    local items = { { timestamp = 1, process_tree = { processes = { process(10), process(20) } } } }
    local expected = {}
    for chunk, spread in ipairs(spreads) do
      for i = 1, 1024 do
        -- The greatest value comes first or last, and in every third chunk some are nil.
        local size = 1000 + (i == (chunk % 2 == 0 and 1 or 1024) and spread or 0)
        local is_nil = chunk % 3 == 0 and i == 500
        local ts = #items + 1
        items[ts] = is_nil and rss(ts, 20, FILE, 5) or rss(ts, 10, ANON, size)
        expected[#expected + 1] = { ts, is_nil and NIL or size }
      end
    end
    assert.same(expected, rows(load(items).memory, "ts anon"))
  end)

  it("take a reading of the same time, however many rows came between", function()
    local processes, items = {}, {}
    for pid = 1, MANY do
      processes[pid], items[pid + 1] = process(pid), rss(50, pid, ANON, pid)
    end
    items[1] = { timestamp = 1, process_tree = { processes = processes } }
    items[#items + 1] = rss(50, 1, FILE, 1 << 40)
    local memory = load(items).memory
    assert.equal(MANY, #memory)
    assert.same({ { 1, 1, 1 << 40, (1 << 40) + 1 }, { 2, 2, NIL, 2 } },
      rows(memory:head(2), "pid anon file rss"))
  end)

  it("are completed by an end or a reply that comes much later", function()
    local function send(ts, tid, fields) return { ts, "binder_transaction", fields, tid = tid } end
    local function receive(ts, tid, id)
      return { ts, "binder_transaction_received", { debug_id = id }, tid = tid }
    end
    local items = { send(10, 5, { debug_id = 1, code = 7 }), send(11, 6, { debug_id = 2 }) }
    for i = 1, MANY do
      items[#items + 1] = send(100 + i, 7, { debug_id = 10 + i, flags = 1 })
    end
    local late = 1 << 33
    for _, item in ipairs {
      receive(late, 8, 1), perfetto.marker(late + 1, 8, "B|8|AIDL::java::IFoo::bar::server"),
      perfetto.marker(late + 2, 8, "E|8"),
      send(late + 5, 8, { debug_id = 3, reply = 1, to_thread = 5 }), receive(late + 10, 5, 3),
    } do
      items[#items + 1] = item
    end
    local trace = load(items)
    assert.same({
      { late, false, true, late, 5, "IFoo", "bar" }, { late - 1, true, false, NIL, NIL, NIL, NIL },
      { 0, false, false, NIL, NIL, NIL, NIL },
    }, rows(trace.binder:head(3), "dur open answered server_ts server_dur interface method"))
    assert.same({ { late, late, false }, { late - 1, late - 1, true }, { 0, 0, false } },
      rows(trace.slice:head(3), "dur self_dur open"))
  end)
end)
