local cli = require "tests.support.cli"
local m = require "tests.support.metrics"

local function result_of(name, trace, ...)
  local script = cli.ROOT .. "/examples/" .. name .. ".lua"
  return cli.json({ script, trace or cli.TRACE, ... }).result
end

describe("the example scripts", function()
  for _, name in ipairs(cli.names("examples")) do
    if name:find("%.lua$") then
      it("run as the header of " .. name .. " says", function()
        local line = cli.read("examples/" .. name):match("  (traceLua [^\n]*examples/trace.pb)")
        local ran = cli.shell(line, { dir = cli.ROOT })
        assert.same({ 0, "" }, { ran.status, ran.err })
        assert.matches("%d", ran.out)
      end)
    end
  end

  it("count the migrations that a loop does", function()
    local last, count = {}, 0
    for _, utid, cpu in m.load().sched:where("utid", "~=", 0):each("utid", "cpu") do
      if (last[utid] or cpu) ~= cpu then count = count + 1 end
      last[utid] = cpu
    end
    assert.equal(count, result_of("migrations").migrations)
  end)

  it("account for all of the slowest slice", function()
    local result = result_of("slowest", nil, "-p", "slice=DrawFrame")
    assert.equal(result.slice[1].dur, m.sum(result.states, "time"))
  end)

  it("pair a tracepoint that traceLua has never heard of", function()
    local path = cli.write(cli.folder() .. "/jobs.txt", table.concat({
      "# tracer: nop",
      "  worker-7  [000] ....  10.000100: job_start: job=1",
      "  worker-8  [001] ....  10.000200: job_start: job=2",
      "  worker-8  [001] ....  10.000250: job_done: job=2",
      "  worker-7  [001] ....  10.000900: job_done: job=1",
      "  worker-7  [001] ....  10.001000: job_start: job=3\n",
    }, "\n"))
    local result = result_of("tracepoint", path,
      "-p", "begin=job_start", "-p", "finish=job_done", "-p", "key=job")
    assert.same({ { 1, 800000 }, { 2, 50000 } }, m.cells(result.slowest, "job", "dur"))
    assert.equal(1, result.unfinished)
  end)
end)
