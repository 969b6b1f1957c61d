-- Flows of track events and of binder, and the walks along them.

local cells = require "tests.support.cells"
local perfetto = require "tests.support.perfetto"

local load, rows, stat = perfetto.load, perfetto.rows, perfetto.stat
local arrows, event = cells.arrows, perfetto.track_event

local BEGIN, END, INSTANT = 1, 2, 3
local FLOW_IN, FLOW_OUT, FLOW_INOUT = 1, 2, 3

local function old(us, phase, uuid, name, legacy)
  legacy.phase = phase:byte()
  return event(us * 1000, nil, uuid, name, { legacy_event = legacy })
end

describe("a flow", function()
  it("leads through the track events that name it, until one terminates it", function()
    local trace = load {
      event(1, INSTANT, 1, "post", { flow_ids = { 7, 8 } }),
      event(2, BEGIN, 2, "run"), event(3, END, 2, nil, { flow_ids = { 7 } }),
      event(4, INSTANT, 1, "done", { terminating_flow_ids = { 7 }, flow_ids_old = { 8 } }),
      event(5, INSTANT, 1, "again", { flow_ids = { 7 } }),
      event(6, INSTANT, 1, "stray", { terminating_flow_ids_old = { 9 } }),
    }
    assert.same({ "post > run", "post > done", "run > done" }, arrows(trace))
    assert.equal(1, stat(trace, "flow_without_start"))
  end)

  it("leaves the slice that began first", function()
    assert.same({ "long > short" }, arrows(load {
      event(1, BEGIN, 1, "long"), event(2, INSTANT, 2, "short", { flow_ids = { 1 } }),
      event(3, END, 1, nil, { flow_ids = { 1 } }),
    }))
  end)

  it("of events of its own binds to the slice around each, or to the next", function()
    local trace = load {
      old(1, "s", 1, "task", { unscoped_id = 5 }), old(1, "X", 1, "post", { duration_us = 2 }),
      old(2, "s", 1, "other", { unscoped_id = 5 }),
      old(4, "B", 2, "relay", {}), old(5, "t", 2, "task", { unscoped_id = 5 }),
      old(5, "E", 2, nil, {}), old(5, "B", 2, "unrelated", {}),
      old(6, "f", 3, "task", { unscoped_id = 5 }), old(8, "X", 3, "run", { duration_us = 4 }),
      old(9, "f", 3, "other", { unscoped_id = 5, bind_to_enclosing = true }),
      old(20, "s", 1, "task", { unscoped_id = 6 }),
    }
    assert.same({ "post > relay", "relay > run", "post > run" }, arrows(trace))
    assert.equal(1, stat(trace, "flow_no_enclosing_slice"))
  end)

  it("with a bind_id goes from the last slice that sends to each that receives", function()
    local function bound(us, name, direction)
      return old(us, "X", us, name, { duration_us = 1, bind_id = 3, flow_direction = direction })
    end
    assert.same({ "a > b", "a > c", "c > d", "e > f" }, arrows(load {
      bound(1, "a", FLOW_OUT), bound(2, "b", FLOW_IN), bound(3, "c", FLOW_INOUT),
      bound(4, "d", FLOW_IN), bound(5, "e", FLOW_OUT), bound(6, "f", FLOW_IN),
    }))
  end)

  it("joins the two sides of each binder call", function()
    local trace = require("tracelua").load("tests/traces/android-runtime.pftrace")
    local calls = trace.binder:where("server_slice_id ~= nil"):sort("slice_id")
    assert.is_true(#calls > 0)
    assert.same(rows(calls, "slice_id server_slice_id"),
      rows(trace.flow:sort("slice_out"), "slice_out slice_in"))
  end)

  it("was not recorded in a trace without any", function()
    assert.is_false(load { event(1, INSTANT, 1, "a") }:has("flow"))
    assert.is_true(load { event(1, INSTANT, 1, "a", { flow_ids = { 1 } }) }:has("flow"))
  end)
end)

describe("following and preceding", function()
  -- a leads to b and c, both of which lead to d; e stands alone.
  local trace = load {
    event(10, INSTANT, 1, "a", { flow_ids = { 1, 2 } }),
    event(20, INSTANT, 2, "b", { flow_ids = { 1 } }),
    event(30, INSTANT, 3, "c", { flow_ids = { 2 } }),
    event(40, INSTANT, 1, "d", { flow_ids = { 1, 2 } }), event(50, INSTANT, 1, "e"),
  }

  it("give each slice once for each row, the nearest first", function()
    assert.same({ { 0, "b" }, { 0, "c" }, { 0, "d" }, { 1, "d" }, { 2, "d" } },
      rows(trace.slice:following(), "origin_id name"))
    assert.same({ { 3, "b" }, { 3, "c" }, { 3, "a" } },
      rows(trace.slice:where("name in $1", { "d", "e" }):preceding(), "origin_id name"))
  end)

  it("pass through slices that a window leaves out", function()
    local window = trace:window(35, 45)
    assert.same({}, rows(window.slice:preceding(), "name"))
    assert.same({ { "d" } }, rows(window.slice:derive("id", 0):following(), "name"))
  end)

  it("end in a circle", function()
    local circle = load {
      event(1, BEGIN, 1, "a", { flow_ids = { 1 } }), event(1, BEGIN, 2, "b", { flow_ids = { 1 } }),
      event(2, END, 1, nil, { flow_ids = { 1 } }),
    }
    assert.same({ { "b" }, { "a" } }, rows(circle.slice:head(1):following(), "name"))
  end)
end)
