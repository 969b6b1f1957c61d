local ftrace = require "tests.support.ftrace"
local m = require "tests.support.metrics"
local tracelua = require "tracelua"

describe("the noise metric", function()
  it("keeps timerlat's contexts apart", function()
    local function timer(cpu, context, latency)
      return { ts = 1000, cpu = cpu, utid = 0, context = context, timer_latency = latency }
    end
    local result = m.run("noise", { events = { timerlat = { timer(0, 0, 5), timer(0, 1, 9),
      timer(1, 0, 7), timer(1, 2, 30) } } })
    assert.same({ 2, 7, 9, 30 },
      { result.activations, result.irq_max, result.thread_max, result.user_max })
    assert.same({ { 0, 5, 9 }, { 1, 7, "nil" } },
      m.cells(result.by_cpu, "cpu", "irq_max", "thread_max"))
    assert.is_nil(result.noise)
  end)

  it("sums osnoise's microseconds and its sources", function()
    local result = m.run("noise", { events = {
      osnoise = {
        { ts = 1, cpu = 0, noise = 10, max_sample = 4 },
        { ts = 2, cpu = 0, noise = 5, max_sample = 5 },
      },
      softirq_noise = {
        { ts = 1, vector = 3, duration = 7 }, { ts = 1, vector = 3, duration = 2 },
      },
      nmi_noise = { { ts = 1, duration = 1 } },
    } })
    assert.same({ 15000, 5000 }, { result.noise, result.noise_max })
    assert.same({ { "softirq", "NET_RX", 2, 9 }, { "nmi", "nmi", 1, 1 } },
      m.cells(result.by_source, "kind", "name", "count", "total"))
  end)

  it("gives the section that a latency tracer kept", function()
    assert.same({
      dur = 371000, cpu = 1, tracer = "irqsoff", task = "kworker/1:2-412",
      started_at = "_raw_spin_lock_irqsave", ended_at = "_raw_spin_unlock_irqrestore",
    }, m.run("noise", m.load "linux/irqsoff.txt").longest)
  end)

  it("does not take the latency format alone for a measurement", function()
    local text = "# tracer: nop\n# latency: 0 us, #1/1, CPU#0\n  a-1  0d..2.  1us : tick: n=1\n"
    assert.matches("timerlat", m.refusal("noise", ftrace.load(text)))
  end)

  for _, name in ipairs { "timerlat", "osnoise" } do
    it("is the same from a trace.dat and from its texts: " .. name .. " #slow", function()
      local function figures(trace)
        local result = m.run("noise", trace)
        return { result.by_cpu, result.by_source }
      end
      local dat, report = ftrace.dat_and_report(name)
      local exact = figures(tracelua.load(dat))
      assert.is_true(#exact[1] > 0)
      assert.same(exact, figures(tracelua.load(report)))
      assert.same(exact, figures(m.load("linux/" .. name .. ".txt.gz")))
    end)
  end
end)
