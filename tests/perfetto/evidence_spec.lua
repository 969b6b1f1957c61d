-- What trace:has takes for evidence that something was recorded.

local perfetto = require "tests.support.perfetto"

local load = perfetto.load

local RAN = { ftrace_stats = { phase = 1 } }

local function config(source)
  return { trace_config = { data_sources = { { config = source } } } }
end

local function ftrace(fields) return config { ftrace_config = fields } end

--- Those of some names that the trace has. Both lists are between spaces.
local function had(trace, names)
  local list = {}
  for name in names:gmatch("%S+") do
    if trace:has(name) then list[#list + 1] = name end
  end
  return table.concat(list, " ")
end

describe("a kernel event in the config", function()
  local NAMES = "kill mark_victim binder cpu_idle my_event cpu_frequency"
  local ASKED = ftrace {
    ftrace_events = { "oom/mark_victim", "binder/*", "vendor/my_event" },
    atrace_categories = { "idle" },
  }

  it("was recorded if ftrace is seen to have run", function()
    local all = "kill mark_victim binder cpu_idle my_event"
    assert.equal(all, had(load { ASKED, RAN }, NAMES))
    assert.equal(all, had(load { ASKED, perfetto.switch(10, 0, 0, 5) }, NAMES))
    assert.equal("", had(load { ASKED }, NAMES))
  end)

  it("was not if the trace lists it as failed or unknown", function()
    local stats = { ftrace_stats = {
      phase = 1, failed_ftrace_events = { "oom/mark_victim" },
      unknown_ftrace_events = { "power/cpu_idle", "my_event" },
    } }
    assert.equal("binder", had(load { ASKED, stats }, NAMES))
  end)

  it("was not if it may be among events of an unknown kind", function()
    local event = { timestamp = 1, pid = 5, [999] = "" }
    local unknown = { ftrace_events = { cpu = 0, event = { event } } }
    assert.equal("kill mark_victim binder cpu_idle", had(load { ASKED, unknown }, NAMES))
  end)

  it("must be seen if it always fires", function()
    local asked = ftrace { ftrace_events = { "sched/sched_switch", "sched/sched_waking" } }
    local names = "sched sched_switch sched_waking wakeup"
    assert.equal("", had(load { asked, RAN }, names))
    assert.equal("sched sched_switch", had(load { asked, perfetto.switch(10, 0, 0, 5) }, names))
  end)
end)

describe("atrace", function()
  local ASKED = ftrace { atrace_apps = { "lmkd" } }
  local ANDROID = { system_info = { android_build_fingerprint = "acme/slate" } }

  it("records markers and lmkd's kills on Android", function()
    assert.equal("print kill", had(load { ASKED, ANDROID, RAN }, "print kill"))
  end)

  it("records neither if it failed, or on another system", function()
    local failed = { ftrace_stats = { phase = 1, atrace_errors = "cannot start" } }
    assert.equal("", had(load { ASKED, ANDROID, failed }, "print kill"))
    assert.equal("", had(load { ASKED, perfetto.linux(), RAN }, "print kill"))
  end)
end)

describe("a poll", function()
  local NAMES = "counter cpu_times memory"
  local ASKED = config {
    sys_stats_config = { stat_period_ms = 1 }, process_stats_config = { proc_stats_poll_ms = 1 },
  }

  it("must be seen", function()
    assert.equal("", had(load { ASKED }, NAMES))
    assert.equal(NAMES, had(load {
      ASKED, { timestamp = 1, sys_stats = { cpu_stat = { { cpu_id = 0 } } } },
      { timestamp = 2, process_stats = { processes = { { pid = 5, vm_rss_kb = 1 } } } },
    }, NAMES))
  end)
end)
