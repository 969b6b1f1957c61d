-- One recording: choosing its recorder, and running that until it is time to stop.
--
-- A request is what the user asked for:
--   metrics    declarations           app        as for a target of tracelua.record.plan
--   recorder   a driver's name        serial     that of an Android device, or "" for adb's choice
--   duration   in nanoseconds         program    words to run meanwhile, perhaps none
--   passed     words for the recorder
--   folder     for temporary files    path       of the trace, in that folder
--
-- A driver is a recorder in one place:
--   name, target
--   is_installed(request)         only on this machine
--   ask_kernel(target, request)   sets what the kernel has
--   start(plan, request)          returns once it records, with:
--     command       the job that runs the program, if there is one
--     has_ended()   whether the recorder stopped by itself
--     finish()      completes the file. If the recorder failed at that, it returns a function that
--                   raises its complaint, for use if the file turns out to be no trace

local adb = require "tracelua.record.adb"
local console = require "tracelua.base.console"
local fail = require "tracelua.base.fail"
local host = require "tracelua.record.host"
local jobs = require "tracelua.record.jobs"
local plan = require "tracelua.record.plan"
local program = require "tracelua.program"
local system = require "tracelua.system"

local session = {}

-- Listing a kernel's events may mount tracefs, so it is not done for a recording that needs none.
local function plan_for(driver, request)
  local target = setmetatable({ app = request.app }, { __index = driver.target })
  local made = plan.whole(request.metrics, target)
  if not (made.events[1] or made.tracer) then return made end
  driver.ask_kernel(target, request)
  return plan.whole(request.metrics, target)
end

-- Of the two that can sample, perf is better: it names its samples without a further step.
local function is_better(made, best)
  if #made.unmet ~= #best.unmet then return #made.unmet < #best.unmet end
  if #made.left_out ~= #best.left_out then return #made.left_out < #best.left_out end
  return made.perf[1] ~= nil
end

local function installed_drivers(request)
  local drivers = {}
  for _, driver in ipairs(host.DRIVERS) do
    local is_wanted = not request.recorder or request.recorder == driver.name
    if is_wanted and driver.is_installed(request) then table.insert(drivers, driver) end
  end
  if drivers[1] then return drivers end
  if request.recorder == "perfetto" then
    fail.with(fail.SCRIPT, "there is neither tracebox nor a perfetto whose services are running")
  elseif request.recorder then
    fail.with(fail.SCRIPT, "%s is not installed", request.recorder)
  end
  fail.with(fail.SCRIPT, "no recorder is installed: record needs trace-cmd, perf or Perfetto's "
    .. "tracebox, or --adb for an Android device")
end

--- The driver that can answer the most of a request, and its plan.
function session.choose(request)
  local drivers = request.serial and { adb.driver(request.serial, request) }
    or installed_drivers(request)
  local best, best_plan
  for _, driver in ipairs(drivers) do
    local made = plan_for(driver, request)
    if not best or is_better(made, best_plan) then best, best_plan = driver, made end
  end
  return best, best_plan
end

-- A program has the terminal to itself, so there is no progress bar beside one.
local function await_end(running, seconds)
  local progress = not running.command and console.progress()
  local began = system.now()
  while not (program.was_asked_to_end() or running.has_ended()) do
    local passed = system.now() - began
    if seconds and passed >= seconds or running.command and running.command:status() then break end
    if progress and seconds then
      progress(passed / seconds, ("recording, %.0f s left"):format(math.ceil(seconds - passed)))
    elseif progress then
      progress(0, ("recording for %.0f s"):format(passed // 1))
    end
    program.sleep(jobs.POLL_MS)
  end
  console.clear()
end

--- Records to `request.path`. The first Ctrl-C or SIGTERM ends the recording and not us. Returns
--- { failure, complain }: the exit status of a program that failed by itself, and what the driver's
--- `finish` gave.
function session.record(driver, made, request)
  program.defer_ending()
  local running = driver.start(made, request)
  await_end(running, request.duration and request.duration / 1e9)

  local command, outcome = running.command, {}
  if command then
    local status = command:status()
    if status ~= 0 and not program.was_asked_to_end() then outcome.failure = status end
    command:terminate()
  end
  outcome.complain = running.finish()
  return outcome
end

return session
