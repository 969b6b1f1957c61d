-- Recording on this machine: finding its recorders, and running one. Each is a driver, as
-- tracelua.record.session describes.

local jobs = require "tracelua.record.jobs"
local lfs = require "lfs"
local perf = require "tracelua.record.perf"
local perfetto = require "tracelua.record.perfetto"
local program = require "tracelua.program"
local shell = require "tracelua.record.shell"
local trace_cmd = require "tracelua.record.trace_cmd"

local host = {}

local NEEDS_ROOT = "To record a whole machine, run traceLua as root."
local TOKEN = "traceLua is recording\n"
local WARM_UP = 2 -- seconds, in which Perfetto's data sources start

local function open_tracefs(name, mode)
  return io.open("/sys/kernel/tracing/" .. name, mode)
    or io.open("/sys/kernel/debug/tracing/" .. name, mode)
end

-- trace-cmd and perf record for as long as a program of their own runs. That is `cat` here. Its
-- echo shows that the recording has begun, and it ends with its input, so the recorder finishes and
-- resets the kernel however we end. `has_begun`, if given, is called before the command starts.
local function hold(words, request, has_begun)
  words = shell.flatten { words, request.passed, { "cat" } }
  local recorder = jobs.detach(words, request.folder, true)
  recorder:send(TOKEN)
  while not recorder:output():find(TOKEN, 1, true) do
    if recorder:status() then recorder:fail("record", NEEDS_ROOT) end
    program.sleep(jobs.POLL_MS // 10)
  end
  if has_begun then has_begun() end
  local running = { command = request.program[1] and jobs.start(request.program) }
  function running.has_ended() return recorder:status() end
  function running.finish()
    if recorder:wait() ~= 0 then return function() recorder:fail("finish") end end
  end
  return running
end

local with_trace_cmd = { name = "trace-cmd", target = { recorder = trace_cmd, linux = true } }

function with_trace_cmd.is_installed() return jobs.exists("trace-cmd") end

function with_trace_cmd.ask_kernel(target, request)
  target.events = jobs.events_in(jobs.run({ "trace-cmd", "list", "-e" }, request.folder))
  target.tracers = jobs.set_of(jobs.run({ "trace-cmd", "list", "-t" }, request.folder), "%S+")
end

-- A trace.dat does not say which events were on, so one that never fired would pass for unrecorded.
-- The kernel does say, and these markers put that into the trace.
local function mark_enabled(events)
  local listed <close> = open_tracefs("set_event")
  local enabled = jobs.events_in(listed and listed:read("a"))
  for _, event in ipairs(events) do
    local marker <close> = enabled[event] and open_tracefs("trace_marker", "w")
    if marker then marker:write("traceLua enabled ", event, "\n") end
  end
end

function with_trace_cmd.start(plan, request)
  local words = shell.flatten(trace_cmd.command(plan, request.path))
  return hold(words, request, function() mark_enabled(plan.events) end)
end

local with_perf = { name = "perf", target = { recorder = perf, linux = true } }

function with_perf.is_installed() return jobs.exists("perf") end

function with_perf.ask_kernel(target, request)
  local listed = jobs.run({ "perf", "list", "--raw-dump", "tracepoint" }, request.folder)
  target.events = jobs.events_in(listed)
end

local function may_profile_kernel()
  local setting <close> = io.open("/proc/sys/kernel/perf_event_paranoid")
  return lfs.attributes("/proc/self", "uid") == 0 or (setting and setting:read("n") or 2) < 2
end

-- Kernel events tell of a program's wakers and rivals too, so they are taken from every task.
-- Without any, perf follows just the program, which takes no privileges.
function with_perf.start(plan, request)
  local everything = plan.events[1] ~= nil or not request.program[1]
  local words = shell.flatten(perf.command(plan, request.path, everything))
  if everything then return hold(words, request) end
  -- perf gives up the kernel's samples by itself, but not its stacks, which some kernels refuse.
  if not may_profile_kernel() then table.insert(words, "--user-callchains") end
  local recorder = jobs.start(shell.flatten { words, request.passed, { "--" }, request.program })
  local running = { command = recorder, has_ended = function() end }
  function running.finish()
    if recorder:wait() ~= 0 then return function() recorder:fail("record") end end
  end
  return running
end

local with_perfetto = { name = "perfetto", target = { recorder = perfetto, linux = true } }

-- tracebox has Perfetto's services in it, whereas `perfetto` needs them to be running.
function with_perfetto.is_installed(request)
  if jobs.exists("tracebox") then return true end
  return jobs.exists("perfetto") and jobs.run({ "perfetto", "--query" }, request.folder) ~= nil
end

-- The services of `perfetto` may have rights that we lack.
function with_perfetto.ask_kernel(target)
  local file <close> = open_tracefs("available_events")
  if file then target.events = jobs.events_in(file:read("a")) end
  if not file and jobs.exists("tracebox") then target.events = {} end
end

function with_perfetto.start(plan, request)
  local name = jobs.exists("tracebox") and "tracebox" or "perfetto"
  local words = shell.flatten { { name, "--txt", "-c", "-", "-o", request.path }, request.passed }
  local recorder = jobs.detach(words, request.folder)
  recorder:send(perfetto.config(plan, nil))
  recorder:end_input()
  jobs.pause(WARM_UP)
  if recorder:status() then recorder:fail("record", NEEDS_ROOT) end
  local running = { command = request.program[1] and jobs.start(request.program) }
  function running.has_ended() return recorder:status() end
  function running.finish()
    recorder:terminate()
    if recorder:wait() ~= 0 then return function() recorder:fail("finish") end end
  end
  return running
end

--- In the order in which they are preferred, where they can record the same.
host.DRIVERS = { with_perfetto, with_trace_cmd, with_perf }

return host
