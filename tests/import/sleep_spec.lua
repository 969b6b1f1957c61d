-- Going to sleep, and what keeps a system from it.

local cli = require "tests.support.cli"
local perfetto = require "tests.support.perfetto"
local tracelua = require "tracelua"

local load, rows, stat = perfetto.load, perfetto.rows, perfetto.stat

local function stage(ts, action, val, start)
  return { ts, "suspend_resume", { action = action, val = val, start = start } }
end

describe("a suspend's stages", function()
  it("are slices, and timekeeping may thaw on another CPU than it froze on", function()
    local trace = load {
      stage(10, "CPU_OFF", 1, 1), stage(20, "CPU_OFF", 1, 0),
      stage(30, "timekeeping_freeze", 4, 1), stage(90, "timekeeping_freeze", 1, 0),
    }
    assert.same({ { 10, 10, "CPU_OFF(1)" }, { 30, 60, "timekeeping_freeze(0)" } },
      rows(trace.slice:where { kind = "suspend_stage" }, "ts dur name"))
    assert.same({ { 30, 60 } }, rows(trace.suspend, "ts dur"))
  end)

  it("end an attempt whose processes would not freeze", function()
    local trace = load {
      stage(10, "suspend_enter", 3, 1), stage(20, "freeze_processes", 0, 1),
      stage(30, "thaw_processes", 0, 1), stage(40, "thaw_processes", 0, 0),
      stage(50, "freeze_processes", 0, 0),
    }
    assert.same({ { 10, 30, false } },
      rows(trace.slice:where { name = "suspend_enter(3)" }, "ts dur open"))
  end)

  it("include the callbacks of devices, which overlap", function()
    local function call(ts, edge, device)
      return { ts, "device_pm_callback_" .. edge, { device = device, driver = "usb" } }
    end
    local trace = load {
      call(10, "start", "1-1"), call(20, "start", "1-2"), call(30, "end", "1-1"),
      call(70, "end", "1-2"),
    }
    assert.same({ { "1-1 usb", 20 }, { "1-2 usb", 50 } }, rows(trace.slice, "name dur"))
  end)

  it("may be only the sleep itself", function()
    local trace = load {
      { 10, "suspend_resume_minimal", { start = 1 } },
      { 50, "suspend_resume_minimal", { start = 0 } },
    }
    assert.same({ { 10, 40 } }, rows(trace.suspend, "ts dur"))
    assert.same({ { 10, 40, "Suspended" } }, rows(trace.slice, "ts dur name"))
  end)
end)

describe("wakeup sources", function()
  it("of one name are held until the last is released", function()
    local function source(ts, edge) return { ts, "wakeup_source_" .. edge, { name = "epoll" } } end
    local trace = load {
      source(5, "deactivate"), source(10, "activate"), source(20, "activate"),
      source(30, "deactivate"), source(40, "deactivate"), source(50, "activate"),
    }
    assert.same({ { 10, 30, false, "Wakelock(epoll)" }, { 50, 0, true, "Wakelock(epoll)" } },
      rows(trace.slice, "ts dur open name"))
  end)

  it("are read from the kernel's text too", function()
    local trace = tracelua.load(cli.write(cli.folder() .. "/trace.txt", table.concat {
      "  a-1 [000] .... 1.000000: wakeup_source_activate: NETLINK rx state=0x3b0001\n",
      "  a-1 [000] .... 1.000002: wakeup_source_deactivate: NETLINK rx state=0x3c0000\n",
    }))
    assert.same({ { "Wakelock(NETLINK rx)", 2000 } }, rows(trace.slice, "name dur"))
  end)
end)

describe("kernel wakelocks", function()
  local NAMES = { { wakelock_id = 1, wakelock_name = "wlan", wakelock_type = 1 } }

  local function poll(ts, ms, names)
    return {
      timestamp = ts, sequence_flags = names and 3 or 2,
      kernel_wakelock_data = { wakelock = names, wakelock_id = { 1 }, time_held_millis = { ms } },
    }
  end

  it("add up, start again with the sequence, and keep the ends of a flat stretch", function()
    local trace = load {
      poll(10, 5, NAMES), poll(20, 0), poll(30, 0), poll(40, 2), poll(50, 9, NAMES),
    }
    assert.same({ { 10, 5000000 }, { 30, 5000000 }, { 40, 7000000 }, { 50, 9000000 } },
      rows(trace.counter, "ts value"))
    assert.same({ { "wlan", "ns", "kernel" } }, rows(trace.track, "name unit description"))
  end)

  it("without a name are a loss", function()
    local trace = load { poll(10, 5, {}) }
    assert.equal(1, stat(trace, "kernel_wakelock_unknown_id"))
    assert.equal("lossy", trace.quality.status)
  end)
end)
