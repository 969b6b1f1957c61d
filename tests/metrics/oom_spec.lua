local ftrace = require "tests.support.ftrace"
local m = require "tests.support.metrics"

describe("the oom metric", function()
  it("gives each kill the victim's last readings at or before it", function()
    local result = m.run("oom", {
      kill = {
        { ts = 50, kind = "lmk", utid = m.MAIN, upid = m.APP, oom_score_adj = 900 },
        { ts = 70, kind = "oom", utid = m.SERVER, upid = m.DAEMON },
      },
      memory = {
        { ts = 10, upid = m.APP, rss = 100 }, { ts = 50, upid = m.APP, rss = 300 },
        { ts = 51, upid = m.APP, rss = 0 }, { ts = 71, upid = m.DAEMON, rss = 5 },
      },
      counter = m.readings({ name = "MemAvailable" }, { { 60, 4096 }, { 80, 9999 } }),
    })
    assert.equal(2, result.count)
    assert.same({ { "app", 900, 300, "nil" }, { "daemon", "nil", "nil", 4096 } },
      m.cells(result.kills, "process_name", "oom_score_adj", "rss", "mem_available"))
    assert.matches("low%-memory killer ended app %(10%) .* 300 B", result.findings[1])
  end)

  it("falls back on the size that the kernel's event tells", function()
    local trace = ftrace.load(ftrace.line("a", 1, 0, 0, "mark_victim: pid=11 comm=b total-vm=99kB "
      .. "anon-rss=7kB file-rss:2kB shmem-rss:1kB uid=0 pgtables=4kB oom_score_adj=0"))
    assert.same({ { 11, 10240 } }, m.cells(m.run("oom", trace).kills, "tid", "rss"))
  end)

  it("tells no kills from no record of them", function()
    assert.same({ count = 0, watched = { "oom", "lmk" }, kills = {} },
      (m.run("oom", { kill = {} })))
    assert.matches("needs kill", m.refusal("oom", {}))
  end)

  it("finds as many victims as the kernel marked in a recording", function()
    local trace = m.load()
    local result = m.run("oom", trace)
    assert.equal(2, result.count)
    assert.equal(#trace:events("mark_victim"):distinct("pid"), result.count)
    assert.equal(2, #result.victims.options.marks)
  end)
end)
