-- Recordings of one small C++ program, which ledger.tar.xz holds with its source (ledger.cpp) and
-- its builds. perf 6.1 recorded the x86-64 ones; their stacks and lines below are those of `perf
-- script` and `addr2line -i`. arm64.data has a sample at each instruction of a run, and arm64.json
-- the true stack of each.

local cli = require "tests.support.cli"
local dkjson = require "dkjson"
local perf = require "tests.support.perf"
local tracelua = require "tracelua"

local dir = cli.folder()
local function sh(line)
  local ran = cli.shell(line, { dir = dir })
  assert(ran.status == 0, ran.err)
end
sh("tar xf " .. cli.quote(cli.ROOT .. "/tests/perf/ledger.tar.xz"))

local function load(name, symfs, threads)
  return tracelua.load(dir .. "/" .. name, { symfs = dir .. "/" .. symfs, threads = threads })
end

-- How many samples have each stack, which `frame`, an expression, spells root first.
local function stacks(trace, frames, frame)
  local paths = frames:sort("-depth"):group_by("stack_id"):agg("path = path(" .. frame .. ")")
  local counts = {}
  for row in trace.sample:join(paths, { by = "stack_id" }):rows() do
    counts[row.path] = (counts[row.path] or 0) + 1
  end
  return counts
end

local NAME = "gsub(symbol, '<.*', '')"
local STACKS = {
  ["_start;run;books::merge"] = 14, ["_start;run;books::post"] = 32,
  ["_start;run;close_books;books::post"] = 4, ["_start;run;hash_rows"] = 45,
  ["_start;run;walk;walk;walk;walk;hash_rows"] = 24, ["render_page;hash_rows"] = 21,
}

