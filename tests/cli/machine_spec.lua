local cli = require "tests.support.cli"
local lfs = require "lfs"
local samples = require "tests.hostile.samples"
local scripts = require "tests.support.scripts"
local tracelua = require "tracelua"

local TINY, LONG = scripts.TINY, '("x"):rep(1 << 20)'

-- Runs a line of sh beside the file `out`, which must then be the only one, and unchanged.
local function keeps_old_file(line, options)
  local dir = cli.folder { out = "old" }
  local ran = cli.shell(line, { dir = dir, stdin = options and options.stdin })
  assert.same({ "out" }, cli.names(dir))
  assert.equal("old", cli.read(dir .. "/out"))
  return ran
end

local function writing(code, ...)
  return "exec " .. cli.line { "-o", "out", "-e", code, TINY, ... }
end

describe("-o", function()
  it("replaces the file that a link leads to, and keeps its mode", function()
    local dir = cli.folder { real = "old" }
    cli.shell("chmod 640 real && ln -s real out && " .. writing("7"), { dir = dir })
    assert.same({ "out", "real" }, cli.names(dir))
    assert.equal("7\n", cli.read(dir .. "/real"))
    assert.equal("rw-r-----", lfs.attributes(dir .. "/real", "permissions"))
  end)

  it("writes into a named pipe", function()
    local ran = cli.shell("mkfifo out; cat out & " .. writing("7"), { dir = cli.folder() })
    assert.equal("7\n", ran.out)
  end)

  it("keeps the old file if the script fails", function()
    assert.equal(4, keeps_old_file(writing('print("begun") error()', "-f", "json")).status)
    assert.equal(2, keeps_old_file(writing("1", "--junit", "absent/x")).status)
  end)
end)

describe("a hostile machine", function()
  it("fills the disk", function()
    local ran = keeps_old_file("ulimit -f 8; " .. writing(LONG))
    assert.same({ 4, "traceLua: cannot write out: File too large\n" }, { ran.status, ran.err })
    ran = cli.shell(cli.line { "-e", "1", TINY } .. " >/dev/full")
    assert.equal(4, ran.status)
    cli.assert_says("No space left", ran.err)
  end)

  it("has no room for what a trace unpacks to", function()
    local big = cli.shell("yes '#' | head -c 9000000 | gzip -1").out
    local line = writing("1"):gsub("'[^']*'$", "-")
    local ran = keeps_old_file("export TMPDIR=.; ulimit -f 8; " .. line, { stdin = big })
    assert.equal(4, ran.status)
    cli.assert_says("cannot write a temporary file in .: File too large", ran.err)
  end)

  it("closes the pipe", function()
    for _, code in ipairs { LONG, "while true do pcall(print, 1) end" } do
      local ran = cli.shell(("{ %s; echo $? >&2; } | true"):format(cli.line { "-e", code, TINY }))
      assert.equal("141\n", ran.err)
    end
  end)

  for signal, status in pairs { INT = 130, TERM = 143 } do
    it("sends SIG" .. signal, function()
      local code = ('io.popen("kill -%s $PPID") while true do end'):format(signal)
      local ran = keeps_old_file("exec env --default-signal " .. writing(code):sub(6))
      assert.equal(status, ran.status)
      assert.matches("^traceLua: %a+ed\n$", ran.err)
    end)
  end

  it("sends SIGINT while a piped trace is being spooled", function()
    -- The pipe holds far less than is written, so the program is reading when the signal comes.
    local fifo = cli.quote(cli.folder() .. "/fifo")
    local ran = keeps_old_file(([[mkfifo %s; export TMPDIR=.
      { head -c 9000000 /dev/zero; kill -INT $$; } >%s &
      exec env --default-signal %s 3<>%s]])
      :format(fifo, fifo, cli.line { "-o", "out", "-e", "1" } .. " - <" .. fifo, fifo))
    assert.equal(130, ran.status)
    cli.assert_says("interrupted", ran.err)
  end)

  for name, sample in pairs(samples) do
    for change, bytes in pairs { cuts = sample.bytes:sub(1, 999), grows = sample.bytes .. "x" } do
      it(("%s a %s trace during its load"):format(change, name), function()
        local path = cli.write(cli.folder() .. "/t", sample.bytes)
        local ok, why = pcall(tracelua.load, path, {
          progress = function() cli.write(path, bytes) end,
        })
        assert.is_false(ok)
        cli.assert_says("the file changed while it was being read", why)
      end)
    end
  end

  it("leaves no worker behind", function()
    -- The workers hold standard output, which is read to its end, so one that lived on would hang.
    local code = 'os.execute("kill " .. os.getenv("PARENT")) while true do end'
    assert.equal(143, keeps_old_file("export PARENT=$$; " .. writing(code, TINY)).status)
  end)

  it("changes the trace before a table is built from it", function()
    -- A table that the script's text names as trace.NAME would be built while loading.
    for _, use in ipairs { "#t.ftrace_event", "(pcall(function() return t.slice end))" } do
      local dir = cli.folder { t = cli.read(cli.TRACE) }
      local code = 'local t = trace io.open("t", "w"):close() return ' .. use
      cli.json { "-e", code, "t", dir = dir, status = 3 }
    end
  end)

  -- A sanitizer needs terabytes of address space, and its own malloc.
  if not cli.SANITIZED then
    -- TRACELUA_EVERY_ALLOCATION=1 fails each in turn, which takes minutes. `make fuzz-quick` always
    -- does that for the allocations of the readers and importers.
    local every = os.getenv("TRACELUA_EVERY_ALLOCATION")

    local function starve(script, trace, count, step)
      local dir = cli.folder { ["a.lua"] = scripts.metric("", "return { t = trace.sched }") }
      local arguments = { "-f", "json", "-o", "out", script, trace, dir = dir }
      assert.equal(0, cli.run(arguments).status)
      local whole, failures, first = cli.read(dir .. "/out"), 0, 1
      repeat
        cli.write(dir .. "/out", "old")
        local ran = cli.shell(("LD_PRELOAD=%s REFUSE='%d %d' %s"):format(
          cli.quote(cli.BUILD .. "/refuse_malloc.so"), first, count, cli.line(arguments)
        ), arguments)
        local at = ("at allocation %d: %s"):format(first, ran.err)
        assert.same({ "a.lua", "out" }, cli.names(dir), at)
        assert.equal(ran.status == 0 and whole or "old", cli.read(dir .. "/out"), at)
        assert(ran.status == 0 or ran.status == 4 and at:find("memory"), at)
        failures, first = failures + (ran.status == 0 and 0 or 1), first + (every and 1 or step)
      until ran.err:find("nothing was refused")
      assert.is_true(failures > 10)
    end

    for _, count in ipairs { 2, 1 << 30 } do -- Lua asks twice before it gives up
      it(("refuses %d allocations, from any one on"):format(count), function()
        starve("a.lua", TINY, count, 127)
      end)
    end

    for name, sample in pairs(samples) do
      it("refuses allocations to a metric on a " .. name .. " trace", function()
        starve("cpu", cli.write(cli.folder() .. "/t", sample.bytes), 2, 331)
      end)
    end

    it("runs out of memory", function()
      local code = "local t = {} for i = 1, 1e9 do pcall(rawset, t, i, { i }) end"
      local ran = keeps_old_file("ulimit -v 100000; " .. writing(code))
      assert.equal(4, ran.status)
      cli.assert_says("out of memory", ran.err)
    end)
  end
end)
