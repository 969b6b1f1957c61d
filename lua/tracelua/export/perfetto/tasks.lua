-- Threads and processes. Packets name them by ids that the kernel reuses, so each is described once
-- its id has become its own, and its birth and death are written where they are known.

local core = require "tracelua.core"
local streams = require "tracelua.export.perfetto.streams"

local tasks = {}

local CLONE_THREAD = 0x10000
local FITS_LINUX = "(tid < 1 << 31)"

--- The uuids of the tracks that stand for a thread or a process, as expressions.
tasks.THREAD_UUID, tasks.PROCESS_UUID = "(utid + (2 << 32))", "(upid + (3 << 32))"

--- The type of the track that holds a thread's own slices.
tasks.OWN_TRACK = "thread_execution"

local function first_uses(trace, reused)
  local uses = reused:select("utid", "ts = end_ts")
  for _, name in ipairs { "sched", "thread_state", "wakeup", "slice", "counter", "sample" } do
    local rows = trace[name]:join(reused, { by = "utid", how = "semi" })
    uses = uses:concat(rows:group_by("utid"):agg("ts = min(ts)"))
  end
  return uses:group_by("utid"):agg("first_use = min(ts)")
end

-- Beside the scheduler's events, other data does not move the trace's start.
local function earliest(trace)
  local ts = trace.start_ts
  for _, name in ipairs { "slice", "sample" } do
    ts = math.min(ts, trace[name]:col("ts"):min() or ts)
  end
  return ts
end

--- The threads that live in the trace or the window, with `ts`, the time at which to describe each.
function tasks.threads(trace)
  local from, to = earliest(trace), trace.end_ts
  local threads = trace.thread
    :where("utid ~= 0 and not (end_ts < $1 or start_ts > $2)", from, to)
    :derive("ts", "utid"):shift("utid", { by = "tid" }):shift("end_ts", { by = "tid" })
    :derive("is_born", core.expr("start_ts >= $1", from))
  -- One that took over an id unseen may be described only when it first does something.
  local usurpers = threads:where("not is_born and utid_shift ~= nil and end_ts_shift == nil")
  threads = threads:join(first_uses(trace, usurpers), { by = "utid", how = "left" })
    :derive("ts", core.expr("least($2, case(is_born, start_ts + 1, utid_shift == nil, $1, "
      .. "coalesce(end_ts_shift + 1, first_use, $2)))", from, to))
  local mains = threads:where("is_main_thread"):group_by("upid"):agg("main_ts = min(ts)")
  return threads:join(mains, { by = "upid", how = "left" })
    :derive("ts", "iif(main_ts > ts, main_ts, ts)"):sort("ts")
end

-- A reader takes a command line's first part for the name, and cuts a lone part at a space.
local function rest_of_command(process)
  local name, line = process.name, process.cmdline
  if not name then return nil end
  if line and line:sub(1, #name + 1) == name .. " " then return line:sub(#name + 2) end
  return name:find(" ") and "" or nil
end

local function processes_of(trace, threads)
  local lives = threads:where("upid ~= nil and upid ~= 0"):group_by("upid"):agg("ts = min(ts)")
  local processes = trace.process:join(lives, { by = "upid" })
  local parents = processes:select("parent_upid = upid", "ppid = pid", "from = ts", "to = end_ts")
  -- Readers cut the queue from the name of a worker whose parent they know.
  local has_queue = "match(name, '^kworker/.*[-+]') ~= nil"
  return processes:join(parents, { by = "parent_upid", how = "left" })
    :derive("ppid", ("iif(from <= ts and not (to <= ts or %s), ppid, nil)"):format(has_queue))
    :derive("rest", rest_of_command):sort("ts")
end

--- Adds the streams that describe the threads and their processes.
function tasks.add_descriptions(list, trace, threads)
  local processes = processes_of(trace, threads):derive("uuid", tasks.PROCESS_UUID)
  streams.packets(list, processes:where("name ~= nil"), function(columns)
    local process = {
      pid = columns.pid, ppid = columns.ppid, uid = columns.uid,
      cmdline = { columns.name, columns.rest },
    }
    return { process_tree = { processes = { process } } }
  end)
  local members = threads:where("pid > 0"):derive("uuid", tasks.THREAD_UUID)
  streams.packets(list, members:where(FITS_LINUX), function(columns)
    local thread = { tid = columns.tid, tgid = columns.pid, name = columns.name }
    return { process_tree = { threads = { thread } } }
  end)
  streams.packets(list, members:where("not " .. FITS_LINUX), function(columns)
    local thread = { tid = columns.tid, pid = columns.pid, comm = columns.name }
    return { generic_kernel_process_tree = { threads = { thread } } }
  end)

  local with_tracks = processes:join(trace.track, { by = "upid", how = "semi" })
  streams.packets(list, with_tracks, function(columns)
    local process = { pid = columns.pid, process_name = columns.name }
    return { track_descriptor = { uuid = columns.uuid, process = process } }
  end)
  -- Perfetto takes a second descriptor of a thread for a new thread, so this one does for both the
  -- thread and the track of its own slices.
  streams.packets(list, members:join(trace.track, { by = "utid", how = "semi" }), function(columns)
    return {
      track_descriptor = {
        uuid = columns.uuid,
        thread = { pid = columns.pid, tid = columns.tid, thread_name = columns.name },
        exported = { type = tasks.OWN_TRACK, tid = columns.tid, pid = columns.pid },
      },
    }
  end)
end

-- Kernel events would suggest a kernel trace, so without one only a reused id gets them.
local function told_by_events(trace, threads)
  local cpu = trace.sched:head(1):col("cpu")[1] or 0
  threads = threads:where(FITS_LINUX):derive("cpu", cpu):derive("comm", "coalesce(name, '')")
  if trace:has("ftrace_event") then return threads end
  return threads:join(threads:where("utid_shift ~= nil"), { by = "tid", how = "semi" })
end

--- A birth makes a thread runnable, so one that did not is left out, unless it reuses an id. A new
--- thread joins its creator's process, for which the main thread will do.
function tasks.add_births(list, trace, threads)
  local born = told_by_events(trace, threads):where("is_born"):derive("ts", "start_ts"):sort("ts")
  local creators = trace.thread_state:join(born, { by = { "ts", "utid" }, how = "semi" })
    :head(1, { by = "utid" }):select("born_utid = utid", "utid = waker_utid")
    :select("utid = born_utid", "creator = tid")
  born = born:join(creators, { by = "utid", how = "left" })
    :where("creator ~= nil or utid_shift ~= nil")
    :derive("creator", "coalesce(creator, iif(is_main_thread, 0, pid))"):where("creator ~= nil")
    :derive("flags", core.expr("iif(is_main_thread, 0, $1)", CLONE_THREAD))
  streams.events(list, born, function(columns)
    return {
      pid = columns.creator,
      task_newtask = { pid = columns.tid, comm = columns.comm, clone_flags = columns.flags },
    }
  end)
end

function tasks.add_deaths(list, trace, threads)
  local dead = told_by_events(trace, threads):where("end_ts <= $1", trace.end_ts)
  streams.events(list, dead:derive("ts", "end_ts"):sort("ts"), function(columns)
    return { sched_process_free = { pid = columns.tid, comm = columns.comm } }
  end)
end

return tasks
