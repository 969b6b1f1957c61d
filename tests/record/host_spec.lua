-- traceLua record on this machine. Stand-ins play the recorders of a whole kernel, which
-- `make record-check` runs for real. The real perf records only a command of its own.

local cli = require "tests.support.cli"
local lfs = require "lfs"

local STAND_IN = cli.ROOT .. "/tests/record/stand-ins/recorder"
local DAT = cli.ROOT .. "/tests/traces/mixed.dat"
local SCHED = "sched:sched_switch sched:sched_waking sched:sched_wakeup sched:sched_process_free "
  .. "task:task_newtask task:task_rename"

local IN_GROUP = "exec setsid -w env --default-signal PATH=%s %s"

local function path_of(name) return cli.shell("which " .. name).out:match("[^\n]+") end

local TOOLS = {}
for _, name in ipairs { "cat", "cp", "sh", "sleep", "true" } do
  TOOLS[name] = path_of(name)
end

-- A folder to be the whole PATH, so that no real recorder can be found.
local function folder_with(recorders)
  local bin = cli.folder()
  for name, path in pairs(TOOLS) do
    assert(lfs.link(path, bin .. "/" .. name, true))
  end
  for name in recorders:gmatch("%S+") do
    assert(lfs.link(STAND_IN, bin .. "/" .. name, true))
  end
  return bin
end

-- Runs `record` in a process group of its own, as a terminal's shell would. The named fields are
-- the stand-ins' variables, `recorders` and `dir`. `asked` is the recorder's words, between blanks.
local function record(arguments)
  local dir, log = arguments.dir or cli.folder(), cli.folder { log = "" } .. "/log"
  local bin = folder_with(arguments.recorders or "trace-cmd")
  local line = cli.line { "record", table.unpack(arguments) }
  local ran = cli.shell(IN_GROUP:format(cli.quote(bin), line), {
    dir = dir,
    env = {
      LOG = log, TRACE = arguments.TRACE or DAT, EVENTS = arguments.EVENTS or SCHED,
      REFUSAL = arguments.REFUSAL,
    },
  })
  ran.dir, ran.asked = dir, cli.read(log):gsub("\n", " ")
  return ran
end

