-- What the kernel lost, and files that are cut or corrupt.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local writer = require "tests.dat.writer"
local rows, switch = ftrace.rows, writer.switch

local function losses(trace)
  return rows(trace.loss:sort("cpu", "ts"), "cpu", "ts", "dur", "layer", "events")
end

-- CPU 0 runs from 100 to 900. CPU 1 has three pages, of which the second is given.
local function around(page, options)
  return { { { switch(100, 1, 2), switch(900, 2, 1) } },
    { { switch(200, 3, 4) }, page, { switch(700, 3, 4) } }, options = options }
end

for name, form in pairs(writer.FORMS) do
  describe("in " .. name, function()
    it("a page's mark of missed events is a gap", function()
      for missed, events in pairs { [1813] = 1813, [true] = "-" } do
        local trace = ftrace.load(writer.with(form, around { switch(500, 4, 3), missed = missed }))
        assert.same({ { 1, 200, 300, "kernel", events } }, losses(trace))
        assert.same({ { 1, 200 } }, rows(trace.sched:where { lossy = true }, "cpu", "ts"))
        assert.same({ lost_events = tonumber(events) or 0, read_events = 5 }, trace.metadata)
      end
    end)

    it("a corrupt page is a gap, and the next page is read", function()
      local trace = ftrace.load(writer.with(form, around { switch(500, 4, 3), commit = 5000 }))
      assert.same({ { 1, 200, 500, "file", "-" } }, losses(trace))
      assert.same({ "damaged", 4 }, { trace.quality.status, #trace.ftrace_event })
      ftrace.assert_warns("is corrupt", trace)
    end)
  end)
end

describe("the kernel's counters", function()
  local function with_stats(missed, counts)
    return writer.file(around({ switch(500, 4, 3), missed = missed }, { writer.stats(1, counts) }))
  end

  it("stand in for marks", function()
    assert.same({ { 1, 100, 100, "kernel", 40 } },
      losses(ftrace.load(with_stats(nil, { overrun = 40 }))))
    assert.same({ { 1, "-", 0, "kernel", 9 } },
      losses(ftrace.load(with_stats(nil, { dropped = 9 }))))
  end)

  it("count for a CPU that has no data", function()
    local stats = writer.stats(5, { overrun = 7, read = 0 })
    local bytes = writer.file(around({ switch(500, 4, 3) }, { stats }))
    assert.same({ { "-", "-", 0, "kernel", 7 } }, losses(ftrace.load(bytes)))
  end)

  it("show that records are missing from the file", function()
    assert.same({}, losses(ftrace.load(with_stats(nil, { read = 3 }))))
    assert.same({ { 1, "-", 0, "file", 2 } }, losses(ftrace.load(with_stats(nil, { read = 5 }))))
    local absent = writer.file(around({ switch(500, 4, 3) }, { writer.stats(5, { read = 4 }) }))
    assert.same({ { 5, "-", 0, "file", 4 } }, losses(ftrace.load(absent)))
  end)

  it("count no loss twice", function()
    for missed, lost in pairs { [30] = 40, [50] = 50, [true] = 40 } do
      local path = ftrace.save(with_stats(missed, { overrun = 40 }))
      local result = cli.json({ "overrun", path }).result
      assert.same({ lost, 1 }, { result.lost, #result.gaps })
    end
  end)
end)

describe("damage is placed by its offset:", function()
  it("a record of no known format", function()
    local unknown = switch(400, 4, 4)
    unknown.id = 999
    local bytes = writer.file(around { unknown, switch(500, 4, 3) })
    local trace = ftrace.load(bytes)
    assert.same({ { 1, 200, 300, "file", "-" } }, losses(trace))
    local at = #bytes - 2 * writer.PAGE
    ftrace.assert_warns(("the page at byte %d has a record"):format(at), trace)
  end)

  it("a page of zeros", function()
    local bytes = writer.file(around { switch(500, 4, 3) })
    local at = #bytes - 2 * writer.PAGE
    local zeros = ("\0"):rep(writer.PAGE)
    local trace = ftrace.load(bytes:sub(1, at) .. zeros .. bytes:sub(-writer.PAGE))
    ftrace.assert_warns(("the page at byte %d is corrupt"):format(at), trace)
  end)

  it("a chunk that fails its checksum", function()
    local bytes = writer.with({ version = 7, codec = "zlib" }, around { switch(500, 4, 55) })
    local trace = ftrace.load((bytes:gsub("t55", "t56")))
    assert.same({ { 1, 200, 500, "file", "-" } }, losses(trace))
    ftrace.assert_warns("the compressed chunk at byte", trace)
  end)
end)

describe("a file that cannot be read is refused with the cause:", function()
  local whole = writer.file(around { switch(500, 4, 3) })
  for why, bytes in pairs {
    ["cut or corrupt in its event formats"] = whole:sub(1, 900),
    ["version 8"] = whole:gsub("tracing6", "tracing8"),
    ["its page size, 3,"] = whole:sub(1, 14) .. ("<I4"):pack(3) .. whole:sub(19),
    ["the limit is 1024"] = whole:gsub("....options  ", "\0\0\1\0options  "),
    ["with no events"] = writer.file { {}, {} },
    ["compressed with 'lzma'"] = writer.file { {}, version = 7 }:gsub("none", "lzma"),
  } do
    it(why, function() ftrace.assert_refused(why, bytes) end)
  end
end)

-- Four CPUs, of which the second has no events; the others have three pages each.
local function busy()
  local spec = { options = {} }
  for cpu = 0, 3 do
    spec[cpu + 1], spec.options[cpu + 1] = {}, writer.stats(cpu, { read = cpu == 1 and 0 or 150 })
    for n = 0, cpu == 1 and -1 or 149 do
      local page = spec[cpu + 1][n // 50 + 1] or {}
      local first = 10 * cpu + 1
      page[#page + 1] = switch(1000 + 10 * n + cpu, first + n % 5, first + (n + 1) % 5)
      spec[cpu + 1][n // 50 + 1] = page
    end
  end
  return spec
end

local function closed(trace)
  return ftrace.lines(trace.sched:where { open = false }, "ts", "dur", "cpu", "tid", "end_state")
end

for name, form in pairs(writer.FORMS) do
  describe("a busy file of " .. name, function()
    local bytes = writer.with(form, busy())

    it("that is cut in its last CPU keeps the others, and that one's whole pages", function()
      local trace = ftrace.load(bytes:sub(1, -2000))
      assert.same({ { 0, 150 }, { 2, 150 }, { 3, 100 } },
        rows(trace.ftrace_event:group_by("cpu"):agg("n = count()"), "cpu", "n"))
      assert.same({ { 3, 1993, 499, "file", "-" } }, rows(trace.loss:where("cpu", ">=", 0),
        "cpu", "ts", "dur", "layer", "events"))
      ftrace.assert_warns("the file is cut at byte " .. #bytes - 1999, trace)
    end)

    it("that is cut in its first CPU says that the others are missing", function()
      local trace = ftrace.load(bytes:sub(1, 3 * writer.PAGE + 500))
      assert.same({ { 0 }, { 2 }, { 3 } },
        rows(trace.loss:where("cpu", ">=", 0):sort("cpu"), "cpu"))
      assert.near(1 / 3, trace.quality.coverage, 1e-9)
    end)

    it("that is cut anywhere is never complete, and has no row that the whole lacks", function()
      local whole, kept = {}, 0
      for _, row in ipairs(closed(ftrace.load(bytes))) do whole[row] = true end
      math.randomseed(4)
      for _ = 1, 100 do
        local size = math.random(12, #bytes - 1)
        local trace, message = ftrace.try(bytes:sub(1, size))
        assert(trace or size < 3 * writer.PAGE and message:find("cut"), message)
        assert.equal("damaged", trace and trace.quality.status or "damaged")
        for _, row in ipairs(trace and closed(trace) or {}) do
          kept = kept + assert(whole[row] and 1, row)
        end
      end
      assert.is_true(kept > 10000)
    end)

    it("that is corrupted loads or is refused", function()
      local loaded = 0
      math.randomseed(5)
      for _ = 1, 100 do
        local trace = ftrace.try(ftrace.corrupt(bytes))
        if trace and ftrace.touch(trace) > 0 then loaded = loaded + 1 end
      end
      assert.is_true(loaded > 50)
    end)
  end)
end

it("a real version 7 file that has lost its index keeps its CPUs' numbers", function()
  local bytes = cli.read(ftrace.TRACES .. "mixed.dat")
  local whole, cut = ftrace.load(bytes), ftrace.load(bytes:sub(1, 950500)) -- after CPU 2's data
  assert.equal("damaged", cut.quality.status)
  ftrace.assert_lines(ftrace.lines(whole.ftrace_event:where("cpu", "<", 3), "ts", "cpu", "name"),
    ftrace.lines(cut.ftrace_event, "ts", "cpu", "name"))
  assert.same({ { 3 } }, rows(cut.loss:where("cpu", ">=", 0), "cpu"))
end)
