-- Recording on an Android device, with its own Perfetto.

local android = require "tracelua.record.android"
local fail = require "tracelua.base.fail"
local jobs = require "tracelua.record.jobs"
local perfetto = require "tracelua.record.perfetto"
local shell = require "tracelua.record.shell"

local adb = {}

local TRACES = "/data/misc/perfetto-traces/" -- the one folder in which SELinux lets Perfetto write
local WAITS_SINCE = 13 -- the release whose Perfetto can wait until its data sources have started
local WARM_UP = 2 -- seconds, which they are given before that

-- The device ends a recording by itself, should we be unable to: so long after its time is up, or
-- after so long if it has none. Both are nanoseconds.
local SPARE, LONGEST = 5 * 1000000000, 3600 * 1000000000

local AWAIT_END = 'while [ -d "/proc/$0" ]; do sleep 0.2; done'

local Device = {}
Device.__index = Device

function Device:adb(...)
  if self.serial == "" then return { "adb", ... } end
  return { "adb", "-s", self.serial, ... }
end

-- adb joins its arguments with blanks, and hands that line to the device's shell.
function Device:shell(words) return self:adb("shell", (shell.line(words):gsub("^%-", "''-"))) end

function Device:run(words, input) return jobs.run(self:shell(words), self.folder, input) end

local function release_of(device)
  local said, job = device:run { "getprop", "ro.build.version.sdk" }
  local level = said and math.tointeger(tonumber(said))
  if not level then job:fail("reach the device") end
  local release = android.release_of(level)
  if release < android.OLDEST then
    fail.with(fail.INCONCLUSIVE, "record needs Android %d or later, and this is API level %d",
      android.OLDEST, level)
  end
  return release
end

-- On a user build the list may be unreadable. Perfetto then skips the events that it cannot find.
local function ask_kernel(device, target)
  local events = jobs.events_in(device:run { "cat", "/sys/kernel/tracing/available_events" })
  if next(events) then target.events = events end
end

-- One category that atrace does not know can cost all the markers.
local function categories_of(device)
  local listed = device:run { "atrace", "--list_categories" }
  local categories = jobs.set_of(listed, "([%w_]+) %- ")
  return next(categories) and categories or nil
end

local function start_perfetto(device, plan, request, remote)
  local release = plan.target.android
  local background = release >= WAITS_SINCE and "--background-wait" or "--background"
  local words = { "perfetto", background, "--txt", "-c", "-", "-o", remote }
  local config = perfetto.config(plan, request.duration and request.duration + SPARE or LONGEST)
  local said, job = device:run(shell.flatten { words, request.passed }, config)
  local pid = said and ("\n" .. said .. "\n"):match("\n(%d+)\r?\n")
  if not pid then job:fail("start Perfetto") end
  if release < WAITS_SINCE then jobs.pause(WARM_UP) end
  return pid
end

local function start(device, plan, request)
  local name = ("traceLua-%s-%06x.pftrace"):format(os.date("%Y%m%d-%H%M%S"), math.random(0xffffff))
  local remote = TRACES .. name
  local pid = start_perfetto(device, plan, request, remote)
  local running = { command = request.program[1] and jobs.start(device:shell(request.program)) }
  function running.has_ended() end -- asking would disturb what is measured

  function running.finish()
    device:run { "kill", "-TERM", pid }
    local remark = "What was recorded stays on the device: "
      .. shell.line(device:adb("pull", remote))
    if plan.target.android == 10 then
      remark = remark .. "\nAndroid 10 may first need: adb shell setprop persist.traced.enable 1"
    end
    local done, job = device:run { "sh", "-c", AWAIT_END, pid }
    if not done then job:fail("wait for Perfetto", remark) end
    done, job = jobs.run(device:adb("pull", remote, request.path), device.folder)
    if not done then job:fail("fetch the trace", remark) end
    device:run { "rm", "-f", remote }
  end
  return running
end

--- The driver, as tracelua.record.session describes, for the device of that serial number; for ""
--- adb chooses. Raises if it cannot be reached.
function adb.driver(serial, request)
  if not jobs.exists("adb") then fail.with(fail.SCRIPT, "adb is needed, and is not installed") end
  local device = setmetatable({ serial = serial, folder = request.folder }, Device)
  local release = release_of(device)
  return {
    name = ("perfetto on Android %d"):format(release),
    target = { recorder = perfetto, android = release, categories = categories_of(device) },
    ask_kernel = function(target) ask_kernel(device, target) end,
    start = function(plan) return start(device, plan, request) end,
  }
end

return adb
