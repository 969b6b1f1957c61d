-- Archives, and the compression that libarchive reads.

local cli = require "tests.support.cli"
local perfetto = require "tests.support.perfetto"

local PACK = "python3 -S " .. cli.quote(cli.ROOT .. "/tests/support/pack.py") .. " "

-- A trace with that many rows of `sched`. Its times are uneven, so that it compresses little.
local function switches(count)
  local items, ts = {}, 0
  for i = 1, count do
    ts = ts + 1 + i * i * 7919 % 100003
    items[i] = perfetto.packet {
      ftrace_events = { cpu = 0, event = { perfetto.event(perfetto.switch(ts, 0, i, i + 1)) } },
    }
  end
  return table.concat(items)
end

local TEXT = "  app-7 [000] ...1  5.000000: tracing_mark_write: C|7|level|1\n"
local LONG = 4000
local FILES = {
  five = switches(5), six = switches(6), long = switches(LONG), text = TEXT .. "  app-7 [0",
  notes = "== dumpstate: 2026-01-05 10:00:00\n" .. TEXT,
  page = "<!DOCTYPE html>\n<html><body>Results</body></html>\n",
  message = "\n\4\n\2ab\18\3xyz", -- a protobuf message that starts as a trace does
  log = cli.read "tests/fuzz/seeds/kmsg/dmesg.txt",
}

local COUNT = "traceLua -q -f json -e '#trace.sched' "

-- { trace, rows of sched, status } of each run, and what the shell gave.
local function runs(line)
  local ran, found = cli.shell(line, { dir = cli.folder(FILES) }), {}
  for i, run in ipairs(cli.decode(ran.out)) do
    found[i] = { run.trace, run.result or run.error, run.quality and run.quality.status }
  end
  return found, ran
end

local function assert_refused(part, line)
  local _, ran = runs(line)
  cli.assert_says(part, ran.out .. ran.err)
  assert.equal(3, ran.status)
end

describe("an archive", function()
  it("of one trace is that trace, in each form and from a pipe #slow", function()
    local lines, expected = {}, {}
    for _, name in ipairs { "a.zip", "a.tar", "a.tar.gz", "a.tar.xz", "a.tar.bz2" } do
      table.insert(lines, ("%s%s n=notes day/t=five && %s%s"):format(PACK, name, COUNT, name))
      table.insert(expected, { name, 5, "complete" })
    end
    for _, stream in ipairs { "cat a.zip", "zstd -c a.tar", "xz -c five", "xz -c five | bzip2" } do
      table.insert(lines, stream .. " | " .. COUNT .. "-")
      table.insert(expected, { "-", 5, "complete" })
    end
    assert.same(expected, (runs(table.concat(lines, " && "))))
  end)

  it("of several stands for them by name, also in a folder, and each can be named #slow", function()
    assert.same({
      { "d/a.tar.gz/x/a.gz", 5, "complete" }, { "d/a.tar.gz/x/b", 6, "complete" },
      { "d/a.tar.gz/x/b", 6, "complete" },
    }, (runs("mkdir d && gzip five && " .. PACK .. "d/a.tar.gz ./x/b=six x/a.gz=five.gz && "
      .. COUNT .. "d && " .. COUNT .. "d/a.tar.gz/x/b")))
  end)

  it("gives `rollup` its runs, once however often it is named #slow", function()
    local _, ran = runs(PACK .. "a.zip a=five b=six && ln a.zip b.zip && "
      .. "traceLua rollup -f json --min-runs 1 -e '{ n = #trace.sched }' a.zip b.zip")
    assert.equal(2, cli.decode(ran.out)[1].result.runs)
  end)

  it("says how to pick a trace where only one will do #slow", function()
    local two = PACK .. "a.zip a=five b=six && "
    assert_refused("2 traces; name one, such as a.zip/a", two .. "traceLua report a.zip")
    assert_refused("must be a file", two .. COUNT .. "- < a.zip")
    assert_refused("no such trace", two .. COUNT .. "a.zip/c")
    assert_refused("neither a folder nor an archive", COUNT .. "five/c")
  end)

  it("passes over what is no trace, and a kernel log beside a trace #slow", function()
    local others = "a.zip n=notes p=page m=message l=log "
    assert.same({ { "a.zip/f", 5, "complete" }, { "a.zip/t", 0, "missing" } },
      (runs(PACK .. others .. "f=five t=text && " .. COUNT .. "a.zip")))
    assert.equal("kernel log",
      runs(PACK .. others .. "&& traceLua -f json -e trace.format a.zip")[1][2])
    assert_refused("holds no trace: z: it is an archive within", PACK .. "in.zip f=five && "
      .. PACK .. "a.zip p=page m=message z=in.zip && " .. COUNT .. "a.zip")
  end)

  it("opens a kernel log beside a trace by its name #slow", function()
    local line = PACK .. "a.zip l=log f=five && traceLua -f json -e trace.format a.zip/l"
    assert.same({ { "a.zip/l", "kernel log", "complete" } }, (runs(line)))
  end)

  it("never takes a member's name for a path #slow", function()
    for _, name in ipairs { "a.zip", "a.tar" } do
      local found, ran = runs("mkdir -p in/here && cd in/here && export TMPDIR=$PWD && " .. PACK
        .. name .. " ../../six=../../five /é=../../five é=../../six && " .. COUNT .. name
        .. " && ls -A .. . >&2")
      assert.same({
        { name .. "/__/__/six", 5, "complete" }, { name .. "/é", 5, "complete" },
        { name .. "/é#3", 6, "complete" },
      }, found)
      assert.equal(".:\n" .. name .. "\n\n..:\nhere\n", ran.err)
    end
  end)

  it("is replaced by no output #slow", function()
    for _, line in ipairs { "-o a.zip a.zip/a", "-o a.zip five", "-o five.xz six" } do
      local _, ran = runs(PACK .. "a.zip a=five b=six && xz -k five && cksum * > ../sums; "
        .. "traceLua cpu " .. line .. "; echo $? >&2; cksum * | cmp - ../sums")
      assert.matches("cannot write .* trace.*\n2\n$", ran.err)
      assert.equal(0, ran.status)
    end
  end)
end)

