-- Profiles in text: what `perf script` prints, and folded stacks.

local cli = require "tests.support.cli"
local perf = require "tests.support.perf"
local samples = require "tests.profilers.samples"

local cells = perf.cells

local function folded(text)
  return cli.run { "flamegraph", "-p", "root=none", "-f", "folded", perf.save(text) }
end

local function refusal(text)
  local run = cli.run { "hotspots", perf.save(text) }
  assert.equal(3, run.status)
  return run.err
end

local function as_saved(text)
  return {
    (text:gsub("\n", "\r\n")), "\xEF\xBB\xBF" .. text, (text:gsub("\t", "        ")),
    "\xFF\xFE" .. text:gsub(".", "%0\0"), (text:gsub(" +\n", "\n")), text .. "\n\n",
  }
end

describe("the text of perf script", function()
  local COLUMNS = { "ts", "thread_name", "pid", "tid", "cpu", "event", "period", "symbol", "addr" }
  local ROWS = {
    { 100000001000, "Web Content", 12, 34, 3, "cycles:ppp", 250000, "do_read", false },
    { 100000002500, "a: 1.5: b", false, 56, false, "page-faults", 1, "memset", 0x7FFD00001000 },
  }

  it("gives samples, with or without call chains", function()
    local trace = perf.load(samples.script)
    assert.same(ROWS, cells(trace.sample, table.unpack(COLUMNS)))
    assert.same({
      { "do_read", "[kernel.kallsyms]", false }, { "step", "/opt/my app (deleted)", true },
      { "run(int, char)", "/opt/my app (deleted)", false },
      { "libc.so.6+0x2040", "/lib/libc.so.6", false },
    }, cells(trace.stack_frame, "location", "dso", "inlined"))
    assert.same({ "memset.S", 42 }, cells(trace.sample, "file", "line")[2])
    assert.same({ "perf script", "box", "" },
      { trace.format, trace.metadata.hostname, perf.warnings(trace) })
  end)

  it("is the same however it was saved", function()
    for _, text in ipairs(as_saved(samples.script)) do
      local trace = perf.load(text)
      assert.same(ROWS, cells(trace.sample, table.unpack(COLUMNS)))
      assert.same({ 4, "complete" }, { #trace.stack_frame, trace.quality.status })
    end
  end)

  it("keeps overloads apart, and one function together wherever it is mapped", function()
    local trace = perf.load("a 1 1.0: c: 7f0000001014 f+0x4 (/a)\n"
      .. "a 2 2.0: c: 7e0000005018 f+0x8 (/a)\na 1 3.0: c: 7f0000001104 f+0x4 (/a)\n")
    assert.same({ { 0 }, { 0 }, { 1 } }, cells(trace.sample, "function_id"))
  end)

  it("takes the last inlined frame of an address for the function itself", function()
    local trace = perf.load("a 1 1.0: c:\n\t10 x (inlined)\n\t10 y (inlined)\n\t20 z (/a)\n\n")
    assert.same({ { true }, { false }, { false } }, cells(trace.stack_frame, "inlined"))
    assert.equal("y", trace.sample[1].symbol)
  end)

  it("is lossy if it shows lost events, or perf's warning of them", function()
    for _, line in ipairs {
      "a 1 [000] 101.0: PERF_RECORD_LOST lost 7\n",
      "Warning:\nProcessed 9 events and lost 1 chunks!\n",
    } do
      assert.equal("lossy", perf.load(samples.script .. line).quality.status)
    end
  end)

  it("marks a stack that a bad line interrupts, and goes on", function()
    local trace = perf.load((samples.script:gsub("\t +1019 step", "??")))
    assert.same({ { true }, { false } }, cells(trace.sample, "unfinished"))
    assert.equal("damaged", trace.quality.status)
    cli.assert_says("line 4 is neither a sample nor a frame", perf.warnings(trace))
  end)

  it("tells of a cut", function()
    local at = samples.script:find("(inlined)", 1, true)
    assert.equal("damaged", perf.load(samples.script:sub(1, at)).quality.status)
    cli.assert_says("may be cut", perf.warnings(perf.load(samples.script:sub(1, at + 9))))
  end)

  it("limits a sample's size", function()
    local trace = perf.load("a 1 1.0: c:\n" .. ("\t10 " .. ("f"):rep(9999) .. " (/a)\n"):rep(110)
      .. "\na 1 2.0: c:\n\t10 g (/a)\n\n")
    assert.equal("g", trace.sample[2].symbol)
    cli.assert_says("past the limit", perf.warnings(trace))
  end)

  it("is refused without times", function()
    cli.assert_says("with tid and time",
      refusal("app\n\t            1019 f\n\t            2019 main\n\n"))
  end)

  it("gives the shares of the real perf's report #slow", function()
    local dir = cli.folder()
    local made = cli.shell(("cc -O1 -fno-omit-frame-pointer %s -o sort && "
      .. "perf record -q -e cpu-clock:u -F 2000 -g -N -o p.data ./sort >/dev/null && "
      .. "perf script -i p.data >chains.txt && perf script -i p.data -G -F +pid --ns >flat.txt && "
      .. "perf report -i p.data --stdio --no-children -g none -F sample,sym -t '|'")
      :format(cli.quote(require("lfs").currentdir() .. "/tests/perf/programs/sort.c")),
      { dir = dir })
    if made.status ~= 0 then return pending("perf cannot record here: " .. made.err) end
    local expected = {}
    for count, symbol in made.out:gmatch("\n *(%d+) *|%[%.%] ([%a_]%S*)") do
      expected[symbol] = (expected[symbol] or 0) + tonumber(count)
    end
    assert.truthy(next(expected))
    for _, name in ipairs { "chains.txt", "flat.txt" } do
      local found = {}
      for _, symbol in perf.load(cli.read(dir .. "/" .. name)).sample:each("symbol") do
        if symbol and symbol:find("^[%a_]") then found[symbol] = (found[symbol] or 0) + 1 end
      end
      assert.same(expected, found)
    end
  end)
end)

describe("folded stacks", function()
  local SUMS = "idle 1\nmain;parse;read 7\nmain;worker 38 7\n"

  it("have no duration, and take no window", function()
    local path = perf.save(samples.folded)
    assert.is_nil(cli.json({ "summary", path }).result.duration)
    assert.not_matches("duration", cli.run({ "report", "-f", "table", path }).out)
    assert.matches("duration", cli.run({ "report", "-f", "table", perf.save(samples.script) }).out)
    cli.assert_says("no timestamps", cli.run({ "hotspots", "--to", "1s", path }).err)
  end)

  it("add up, however they were saved", function()
    assert.equal(SUMS, folded(samples.folded).out)
    for _, text in ipairs(as_saved(samples.folded)) do
      assert.equal(SUMS, folded(text).out)
    end
    local run = cli.json { "hotspots", perf.save(samples.folded) }
    assert.equal("complete", run.quality.status)
    assert.is_nil(run.result.events[1].nr_lost_samples)
  end)

  it("lose only a bad line", function()
    local trace = perf.load(samples.folded .. "main;cut\nmain 3\n")
    assert.same({ 18, "damaged" }, { trace.sample:col("period"):sum(), trace.quality.status })
    cli.assert_says("line 5 is not a stack", perf.warnings(trace))
  end)

  it("have fractions rounded, with a warning", function()
    local run = folded("a;b 2.5\na;c 4.0\n")
    assert.equal("a;b 3\na;c 4\n", run.out)
    cli.assert_says("rounded", run.err)
  end)

  it("are not prose, nor a differential profile", function()
    cli.assert_says("not a trace", refusal("see below; we tried 5\nand then 6\n"))
    cli.assert_says("two counts", refusal("a;b 1 2\na;c 3 4\n"))
  end)

  it("are refused if their lines end in CR alone", function()
    cli.assert_says("CR alone", refusal((samples.folded:gsub("\n", "\r"))))
  end)

  it("may be replaced by -o, unless they are an input", function()
    local dir = cli.folder { old = "x;y 1\n", new = samples.folded, text = samples.script }
    local function run(...) return cli.run { dir = dir, "-f", "folded", ... }.status end
    assert.same({ 2, 2, 2 }, {
      run("flamegraph", "old", "-o", "old"), run("flamegraph", "new", "-o", "text"),
      run("diff", "flamegraph", "old", "new", "-o", "old"),
    })
    for _, line in ipairs {
      "flamegraph - -f folded -o old <old", "report old -f html -o old",
      "export old -f sqlite -o old",
    } do
      assert.equal(2, cli.shell("traceLua " .. line, { dir = dir }).status, line)
    end
    assert.equal("x;y 1\n", cli.read(dir .. "/old"))
    assert.equal(0, run("flamegraph", "new", "-o", "old"))
    assert.equal(SUMS, cli.read(dir .. "/old"))
  end)
end)