describe("record", function()
  it("asks only for what the kernel has, and says what it lacks", function()
    local ran = record {
      "critical_path", "syscalls", "-t", "1ms", "-o", "t",
      EVENTS = "sched:sched_switch sched:sched_wakeup task:task_newtask task:task_rename",
    }
    assert.equal(0, ran.status, ran.err)
    assert.matches(" %-o %S+ %-e sched:sched_switch %-e sched:sched_wakeup %-e task:task_newtask "
      .. "%-e task:task_rename cat $", ran.asked)
    cli.assert_says("this kernel lacks sched/sched_waking and sched/sched_process_free", ran.err)
    cli.assert_says("trace-cmd cannot record for syscalls", ran.err)
    cli.assert_says("left out: binder needs events that this kernel lacks", ran.err)
    assert.same({ "t" }, cli.names(ran.dir))
  end)

  it("takes Android's events from a kernel that has them, and no second-best ones", function()
    local events = SCHED .. " binder:binder_transaction acme:acme_tick"
    local ran = record {
      "critical_path", "--also", "acme_tick", "--pass=-C", "--pass=mono", "-t", "1ms", "-o", "t",
      EVENTS = events,
    }
    cli.assert_says("-e acme:acme_tick ", ran.asked)
    cli.assert_says("-e binder:binder_transaction -C mono cat", ran.asked)
    assert.is_nil(ran.asked:find("sched_wakeup"))
  end)

  it("chooses the recorder that can answer the most", function()
    for metrics, recorder in pairs { cpu = "trace-cmd", ["cpu hotspots"] = "perf" } do
      local words = { "-t", "1ms", "-o", "t", recorders = "trace-cmd perf" }
      for metric in metrics:gmatch("%S+") do
        table.insert(words, metric)
      end
      assert.equal(recorder, record(words).asked:match("%S+"))
    end
    local ran = record { "cpu", "--for=perf", "-t", "1ms", "-o", "t", recorders = "trace-cmd perf" }
    assert.matches("^perf record %-a ", ran.asked)
  end)

  it("gives Perfetto its config, without Android's parts #slow", function()
    local ran = record {
      "energy", "pressure", "-o", "t", "--", "true", recorders = "tracebox perf", TRACE = cli.TRACE,
    }
    assert.equal(0, ran.status, ran.err)
    assert.matches("^tracebox %-%-txt %-c %- .*psi_period_ms.*linux.sysfs_power", ran.asked)
    assert.is_nil(ran.asked:find("android"))
    cli.assert_says("energy will not answer", ran.err)
  end)

  it("ends with overrun's verdict", function()
    local lossy = cli.ROOT .. "/tests/traces/overrun.pftrace"
    local ran = record { "cpu", "-t", "1ms", "-o", "t", TRACE = lossy }
    local verdict = cli.json { "overrun", lossy }.result
    assert.equal(0, ran.status, ran.err)
    cli.assert_says("\n" .. verdict.findings[1] .. "\n", ran.out)
    cli.assert_says("\n" .. verdict.advice[1] .. "\n", ran.out)
  end)

  it("runs the command with no shell, and keeps the trace if that fails", function()
    local script = 'printf "<%s>" "$@"; exit 3'
    local ran = record { "cpu", "-o", "t", "--", "sh", "-c", script, "sh", "a b", "$(id)", "-o" }
    assert.matches("^<a b><%$%(id%)><%-o>t: ", ran.out)
    cli.assert_says("sh ended with exit status 3", ran.err)
    assert.same({ 4, { "t" } }, { ran.status, cli.names(ran.dir) })
  end)

  it("ends a command when the time is up", function()
    local ran = record { "cpu", "-t", "1ms", "-o", "t", "--", "sleep", "1000" }
    assert.equal(0, ran.status, ran.err) -- its output has ended, so `sleep` has
  end)

  for signal, target in pairs { INT = "0", TERM = "$PPID", HUP = "0" } do
    it("keeps the trace on SIG" .. signal, function()
      local script = ("kill -%s %s; exec sleep 1000"):format(signal, target)
      local ran = record { "cpu", "-o", "t", "--", "sh", "-c", script }
      assert.same({ 0, { "t" } }, { ran.status, cli.names(ran.dir) })
      assert.is_true(cli.read(DAT) == cli.read(ran.dir .. "/t"))
    end)
  end

  it("shows the time that is left, and stops at a terminal's Ctrl-C #slow", function()
    local dir, keys = cli.folder(), cli.folder() .. "/keys"
    local line = ("exec env --default-signal PATH=%s %s"):format(
      cli.quote(folder_with("trace-cmd")), cli.line { "record", "cpu", "-t", "1h", "-o", "t" })
    local ran = cli.shell(([[mkfifo %s; exec 3<>%s
      SHELL=/bin/sh timeout 120 script -qefc %s screen <&3 &
      until grep -qs "s left" screen; do kill -0 $! || exit; sleep 0.1; done
      printf '' >&3; wait $!]]):format(keys, keys, cli.quote(line)),
      { dir = dir, env = { LOG = "/dev/null", TRACE = DAT, EVENTS = SCHED } })
    assert.equal(0, ran.status, ran.out)
    assert.matches("recording, %d+ s left.*\27%[Kt: ", ran.out)
    assert.is_true(cli.read(DAT) == cli.read(dir .. "/t"))
  end)

  it("never replaces a trace", function()
    local ran = record { "cpu", "-o", "t", dir = cli.folder { t = cli.read(cli.TRACE) } }
    assert.same({ 2, "" }, { ran.status, ran.asked })

    ran = record { "cpu", "-o", "t", "--", "cp", cli.TRACE, "t" }
    assert.equal(4, ran.status)
    assert.is_true(cli.read(cli.TRACE) == cli.read(ran.dir .. "/t"))
    assert.is_true(cli.read(DAT) == cli.read(ran.err:match("The recording is in ([^\n]+)")))
  end)

  it("passes on a recorder's refusal, runs no command, and keeps the old file", function()
    local ran = record {
      "cpu", "-o", "t", "--", "cp", "t", "u", REFUSAL = "Permission denied",
      dir = cli.folder { t = "notes" },
    }
    cli.assert_says("trace-cmd could not record (exit status 1):\nPermission denied", ran.err)
    assert.same({ 4, { "t" } }, { ran.status, cli.names(ran.dir) })
    assert.equal("notes", cli.read(ran.dir .. "/t"))
  end)

  for says, case in pairs {
    ["-o FILE"] = { 2, "cpu" },
    ["name a metric"] = { 2, "-o", "t" },
    ["needs a file"] = { 2, "cpu", "-o", "-" },
    ["no program 'nonesuch'"] = { 2, "cpu", "-o", "t", "--", "nonesuch" },
    ["no recorder is installed"] = { 4, "cpu", "-o", "t", recorders = "" },
    ["perf is not installed"] = { 4, "cpu", "-o", "t", "--for", "perf" },
    ["adb is needed"] = { 4, "cpu", "-o", "t", "--adb" },
    ["usually takes root"] = { 5, "latency", "-o", "t", EVENTS = "" },
    ["wrote no trace"] = { 4, "cpu", "-o", "t", "-t", "1ms", TRACE = "/dev/null" },
  } do
    it("says " .. says, function()
      local status = table.remove(case, 1)
      local ran = record(case)
      cli.assert_says(says, ran.err)
      assert.same({ status, {} }, { ran.status, cli.names(ran.dir) })
    end)
  end
end)

