-- A made-up recording of a phone, examples/android.pb: a shop app is launched cold, and then
-- scrolled for 60 frames, of which three miss. `make examples/android.pb` writes it again.

local perfetto = require "tests.support.perfetto"

local PACKAGE = "com.example.shop"
local START, MS, HARD_IRQ = 100000000000, 1000000, 0x08

-- Each thread has a CPU to itself.
local AM = { tid = 1010, pid = 1000, cpu = 0, name = "ActivityManager" }
local BINDER = { tid = 1020, pid = 1000, cpu = 1, name = "binder:1000_1" }
local MAIN = { tid = 2000, pid = 2000, cpu = 2, name = "example.shop" }
local RENDER = { tid = 2010, pid = 2000, cpu = 3, name = "RenderThread" }
local LOADER = { tid = 2020, pid = 2000, cpu = 4, name = "ImageLoader" }
local COMPOSITOR = 600

local events, packets = {}, {}

local function at(ms) return START + math.floor(ms * MS + 0.5) end

local function event(ms, thread, name, fields, tid)
  events[#events + 1] =
    { at(ms), name, fields, cpu = thread.cpu, tid = tid or thread.tid, order = #events }
end

local function mark(ms, thread, format, ...)
  event(ms, thread, "print", { buf = format:format(thread.pid, ...) .. "\n" })
end

local function slice(from, to, thread, name)
  mark(from, thread, "B|%d|%s", name)
  mark(to, thread, "E|%d")
end

-- The thread is woken at `woken` by `waker`, or else by an interrupt, and runs after 0.1 ms or at
-- `more.from`. It then sleeps, or with `more.io` blocks.
local function run(thread, woken, to, waker, more)
  more = more or {}
  local waking = { pid = thread.tid, comm = thread.name, prio = 120, target_cpu = thread.cpu }
  event(woken, waker or thread, "sched_waking", waking, not waker and 0 or nil)
  events[#events].flags = waker and 0 or HARD_IRQ
  event(more.from or woken + 0.1, thread, "sched_switch",
    { prev_pid = 0, prev_state = 0, next_pid = thread.tid, next_comm = thread.name }, 0)
  event(to, thread, "sched_switch", {
    prev_pid = thread.tid, prev_comm = thread.name, prev_state = more.io and 2 or 1, next_pid = 0,
  })
  if more.io then event(to, thread, "sched_blocked_reason", { pid = thread.tid, io_wait = 1 }) end
end

local cookies = 0

local function timeline(from, to, kind, fields)
  cookies = cookies + 1
  fields.cookie = cookies
  packets[#packets + 1] = { timestamp = at(from), frame_timeline_event = { [kind] = fields } }
  packets[#packets + 1] =
    { timestamp = at(to), frame_timeline_event = { frame_end = { cookie = cookies } } }
end

local function frame(token, due, from, to, jank)
  local function told(pid, more)
    more.token, more.pid = token + (pid == COMPOSITOR and 1 or 0), pid
    return more
  end
  local late = jank > 1 and 2 or 1
  timeline(due, due + 16.6, "expected_surface_frame_start", told(MAIN.pid, {}))
  timeline(from, to, "actual_surface_frame_start", told(MAIN.pid, {
    display_frame_token = token + 1, layer_name = "TX - " .. PACKAGE, present_type = late,
    jank_type = jank,
  }))
  timeline(to + 1, to + 9, "expected_display_frame_start", told(COMPOSITOR, {}))
  timeline(to + 1, to + (jank == 16 and 19 or 6), "actual_display_frame_start",
    told(COMPOSITOR, { present_type = jank == 16 and 2 or 1, jank_type = jank == 16 and 16 or 1 }))
end

local function launch()
  run(AM, 0, 1)
  run(BINDER, 1, 2)
  run(AM, 40, 62)
  mark(41, AM, "S|%d|launchingActivity#1|0")
  mark(50, AM, "S|%d|launching: %s|0", PACKAGE)
  event(60, AM, "task_newtask", { pid = MAIN.tid, comm = "main", clone_flags = 0 })
  run(MAIN, 60, 100, AM, { from = 64, io = true })
  run(MAIN, 118, 150)
  slice(70, 140, MAIN, "bindApplication")
  slice(95, 125, MAIN, "OpenDexFilesFromOat")
  run(BINDER, 149.9, 181, MAIN, { from = 156 })
  slice(157, 180, BINDER, "getPackageInfo")
  run(MAIN, 180.5, 241, BINDER)
  slice(145, 215, MAIN, "activityStart")
  slice(185, 210, MAIN, "inflate")
  slice(216, 222, MAIN, "activityResume")
  slice(224, 240.5, MAIN, "Choreographer#doFrame 98")
  run(RENDER, 240, 257, MAIN)
  slice(240.2, 256, RENDER, "DrawFrames 98")
  run(AM, 256.5, 262, RENDER)
  mark(260, AM, "F|%d|launching: %s|0", PACKAGE)
  mark(260, AM, "F|%d|launchingActivity#1|0")
  mark(260.1, AM, "N|%d|launches|launchingActivity#1:completed-cold:%s", PACKAGE)
  run(MAIN, 380, 383)
  slice(381, 382, MAIN, "reportFullyDrawn() for MainActivity")
end

-- Returns when the next frame is due.
local function draw(n, due)
  local token, done = 100 + 2 * n, due + 3 + n % 4 / 2
  if n == 20 then -- waits for a picture
    run(MAIN, due, due + 2)
    run(LOADER, due + 1.9, due + 31, MAIN)
    slice(due + 2.5, due + 30, LOADER, "decodeBitmap")
    slice(due + 1.5, due + 31, MAIN, "RV OnBindView")
    done = due + 34
    run(MAIN, due + 30.5, done, LOADER)
  else
    local from = due + (n == 45 and 14 or 0.1) -- waits for a CPU
    done = done + from - due
    run(MAIN, due, done, nil, { from = from })
  end
  local began = due + (n == 45 and 14.1 or 0.2)
  slice(began, done - 0.1, MAIN, "Choreographer#doFrame " .. token)
  run(RENDER, done - 0.2, done + 3, MAIN)
  slice(done, done + 2.9, RENDER, "DrawFrames " .. token)
  frame(token, due, began, done + 3, done + 3 > due + 16.6 and 64 or n == 33 and 16 or 1)
  return due + 16.6 * math.ceil((done + 3 - due) / 16.6)
end

-- Each rail's name, subsystem, and mW during the launch and after it.
local RAILS = {
  { "VDD_CPU_BIG", "CPU(BIG)", 900, 120 }, { "VDD_CPU_LITTLE", "CPU(LITTLE)", 260, 150 },
  { "VSYS_DISPLAY", "Display", 310, 310 }, { "VDD_GPU", "GPU", 20, 90 },
}

local function power()
  local names = {}
  for i, rail in ipairs(RAILS) do
    names[i] = { index = i, rail_name = rail[1], subsys_name = rail[2] }
  end
  packets[#packets + 1] = { timestamp = START, power_rails = { rail_descriptor = names } }
  for ms = 0, 1500, 250 do
    local readings = {}
    for i, rail in ipairs(RAILS) do
      local used = math.min(ms, 250) * rail[3] + math.max(ms - 250, 0) * rail[4]
      readings[i] = { index = i, timestamp_ms = at(ms) // MS, energy = 5000000 * i + used }
    end
    packets[#packets + 1] = { timestamp = at(ms + 2), power_rails = { energy_data = readings } }
    packets[#packets + 1] = {
      timestamp = at(ms),
      battery = { charge_counter_uah = 3000000 - ms // 16, current_ua = -225000 },
    }
  end
end

local function name(ms, pid, process, uid, ...)
  local threads = {}
  for i, thread in ipairs { ... } do
    threads[i] = { tid = thread.tid, tgid = pid, name = thread.name }
  end
  local processes = { { pid = pid, cmdline = { process }, uid = uid } }
  packets[#packets + 1] =
    { timestamp = at(ms), process_tree = { processes = processes, threads = threads } }
end

packets[1] = { packages_list = { packages = { { name = PACKAGE, uid = 10123 } } } }
name(0, AM.pid, "system_server", 1000, AM, BINDER)
name(0, COMPOSITOR, "surfaceflinger", 1000)
name(65, MAIN.pid, PACKAGE, 10123, RENDER, LOADER)
launch()
local due = 400
for n = 1, 60 do due = draw(n, due) end
run(AM, 1499, 1500)
mark(381.2, MAIN, "G|%d|WakeLocks|shop:sync|1")
mark(1397, MAIN, "H|%d|WakeLocks|1")
mark(41.5, AM, "G|%d|WakeLocks|*launch*|2")
mark(261, AM, "H|%d|WakeLocks|2")
power()

table.sort(events, function(a, b)
  if a.cpu ~= b.cpu then return a.cpu < b.cpu end
  return a[1] < b[1] or a[1] == b[1] and a.order < b.order
end)
return perfetto.bytes { perfetto.linux("6.1.0", "aarch64") } .. perfetto.bytes(events)
  .. perfetto.bytes(packets)
