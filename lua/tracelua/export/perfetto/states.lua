-- Scheduling that no sched_switch told of, as from perf's switch records or a kernel without
-- ftrace. Its runs may leave holes or lack a CPU, which switches cannot say. Viewers get Perfetto's
-- events for the state of one thread, and traceLua gets what those leave out beside them.

local ranking = require "tracelua.std.ranking"
local streams = require "tracelua.export.perfetto.streams"

local states = {}

-- Perfetto's number for `state`. Any other, or none, shows as an ordinary sleep.
local NUMBER = "case(state == 'Created', 1, state == 'Running', 3, state glob 'R*', 2, "
  .. "state == 'D', 5, state == 'T', 6, state == 'Z', 7, state == 'X', 8, 4)"

function states.add(list, trace)
  local runs = ranking.numbered(trace.sched, "run")
  local waits = trace.thread_state:where("state ~= 'Running'"):select("ts", "utid", "state")
  local ends = runs:where("not open")
    :select("ts = ts + dur", "order = 2 * run + 1", "utid", "cpu", "end_state", "leaves = true")
  local by = { "ts", "utid" }
  local changes = waits:join(ends, { by = by, how = "anti" }):derive("order", 0)
    :concat(ends:join(waits:head(1, { by = by }), { by = by, how = "left" }))
    :concat(runs:select("ts", "order = 2 * run", "utid", "cpu", "priority", "state = 'Running'"))
    :sort("ts", "order"):derive("number", NUMBER)
    :derive("is_thread", "utid ~= 0") -- a viewer takes a CPU without a thread for idle
  local of_tasks = trace.metadata.sched_scope == "tasks" or nil
  streams.packets(list, changes, function(columns)
    return {
      generic_kernel_task_state_event = {
        _when = columns.is_thread, tid = columns.tid, comm = columns.thread_name,
        state = columns.number, cpu = columns.cpu, prio = columns.priority, only_for_viewers = true,
      },
      exported_state = {
        tid = columns.tid, name = columns.thread_name, state = columns.state, cpu = columns.cpu,
        priority = columns.priority, leaves = columns.leaves, end_state = columns.end_state,
        of_tasks = of_tasks,
      },
    }
  end)
end

return states
