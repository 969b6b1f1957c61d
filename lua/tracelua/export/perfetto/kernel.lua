-- Scheduling, as the kernel events that give its rows; and suspends.

local core = require "tracelua.core"
local ranking = require "tracelua.std.ranking"
local streams = require "tracelua.export.perfetto.streams"

local kernel = {}

-- Readers decode prev_state by the kernel's release, and take one that is not named for 4.4. These
-- are the letters of its bits, from the lowest.
local function state_letters(metadata)
  local major, minor = tostring(metadata.system_release):match("^(%d+)%.(%d+)")
  local version = major and (metadata.system_name or "Linux") == "Linux"
    and tonumber(major) * 1000 + tonumber(minor) or 4004
  if version >= 4014 then return "SDTtXZPI+" end
  return version >= 4008 and "SDTtXZxKWPN +" or "SDTtXZxKWPN+"
end

local INVALID_STATE = 1 << 13

local function state_bits(state, letters)
  if state == "I" and not letters:find("I") then state = "DN" end
  local bits = 0
  for letter in state:gmatch("[^R]") do
    local position = letters:find(letter, 1, true)
    if position then bits = bits | 1 << position - 1 end
  end
  return bits
end

-- For the switches that follow no run, or one whose end was not seen: the thread that left the CPU.
-- A window clips every state to its start, where the states therefore tell nothing.
local function unseen_leavers(trace, switches)
  local ends = trace.sched:where("not open"):select("ts = ts + dur", "utid")
  local states = trace.thread_state:join(switches, { by = "ts", how = "semi" })
    :where("state ~= 'Running' and waker_utid == nil and (ts > $1 or not $2)",
      trace.start_ts, trace.is_window)
    :join(ends, { by = { "ts", "utid" }, how = "anti" }):select("ts", "utid", "state")
  local lead_ins = trace.cpu:select("cpu", "ts = lead_in_ts + lead_in_dur", "lead_in_utid")
  return switches:select("ts", "cpu")
    :join(lead_ins, { by = { "ts", "cpu" }, how = "left" })
    :join(states:head(1, { by = "ts" }), { by = "ts", how = "left" })
    :select("ts", "cpu", "utid = coalesce(lead_in_utid, utid, 0)")
    :join(states, { by = { "ts", "utid" }, how = "left" })
    :head(1, { by = { "ts", "cpu" } })
    :select("ts", "cpu", "unseen_utid = utid", "unseen_state = coalesce(state, 'R')")
end

local function switches_of(trace)
  local rows = trace.sched:select("ts", "cpu", "utid", "priority", "end_state", "open")
  for _, name in ipairs { "utid", "priority", "end_state", "open" } do
    rows = rows:shift(name, { by = "cpu" })
  end
  rows = rows:derive("is_seen", "open_shift == false")
  rows = rows:join(unseen_leavers(trace, rows:where("not is_seen")), {
    by = { "ts", "cpu" }, how = "left",
  })
  rows = rows:select("ts", "cpu", "next_tid = tid", "next_name = coalesce(thread_name, '')",
    "priority", "prev_priority = iif(is_seen, priority_shift, 120)",
    "utid = iif(is_seen, utid_shift, unseen_utid)",
    "state = iif(is_seen, end_state_shift, unseen_state)")
  local letters = state_letters(trace.metadata)
  local states = rows:distinct("state"):derive("bits", function(row)
    return row.state and state_bits(row.state, letters) or INVALID_STATE
  end)
  return rows:join(states, { by = "state", how = "left" })
    :derive("bits", core.expr("coalesce(bits, $1)", INVALID_STATE))
end

local IN_INTERRUPT = 0x08

local function wakings_of(trace)
  local contexts = trace.thread_state:where("irq_context ~= nil")
    :select("ts", "utid", core.expr("flags = iif(irq_context, $1, 0)", IN_INTERRUPT))
    :head(1, { by = { "ts", "utid" } })
  return trace.wakeup:join(contexts, { by = { "ts", "utid" }, how = "left" })
    :select("ts", "cpu", "target_cpu", "flags", "woken_utid = utid", "woken_tid = tid",
      "woken_name = coalesce(thread_name, '')", "utid = waker_utid")
end

local function waking_template(columns)
  return {
    pid = columns.tid, common_flags = columns.flags,
    sched_waking = {
      comm = columns.woken_name, pid = columns.woken_tid, target_cpu = columns.target_cpu,
    },
  }
end

-- A function's name is interned, as a recorder does when it symbolizes.
local function add_blocked_reasons(list, trace)
  local rows = trace.thread_state:where("io_wait ~= nil")
  if #rows == 0 then return end
  -- On the CPU that the thread left, the event is sure to be read after the switch.
  local ends = trace.sched:where("end_state ~= 'R' and end_state ~= 'R+'")
    :join(rows:distinct("utid"), { by = "utid", how = "semi" })
    :select("ts = ts + dur", "utid", "cpu")
  rows = rows:select("ts", "utid", "io_wait", "name = blocked_function")
    :join(ends:head(1, { by = { "ts", "utid" } }), { by = { "ts", "utid" }, how = "left" })
    :derive("cpu", core.expr("coalesce(cpu, $1)", trace.sched[1].cpu))
  local names = ranking.numbered(rows:where("name ~= nil"):distinct("name"), "iid")
  streams.definitions(list, names, function(columns)
    return { interned_data = { kernel_symbols = { { iid = columns.iid, str = columns.name } } } }
  end)
  rows = rows:join(names, { by = "name", how = "left" })
  streams.events(list, rows, function(columns)
    return {
      sched_blocked_reason = { pid = columns.tid, caller = columns.iid, io_wait = columns.io_wait },
    }
  end)
end

--- Adds the streams of switches and wakings.
function kernel.add_scheduling(list, trace)
  -- A waking goes before the switches of its time, unless its thread only then fell asleep.
  local wakings, by = wakings_of(trace), { ts = "ts", woken_utid = "utid" }
  local sleeps = trace.thread_state:where("dur == 0 and not open and state not glob 'R*'")
  streams.events(list, wakings:join(sleeps, { by = by, how = "anti" }), waking_template)
  if #trace.sched > 0 then
    streams.events(list, switches_of(trace):derive("name", "coalesce(thread_name, '')"),
      function(columns)
        return {
          pid = columns.tid,
          sched_switch = {
            prev_comm = columns.name, prev_pid = columns.tid, prev_prio = columns.prev_priority,
            prev_state = columns.bits, next_comm = columns.next_name, next_pid = columns.next_tid,
            next_prio = columns.priority,
          },
        }
      end)
    add_blocked_reasons(list, trace)
  end
  streams.events(list, wakings:join(sleeps, { by = by, how = "semi" }), waking_template)
end

--- The CPUs for which the export's first switch must not be taken to tell what ran before it.
function kernel.unknown_lead_ins(trace)
  local cpus = {}
  for _, cpu, ts in trace.cpu:each("cpu", "lead_in_ts") do
    if not ts or ts < trace.start_ts then cpus[#cpus + 1] = cpu end
  end
  return cpus
end

function kernel.add_suspends(list, trace)
  local ends = trace.suspend:where("not open"):select("began = ts", "ts = ts + dur", "start = 0")
  local rows = trace.suspend:select("began = ts", "ts", "start = 1"):concat(ends)
  streams.packets(list, rows:sort("ts", "began", "-start"), function(columns)
    return { exported_suspend = { starts = columns.start } }
  end)
end

return kernel