local function hotspots(file, ...)
  local arguments = { "--symfs", "root", "hotspots", file, dir = dir }
  for _, param in ipairs { ... } do table.move({ "-p", param }, 1, 2, #arguments + 1, arguments) end
  return (cli.json(arguments))
end

describe("--call-graph dwarf", function()
  for _, symfs in ipairs { "root", "linked", "mini", "spoiled", "home/.debug" } do
    it("is unwound and named with the files in " .. symfs, function()
      local trace = load("dwarf.data", symfs)
      assert.same(STACKS, stacks(trace, trace.call_frame, NAME))
    end)
  end

  it("gives the same stacks on several threads #threads", function()
    local trace = load("dwarf.data", "root", 3)
    assert.same(STACKS, stacks(trace, trace.call_frame, NAME))
  end)

  it("marks the stacks that pass the end of the dump, and says so", function()
    assert.equal(21, #load("dwarf.data", "root").sample:where { unfinished = true })
    local line = hotspots("dwarf.data")
    assert.equal(21 / 140, line.result.events[1].unfinished)
    cli.assert_says("15.0% of the stacks are unfinished", line.quality.warnings[1])
  end)

  it("gives only the leaf with another build of the program", function()
    local trace = load("dwarf.data", "rebuilt")
    assert.same({ 140, 0 },
      { #trace.sample:where { unfinished = true }, trace.call_frame:col("depth"):max() })
  end)

  it("is unwound for arm64, from every instruction", function()
    local trace = load("arm64.data", "root")
    local expected = dkjson.decode(cli.read(dir .. "/arm64.json"))
    local found = {}
    for number, stack_id in trace.sample:each("stack_id") do
      found[number] = {}
      for row, ip in trace.call_frame:where { stack_id = stack_id }:each("ip") do
        found[number][row] = row == 1 and ip or ip - 3 -- the start of the call
      end
    end
    assert.same(expected, found)
    assert.equal(0, #trace.sample:where { unfinished = true })
  end)

  it("loses only callers to junk in the dumps, or in the tables that unwind them", function()
    local random = 1
    local function spoiled(bytes, from, to, count)
      for _ = 1, count do
        random = random * 6364136223846793005 + 1442695040888963407
        local at = from + (random >> 33) % (to - from)
        bytes = bytes:sub(1, at) .. string.char(random >> 56) .. bytes:sub(at + 2)
      end
      return bytes
    end
    local data = cli.read(dir .. "/dwarf.data")
    local program = cli.read(dir .. "/root/srv/app/bin/ledger")
    local EH_FRAME, END_OF_EH_FRAME, DEBUG, END_OF_DEBUG = 0x2038, 0x21D0, 0x3027, 0x4131
    for _ = 1, 40 do
      cli.write(dir .. "/junk/srv/app/bin/ledger",
        spoiled(spoiled(program, EH_FRAME, END_OF_EH_FRAME, 4), DEBUG, END_OF_DEBUG, 6))
      local trace = load("dwarf.data", "junk")
      assert.equal(140, #trace.sample:where("symbol ~= nil"))
      assert.is_true(#trace.stack_frame >= #trace.call_frame)
    end

    local junk, count = data:gsub("(\0\4\0\0\0\0\0\0)" .. ("."):rep(1024) .. "(\0\4\0\0\0\0\0\0)",
      "%1" .. ("\xA5"):rep(1024) .. "%2", 5)
    local trace = perf.load(junk, { symfs = dir .. "/root" })
    assert.same({ 5, 140, "complete" },
      { count, #trace.sample:where("symbol ~= nil"), trace.quality.status })
    assert.is_true(#trace.sample:where { unfinished = true } > 21)
  end)
end)

describe("debug information", function()
  it("gives each frame the line of its call, and a row for each inlined one", function()
    local trace = load("dwarf.data", "linked")
    local found = stacks(trace, trace.stack_frame:where("symbol ~= '_start'"),
      NAME .. " .. iif(inlined, '*', '') .. ':' .. line")
    assert.equal(18, found["run:77;settle*:52;books::post:23"])
    assert.equal(29, found["run:81;hash_rows:48;stir*:44"])
    assert.equal(4, found["run:85;close_books:70;books::post:23"])
    assert.matches("ledger%.cpp$", trace.stack_frame[1].file)
  end)

  it("gives a sample its innermost line, and leaves it the symbol table's function", function()
    assert.same({ { "hash_rows", 44, 44 }, { "hash_rows", 47, 17 }, { "hash_rows", 48, 25 } },
      perf.cells(load("flat.data", "root").sample:where { symbol = "hash_rows" }
        :group_by("symbol", "line"):agg("n = count()"):sort("line"), "symbol", "line", "n"))
  end)

  it("is not read from a file that was replaced after the pass", function()
    sh("cp -r root replaced")
    local trace = load("flat.data", "replaced")
    assert.equal(138, #trace.sample:where("symbol ~= nil"))
    sh("cp root/srv/app/v2/ledger replaced/srv/app/bin/ledger")
    assert.is_nil(trace.sample:col("line"):max())
  end)

  it("lets hotspots go by line", function()
    local rows = hotspots("dwarf.data", "by=line", "top=0").result.by_line
    assert.same({ 44, 51, "stir" }, { rows[1].line, rows[1].samples, rows[1].symbol })
    local totals = {}
    for _, row in ipairs(rows) do totals[row.line or 0] = row.total end
    assert.same({ 76 / 140, 24 / 140 }, { totals[48], totals[55] })
  end)

  it("lets hotspots and flamegraph count inlined functions", function()
    local rows = {}
    for _, row in ipairs(hotspots("dwarf.data", "inline=true", "top=0").result.by_symbol) do
      rows[row.symbol] = { row.samples, row.total }
    end
    assert.same({ { 51, 51 / 140 }, { 39, 90 / 140 }, { 0, 18 / 140 } },
      { rows.stir, rows.hash_rows, rows.settle })
    assert.equal("_start;run;settle;books::post 18000000\n", cli.run {
      "-q", "-f", "folded", "--symfs", "root", "flamegraph", "-p", "inline=true", "-p", "root=none",
      "-p", "under=settle", "dwarf.data", dir = dir,
    }.out)
  end)
end)

describe("hotspots", function()
  it("keeps overloads apart", function()
    local rows = hotspots("flat.data", "symbol=books::post").result.by_symbol
    assert.same({ 2, 23, 14 }, { #rows, rows[1].samples, rows[2].samples })
  end)

  it("finds a program in ~/.debug unasked, and never asks a debuginfod server", function()
    local function named(env)
      local count = "#trace.sample:where('symbol ~= nil')"
      return cli.json { "-e", count, "flat.data", dir = dir, env = env }.result
    end
    assert.equal(138, named { HOME = dir .. "/home" })
    local served = "served/buildid/e7167530355b0a7d1b40f92891fe5c02a56e3f8f"
    sh(("mkdir -p %s; cp root/srv/app/bin/ledger %s/debuginfo"):format(served, served))
    assert.equal(0, named { DEBUGINFOD_URLS = "file://" .. dir .. "/served" })
  end)
end)

describe("the folder of --threads", function()
  local function samples(path)
    local line = cli.json { "-e", "#trace.sample", path, dir = dir }
    return { line.result, line.quality.status }
  end

  it("is one trace, by its own name, by that of its file `data`, or in another folder", function()
    sh("mkdir outer; cp -r threads.data outer")
    for _, path in ipairs { "threads.data", "threads.data/data", "outer" } do
      assert.same({ 80, "complete" }, samples(path))
    end
  end)

  it("has stacks like those of a single file", function()
    for name, counts in pairs {
      ["v1.data"] = { 8, 28, 3, 22, 10, 10 }, ["threads.data"] = { 8, 27, 2, 21, 11, 11 },
    } do
      local trace, expected = load(name, "root"), {}
      for i, stack in ipairs {
        "books::merge", "books::post", "close_books;books::post", "hash_rows",
        "render_page;hash_rows", "walk;walk;walk;walk;hash_rows",
      } do
        expected["_start;run;" .. stack] = counts[i]
      end
      assert.same(expected, stacks(trace, trace.call_frame, NAME))
    end
  end)

  it("is damaged if it lacks a file", function()
    sh("cp -r threads.data gap; mv gap/data.0 gap/data.2; cp threads.data/data alone")
    assert.same({ { 80, "damaged" }, { 0, "damaged" } }, { samples("gap"), samples("alone") })
  end)
end)
