-- traceLua config, and the advice after exit status 5.

local cli = require "tests.support.cli"
local packs = require "tests.support.packs"
local perfetto = require "tests.support.perfetto"

local android = require "tracelua.record.android"
local recipes = require "tracelua.record.recipes"

local TRACES = cli.ROOT .. "/tests/traces/"

-- What it prints, less its comments; then all that cli.run gives.
local function config(...)
  local ran = cli.run { "config", ... }
  return ran.out:gsub("#[^\n]*\n", ""), ran
end

local function assert_lacks(text, ...)
  for _, part in ipairs { ... } do
    assert.is_nil(text:find(part, 1, true), part)
  end
end

local function metric_file(fields)
  local source = 'return metric { name = "mine", run = function() return 1 end, %s }'
  return cli.folder { ["mine.lua"] = source:format(fields) } .. "/mine.lua"
end

describe("config", function()
  for metric, lines in pairs {
    hotspots = { '"linux.perf"', "callstack_sampling" },
    slices = { '"track_event"', '"ftrace/print"' },
    energy = { '"linux.sysfs_power"', '"android.power"' },
    memory = { '"kmem/rss_stat"', "throttle_rss_stat: true" },
    binder = { '"binder/binder_return"' },
    latency = { '"sched/sched_waking"', '"sched/sched_wakeup"', "record_thread_names: true" },
  } do
    it("has Perfetto record what " .. metric .. " reads", function()
      local text = config(metric)
      for _, line in ipairs(lines) do
        cli.assert_says(line, text)
      end
    end)
  end

  it("takes an atrace category for one", function()
    local text = config(metric_file('uses = { "dalvik", "atrace_webview" }'), "--app", "a.b")
    cli.assert_says('atrace_categories: "dalvik"\n      atrace_categories: "webview"\n'
      .. '      atrace_apps: "a.b"', text)
    assert_lacks(text, 'ftrace_events: "dalvik"')
  end)

  -- Each field is first in the schema of that Perfetto: v15, v25, v34, v44 and v49.
  for field, case in pairs {
    symbolize_ksyms = { 12, "latency" },
    cpufreq_period_ms = { 13, "cpufreq" },
    throttle_rss_stat = { 13, "memory" },
    diskstat_period_ms = { 14, "pressure" },
    psi_period_ms = { 15, "pressure" },
    thermal_period_ms = { 16, "thermal" },
  } do
    it(("gives %s to Android %d, and not to the release before"):format(field, case[1]), function()
      cli.assert_says(field, (config(case[2], "--for", "android:" .. case[1])))
      local text, ran = config(case[2], "--for", "android:" .. case[1] - 1)
      assert.equal(0, ran.status)
      assert_lacks(text, field)
    end)
  end

  it("knows which release of Android has each field that a recipe uses", function()
    for _, recipe in ipairs(recipes.all()) do
      for _, source in ipairs(recipe.config) do
        local lines = { source.source, source.block or "", table.unpack(source.lines) }
        for name in android.names_in(table.concat(lines, " ")) do
          assert.truthy(android.since[name], name .. " is not in lua/tracelua/record/android.lua")
        end
      end
    end
  end)

  it("takes an event that one recipe calls Android's for that in every recipe", function()
    local kinds = {}
    for _, recipe in ipairs(recipes.all()) do
      for _, event in ipairs(recipe.events) do
        local kind = recipe.rare[event] or "common"
        kinds[event] = kinds[event] or kind
        assert.equal(kinds[event], kind, event .. " in " .. recipe.name)
      end
    end
  end)

  it("polls memory where rss_stat cannot be throttled", function()
    local text = config("memory", "--for", "android:12")
    cli.assert_says("proc_stats_poll_ms", text)
    assert_lacks(text, "rss_stat")
  end)

  it("says what an older Android lacks, and how to record through adb", function()
    local _, ran = config("pressure", "--for", "android")
    cli.assert_says("# Left out: psi is recorded only by Perfetto on Android 15 or later", ran.out)
    cli.assert_says("adb shell perfetto --txt -c - -o /data/misc/perfetto-traces/", ran.out)
  end)

  for _, recorder in ipairs { "perf", "trace-cmd" } do
    it("tells " .. recorder .. " of no event that only Android has", function()
      local text = config("critical_path", "oom", "memory", "-t", "1.5s", "--for", recorder)
      assert.matches("^" .. recorder:gsub("%-", "%%-") .. " record .*sched:sched_switch", text)
      assert.matches(" sleep 1%.5\n$", text)
      assert_lacks(text, "blocked_reason", "lowmemory", "binder", "ion_", "gpu_mem", "ftrace:")
      cli.assert_says("-e binder:binder_transaction ", (config("binder", "--for", recorder)))
    end)
  end

  it("is inconclusive if the recorder can feed none of the metrics", function()
    local _, ran = config("--also", "frame", "--for", "perf")
    assert.same({ 5, "" }, { ran.status, ran.out })
    cli.assert_says("only by Perfetto on Android 12 or later", ran.err)
    assert.equal(5, select(2, config(metric_file('uses = { "psi" }'), "--for", "perf")).status)
    assert.equal(5, select(2, config("java_heap", "--for", "android:10")).status)
    _, ran = config("energy", "cpu", "--for", "perf")
    assert.equal(0, ran.status)
    cli.assert_says("# Not for energy", ran.out)
  end)

  it("refuses a recorder or a release that it does not know", function()
    for _, word in ipairs { "ftrace", "android:9", "android:34", "android:", "android:T" } do
      assert.equal(2, select(2, config("cpu", "--for", word)).status, word)
    end
    assert.equal(2, select(2, config("slices", "--app", 'a" }')).status)
  end)

  it("lets no name of a metric's become a command, an option or a field", function()
    local path = metric_file([[needs = { "-x\" } $(id)\n; '" }]])
    cli.assert_says("-e _x______id_____ ", (config(path, "--for", "trace-cmd")))
    cli.assert_says('ftrace_events: "_x______id_____"', (config(path)))
  end)
end)