describe("the marker by which record says that an event was on", function()
  local function oom(marker)
    local path = cli.write(cli.folder() .. "/t.txt", table.concat {
      "  sh-7 [000] ..... 1.000000: tracing_mark_write: ", marker, "\n",
      "  sh-7 [000] ..... 2.000000: tracing_mark_write: B|7|work\n",
    })
    return cli.run { "-f", "json", "oom", path }
  end

  it("turns an event that never fired into a count of zero", function()
    local line = cli.decode(oom("traceLua enabled oom/mark_victim").out)[1]
    assert.same({ 0, "complete" }, { line.result.count, line.quality.status })
    assert.equal(5, oom("traceLua enabled power/suspend_resume").status)
  end)
end)

describe("record, with the real perf, #slow", function()
  local perf, dir = path_of("perf"), cli.folder()
  if not perf or cli.shell("perf record -o - -e cpu-clock true >/dev/null").status ~= 0 then
    return pending("perf cannot record here")
  end

  -- However the choice of options goes wrong, this spec is not to record other processes.
  local bin = folder_with("")
  local guard = '#!/bin/sh\ncase " $* " in *" -a "* | " list "*) exit 1 ;; esac\nexec %s "$@"\n'
  cli.shell("chmod +x " .. cli.quote(cli.write(bin .. "/perf", guard:format(cli.quote(perf)))))

  local function profile(name, ending, metric)
    local script = "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; " .. ending
    local line = cli.line { "record", metric or "hotspots", "-o", name, "--", "sh", "-c", script }
    local options = { dir = dir, env = { HOME = cli.folder() } }
    return cli.shell(IN_GROUP:format(cli.quote(bin), line), options)
  end

  it("gives hotspots the samples that perf counts, with their stacks", function()
    local ran = profile("a b.perf", "echo done")
    assert.equal(0, ran.status, ran.err)
    assert.matches("^done\na b%.perf: ", ran.out)
    local samples = tonumber(ran.err:match("%((%d+) samples%)"))
    local result = cli.json { "hotspots", "a b.perf", dir = dir }.result
    assert.same({ true, samples }, { samples > 0, result.events[1].nr_samples })
    assert.equal(0, cli.run({ "flamegraph", "a b.perf", dir = dir }).status)
  end)

  it("gives cpu the switches of the command, if no kernel event can be listed", function()
    local ran = profile("switches.perf", "sleep 0.01", "cpu")
    assert.equal(0, ran.status, ran.err)
    local busiest = cli.json { "cpu", "switches.perf", dir = dir }.result.by_thread[1]
    assert.same({ "sh", true }, { busiest.thread_name, busiest.cpu_time > 0 })
  end)

  it("stops cleanly on Ctrl-C", function()
    local ran = profile("stopped.perf", "kill -INT 0; exec sleep 1000")
    assert.equal(0, ran.status, ran.err)
    assert.is_nil(cli.json { "hotspots", "stopped.perf", dir = dir }.quality.status:find("damaged"))
  end)
end)
