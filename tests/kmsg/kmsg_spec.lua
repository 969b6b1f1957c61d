local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local m = require "tests.support.metrics"

local SECOND, DAY = 1000000000, 86400

local function load(...) return ftrace.load(table.concat({ ... }, "\n") .. "\n") end

local function killed(pid, name, score)
  return ("Out of memory: Killed process %d (%s) total-vm:900kB, anon-rss:8kB, file-rss:2kB, "
    .. "shmem-rss:1kB, UID:0 pgtables:88kB oom_score_adj:%d"):format(pid, name, score or 0)
end

local function summary(cgroup, pid)
  return ("oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=/,mems_allowed=0,"
    .. "oom_memcg=%s,task_memcg=/other,task=x,pid=1,pid=%d,uid=0"):format(cgroup, pid)
end

local function at(seconds, message) return ("[%12.6f] %s"):format(seconds, message) end

local function kills(trace, ...) return ftrace.rows(trace.kill, ...) end

-- The seconds from the first record to each, in the order of their messages.
local function seconds(trace)
  local list, rows = {}, trace.log:sort("message")
  for i, ts in rows:each("ts") do list[i] = (ts - rows[1].ts) / SECOND end
  return list
end

describe("a kernel log", function()
  local recorded = ftrace.output("gzip -dc", cli.read "tests/kmsg/dmesg.txt.gz")

  it("gives a real dmesg's kills, with what its reports say", function()
    local result = m.run("oom", ftrace.load(recorded))
    assert.same({
      { 116, "cached.app", 900, "/apps", "leaky.service", (8288 + 8196 + 9440) * 1024 },
      { 118, "leaky.service", 200, "/apps", "leaky.service", (48792 + 4 + 1244) * 1024 },
      { 119, "db (main)", 1000, "nil", "importer", (20572 + 19716 + 21500) * 1024 },
      { 127, "importer", 0, "nil", "importer", (368500 + 4 + 1124) * 1024 },
    }, m.cells(result.kills, "pid", "process_name", "oom_score_adj", "cgroup", "trigger", "rss"))
    assert.same({ "oom" }, result.watched)
    assert.matches("the cgroup /apps was at its limit", result.findings[1])
  end)

  it("has a row for each record, however many segments they fill", function()
    local trace = ftrace.load(recorded:rep(4))
    assert.same({ "kernel log", "complete" }, { trace.format, trace.quality.status })
    assert.equal(4 * select(2, ("\n" .. recorded):gsub("\n%[", "")), #trace.log)
    assert.equal(16, #trace.kill)
    ftrace.assert_warns("spans 4 boots", trace)
  end)

  for prefix, ts in pairs {
    ["[   17.868102] "] = 17868102000,
    ["[   17.868102][  T118] "] = 17868102000,
    ["[   17.868102 <    0.000123>] "] = 17868102000,
    ["[   17.868102] web kernel: "] = 17868102000,
    ["    [   17.868102] "] = 17868102000,
    ["[Tue Dec 29 04:33:24 2026] "] = 1798518804 * SECOND, -- by date -u +%s
    ["2028-03-09T14:02:22,868102+01:00 "] = 1836219742868102000,
    ["2026-03-09T14:02:22.868102-0130 web kernel: [   17.868102] "] = 1773070342868102000,
    ["2026-03-09T14:02:22Z kernel: "] = 1773064942 * SECOND,
    ["Jan  2 00:00:01 web kernel: [   17.868102] "] = (366 * DAY + 1) * SECOND,
    ["Jan 02 00:00:01.5 web kern.err kernel: "] = (366 * DAY + 1) * SECOND + SECOND // 2,
  } do
    it("reads the prefix " .. prefix, function()
      local trace = load(prefix .. killed(7, "a) (b", -5))
      assert.same({ { ts, "kernel", killed(7, "a) (b", -5) } },
        ftrace.rows(trace.log, "ts", "buffer", "message"))
      assert.same({ { 7, "a) (b", -5, 11264 } },
        kills(trace, "pid", "process_name", "oom_score_adj", "victim_rss"))
    end)
  end

  it("takes levels from dmesg -r and -x, and joins indented lines", function()
    local trace = load("<3>" .. at(1, "a"), "kern  :warn  : " .. at(2, "b"), (" "):rep(15) .. "c",
      at(3, "d"), "$ prompt", "  of no record")
    assert.same({ { "error", "a" }, { "warn", "b\nc" }, { "-", "d" } },
      ftrace.rows(trace.log, "level", "message"))
    assert.equal("complete", trace.quality.status)
  end)

  it("runs past the end of a year, a leap day, and logs joined newest first", function()
    local function days(...)
      local lines = {}
      for i, date in ipairs { ... } do lines[i] = ("%s 00:00:00 web kernel: %d"):format(date, i) end
      local list = seconds(load(table.unpack(lines)))
      for i, time in ipairs(list) do list[i] = time / DAY end
      return list
    end
    assert.same({ 0, 1, 59, 60 }, days("Dec 31", "Jan  1", "Feb 28", "Mar  1"))
    assert.same({ 0, 1, 2 }, days("Feb 28", "Feb 29", "Mar  1"))
    assert.same({ 0, -3, -1 }, days("Jan  2", "Dec 30", "Jan  1"))
  end)

  it("counts no kill that another program or another message quotes", function()
    local trace = load("Mar  9 14:02:05 web kernel: audit: cmd=" .. killed(1, "a"),
      "Mar  9 14:02:05 web notify[902]: " .. killed(2, "b"), (" "):rep(30) .. killed(3, "c"),
      "Mar  9 14:02:05 web logger: web kernel: " .. killed(4, "d"))
    assert.same({ 1, 0, "complete" },
      { #trace.log, m.run("oom", trace).count, trace.quality.status })
  end)

  it("gives a report only to its own kill", function()
    local trace = load(at(1, "a b invoked oom-killer: order=0"), at(1, summary("/x,y", 5)),
      at(1, killed(5, "e")), at(1.1, killed(6, "f")),
      at(2, "c invoked oom-killer: order=0"), at(2, summary("/z", 99)), at(2, killed(7, "g")),
      at(3, "d invoked oom-killer: order=0"), at(3, "Out of memory and no killable processes..."),
      at(4, killed(8, "h")))
    assert.same({ { 5, "a b", "/x,y" }, { 6, "-", "-" }, { 7, "-", "-" }, { 8, "-", "-" } },
      kills(trace, "pid", "trigger", "cgroup"))
  end)

  it("counts each of a cgroup's victims once, and a pid that is used again twice", function()
    local trace = load(at(1, "a invoked oom-killer: order=0"), at(1, summary("/pod", 5)),
      at(1, killed(5, "a")),
      at(1, "Tasks in /pod are going to be killed due to memory.oom.group set"),
      at(1, killed(4, "init")), at(1, killed(5, "a")), at(900, killed(5, "a")))
    assert.same({ { 5, "/pod" }, { 4, "/pod" }, { 5, "-" } }, kills(trace, "pid", "cgroup"))
  end)

  it("reads the reports of old kernels", function()
    local trace = load(at(1, "java invoked oom-killer: order=0"),
      at(1, "Task in /a/b killed as a result of limit of /a"),
      at(1, "Memory cgroup out of memory: Kill process 7 (java) score 9 or sacrifice child"),
      at(1, "Killed process 7 (java), UID 0, total-vm:90kB, anon-rss:8kB, file-rss:4kB"),
      at(2, "lowmemorykiller: Killing 'app' (9), adj 900,"),
      (" "):rep(15) .. "to free 20kB on behalf of 'kswapd0' (40) because")
    assert.same({ { "oom", "java", "/a", 12288, "-" }, { "lmk", "app", "-", 20480, 900 } },
      kills(trace, "kind", "process_name", "cgroup", "victim_rss", "oom_score_adj"))
  end)

  it("is the same with CRLF or as UTF-16", function()
    local text = at(1, killed(5, "a", 900)) .. "\r\n"
    for _, bytes in ipairs { "\239\187\191" .. text, "\255\254" .. text:gsub(".", "%0\0") } do
      assert.same({ { 5, 900 } }, kills(ftrace.load(bytes), "pid", "oom_score_adj"))
    end
  end)

  it("gives no wrong figure wherever its last line is cut", function()
    local line = at(2, killed(567, "abc", 900))
    for len = 1, #line do
      local trace = ftrace.load(at(1, "a") .. "\n" .. line:sub(1, len))
      assert.equal("damaged", trace.quality.status)
      for kill in trace.kill:rows() do
        assert.same({ 567, "abc", 11264, 900 }, {
          kill.pid, kill.process_name or "abc", kill.victim_rss or 11264, kill.oom_score_adj or 900,
        })
      end
    end
  end)

  it("is not complete if it lost messages, or has lines past the limit", function()
    local first, last = "Mar  9 14:02:05 web kernel: a", "Mar  9 14:02:07 web kernel: b"
    for line, why in pairs {
      ["Mar  9 14:02:06 web systemd-journald[1]: Missed 4 kernel messages"] = "were lost",
      ["\0\0\0Mar  9 14:02:06 web cron: x"] = "starts with zeros",
      [("x"):rep(1 << 20 | 1)] = "longer than the limit",
      [(" " .. ("x"):rep(1000)):rep(1100, "\n")] = "takes a record past the limit",
    } do
      local trace = load(first, line, last)
      assert.equal(2, #trace.log)
      assert.not_equal("complete", trace.quality.status)
      ftrace.assert_warns(why, trace)
    end
  end)

  it("is refused, with the reason, if it has no times or no line of the kernel's", function()
    ftrace.assert_refused("plain `dmesg`", "a invoked oom-killer: order=0\n")
    ftrace.assert_refused("CR alone", at(1, "a\r") .. at(2, "b\r"))
    ftrace.assert_refused("no line from the kernel", "Mar  9 14:02:05 web cron[1]: x\n")
  end)

  it("survives seeded corruption", function()
    math.randomseed(20)
    local sample, loaded = cli.read "tests/fuzz/seeds/kmsg/syslog.txt", 0
    for _ = 1, 100 do
      local trace = ftrace.try(ftrace.corrupt(sample))
      if trace and #trace.log >= #trace.kill then loaded = loaded + 1 end
    end
    assert.is_true(loaded > 90)
  end)
end)