describe("a damaged archive", function()
  it("that is cut keeps its whole traces and the start of the last #slow", function()
    for _, name in ipairs { "a.zip", "a.tar", "a.tar.gz", "a.tar.xz" } do
      local found = runs(("%s%s a=five b=long && head -c $(($(wc -c < %s) * 7 / 10)) %s > cut && ")
        :format(PACK, name, name, name) .. COUNT .. "cut")
      assert.same({ "cut/a", 5, "complete" }, found[1])
      assert.is_true(found[2][2] > LONG / 4 and found[2][2] < LONG, name)
      assert.equal("damaged", found[2][3])
    end
  end)

  it("that is cut after its trace says that others may be lost", function()
    local found, ran = runs(PACK .. "a.tar a=five b=six && head -c 1100 a.tar > cut && "
      .. COUNT .. "cut; traceLua --strict cpu cut")
    assert.same({ { "cut", 5, "damaged" } }, found)
    cli.assert_says("others may be lost", ran.err)
    assert.equal(3, ran.status)
  end)

  local function edited(name, edit)
    local folder = cli.folder(FILES)
    cli.shell(PACK .. name .. " a=five b=six", { dir = folder })
    local path = folder .. "/" .. name
    return cli.quote(cli.write(path, edit(cli.read(path))))
  end

  local function flipped(bytes, at, bits)
    return bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ bits) .. bytes:sub(at + 1)
  end

  -- A field of the first member, which is in its own header and again in the directory.
  local function zip_field(offset, bits)
    return function(bytes)
      return flipped(flipped(bytes, 1 + offset, bits), bytes:find("PK\1\2") + offset + 2, bits)
    end
  end

  it("blames a wrong checksum on the traces that it covers", function()
    local CHECKSUM = 14
    local one = runs(COUNT .. edited("a.zip", zip_field(CHECKSUM, 1)))
    assert.same({ 5, "damaged", 6 }, { one[1][2], one[1][3], one[2][2] })
    local all = runs(COUNT .. edited("a.tar.gz", function(b) return flipped(b, #b - 5, 1) end))
    assert.same({ "damaged", "damaged" }, { all[1][3], all[2][3] })
  end)

  it("says that a member is encrypted", function()
    local FLAGS = 6
    local ran = cli.shell("traceLua -e '#trace.sched' " .. edited("a.zip", zip_field(FLAGS, 1)))
    assert.matches("[Pp]assphrase.*others may be lost", ran.err)
  end)

  it("is held to the limits on growth and on layers #slow", function()
    assert_refused("grows more than 100 times",
      "truncate -s 80M five && " .. PACK .. "a.zip a=five && " .. COUNT .. "a.zip")
    assert_refused("grows more than 100 times",
      "head -c 1000000 /dev/zero | xz -0 > z && cat $(yes z | head -n 99) | " .. COUNT .. "-")
    assert_refused("grows more than 100 times",
      "truncate -s 1G five && tar -Scf a.tar five && " .. COUNT .. "a.tar")
    assert_refused("more than twice",
      PACK .. "a.zip a=five && gzip < a.zip | xz | " .. COUNT .. "-")
  end)
end)
