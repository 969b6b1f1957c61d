-- Writes Perfetto traces, so that a spec reads as a list of events and the rows they must give.
--
--   local trace = perfetto.load {
--     { 100, "cpu_frequency", { state = 300000, cpu_id = 1 }, cpu = 0, tid = 7 }, -- an event
--     { timestamp = 150, sys_stats = { num_forks = 3 } },                         -- a packet
--     "\10\0",                                                                    -- raw bytes
--   }
--   assert.same({ { 100, 300000 }, { 150, 3 } }, perfetto.rows(trace.counter, "ts value"))
--
-- Fields are named as in protos/. An event's CPU is 0 and its thread 1 unless they are given, and
-- a run of events on one CPU makes a bundle. A packet is on sequence 1 unless it says otherwise.

local cells = require "tests.support.cells"
local cli = require "tests.support.cli"
local protobuf = require "tests.support.protobuf"
local tracelua = require "tracelua"

local perfetto = { NIL = "nil" } -- a nil cell, in what `rows` gives

--- The packet that names the kernel, which decides what states and system calls are called.
function perfetto.linux(release, machine)
  local utsname = { sysname = "Linux", release = release or "6.1.0", machine = machine or "x86_64" }
  return { system_info = { utsname = utsname } }
end

--- A kernel event as a bundle holds it.
function perfetto.event(event)
  return {
    timestamp = event[1], [event[2]] = event[3] or {}, pid = event.tid or 1,
    common_flags = event.flags,
  }
end

function perfetto.packet(fields)
  local packet = { trusted_packet_sequence_id = 1 }
  for key, value in pairs(fields) do
    packet[key] = value
  end
  return protobuf.field(1, protobuf.encode("TracePacket", packet))
end

function perfetto.bytes(items)
  local parts, bundle = {}, nil
  for _, item in ipairs(items) do
    if type(item) == "table" and item[1] then
      if not bundle or bundle.cpu ~= (item.cpu or 0) then
        bundle = { cpu = item.cpu or 0, event = {} }
        parts[#parts + 1] = { ftrace_events = bundle }
      end
      bundle.event[#bundle.event + 1] = perfetto.event(item)
    else
      parts[#parts + 1], bundle = item, nil
    end
  end
  for i, part in ipairs(parts) do
    parts[i] = type(part) == "string" and part or perfetto.packet(part)
  end
  return table.concat(parts)
end

--- The path of a new file.
function perfetto.file(items)
  return cli.write(cli.folder() .. "/trace.pb", perfetto.bytes(items))
end

function perfetto.load(items) return assert(tracelua.load(perfetto.file(items))) end

local STATES = { R = 0, S = 1, D = 2, X = 0x10, ["R+"] = 0x100 } -- as in Linux 4.14 and later

--- A sched_switch between two tids, whose threads are named "t" and the tid.
function perfetto.switch(ts, cpu, prev, next, state)
  return {
    ts, "sched_switch", cpu = cpu, tid = prev,
    {
      prev_pid = prev, prev_comm = "t" .. prev, prev_prio = 120,
      next_pid = next, next_comm = "t" .. next, next_prio = 120,
      prev_state = STATES[state] or state or STATES.S,
    },
  }
end

function perfetto.marker(ts, tid, text)
  return { ts, "print", { buf = text .. "\n" }, tid = tid }
end

--- The packet of a track event on the track `uuid`, with any further `fields`.
function perfetto.track_event(ts, type, uuid, name, fields)
  fields = fields or {}
  fields.type, fields.track_uuid, fields.name = type, uuid, name
  return { timestamp = ts, track_event = fields }
end

--- Each row as a list of the cells that `columns` names, between spaces.
function perfetto.rows(t, columns)
  local names = {}
  for name in columns:gmatch("%S+") do
    table.insert(names, name)
  end
  return cells.rows(t, names, perfetto.NIL)
end

--- The sum of a stat, which is 0 if it was never counted.
function perfetto.stat(trace, name) return trace.stats:where { name = name }:col("value"):sum() end

return perfetto