describe("a metric's own recipe", function()
  local RECIPES = [[return { jobs = {
    events = { "acme/job_begin", "sched/sched_switch" }, atrace = { "hal" }, note = "load acme.ko",
    config = { { source = "acme.jobs", block = "acme_config", lines = { 'queue { name: "}" }' } } },
  } }]]
  local env = {
    TRACELUA_PATH = packs.folder("acme", 1, {
      ["lib/recipes.lua"] = RECIPES,
      ["metrics/jobs.lua"] = [[return metric { name = "jobs", needs = { "jobs" },
        recipes = require "acme.recipes", run = function() return 1 end }]],
    }),
  }

  it("is in config", function()
    local text = cli.run({ "config", "acme/jobs", env = env }).out
    for _, line in ipairs { '"acme/job_begin"', '"hal"', "load acme.ko", 'queue { name: "}" }' } do
      cli.assert_says(line, text)
    end
  end)

  it("meets the need if one of its events was recorded, and is the advice if none was", function()
    assert.equal(0, cli.run({ "acme/jobs", cli.TRACE, env = env }).status)
    local ran = cli.run { "acme/jobs", TRACES .. "zstd.perf.data", env = env }
    assert.equal(5, ran.status)
    cli.assert_says("perf record -a -e acme:job_begin -e sched:sched_switch\n", ran.err)
  end)

  for field, says in pairs {
    ['events = { "a/b -- rm" }'] = 'events[1] must be "group/name"',
    ['perf = "-e x"'] = "no field 'perf'",
    ['note = "a\\nrm"'] = "note must be one line",
    ['config = { { source = "a", block = "b", lines = { "c: 1 } } } output_path: 1 {{{" } } }'] =
      "lines[1] must be a field",
  } do
    it("may not have " .. field, function()
      local _, ran = config(metric_file(("recipes = { a = { %s } }"):format(field)))
      assert.equal(4, ran.status)
      cli.assert_says(says, ran.err)
    end)
  end
end)

describe("the advice after exit status 5", function()
  for trace, case in pairs {
    ["two-switches.pftrace"] = { "Perfetto config", "trace-cmd", "perf record" },
    ["mixed.dat"] = { "trace-cmd record -i -e raw_syscalls:", "Perfetto", "perf record" },
    ["tracefs.txt.gz"] = { "trace-cmd record -i -e raw_syscalls:", "Perfetto", "perf record" },
    ["zstd.perf.data"] = { "perf record -a -e raw_syscalls:sys_enter", "Perfetto", "trace-cmd" },
  } do
    it("is only for the recorder of " .. trace, function()
      local ran = cli.run { "syscalls", TRACES .. trace }
      assert.equal(5, ran.status)
      cli.assert_says(case[1], ran.err)
      assert_lacks(ran.err, table.unpack(case, 2))
    end)
  end

  it("names who can, if that recorder cannot", function()
    local ran = cli.run { "hotspots", TRACES .. "mixed.dat" }
    assert.matches("\nsample is recorded only by Perfetto or perf%.\n$", ran.err)
  end)

  it("keeps to the release of Android that made the trace", function()
    local function advice(fingerprint)
      local info = { system_info = { android_build_fingerprint = fingerprint } }
      return cli.run({ "pressure", perfetto.file { info } }).err
    end
    cli.assert_says("psi_period_ms", advice("acme/a/a:15/AP3A/1:user/release-keys"))
    assert_lacks(advice("acme/a/a:11/RQ3A/1:user/release-keys"), "psi_period_ms")
  end)
end)
