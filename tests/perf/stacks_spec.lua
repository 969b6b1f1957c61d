-- Stacks that are not simply in a sample's call chain, and samples that are not simply one row.

local cli = require "tests.support.cli"
local perf = require "tests.support.perf"

local cells = perf.cells
local KERNEL, DEFERRED = 0xFFFFFFFF81000000, -640

-- For each sample, the addresses of its stack, and then "..." if it is unfinished.
local function stacks(trace)
  local list = {}
  for sample in trace.sample:rows() do
    local stack = {}
    for frame in trace.call_frame:where("stack_id == $1", sample.stack_id or -1):rows() do
      stack[#stack + 1] = frame.ip
    end
    stack[#stack + 1] = sample.unfinished and "..." or nil
    list[#list + 1] = stack
  end
  return list
end

describe("a stack of --call-graph lbr", function()
  local CALL_STACK, HW_INDEX = 1 << 11, 1 << 17
  local function recorded(branch_type, branches)
    return stacks(perf.load((perf.writer {
      events = { { fields = "ip chain branches", branch_type = branch_type } },
    }:sample {
      ip = KERNEL, misc = perf.KERNEL, branches = branches,
      chain = { perf.IN_KERNEL, KERNEL, perf.IN_USER, 0x15, 0xBAD },
    }:file())))[1]
  end

  it("has the calls in place of the chain's callers", function()
    assert.same({ KERNEL, 0x15, 0x25, 0x35 },
      recorded(CALL_STACK | HW_INDEX, { 2, 7, 0x25, 0x10, 0, 0x35, 0x20, 0 }))
  end)

  it("is not made of ordinary branches", function()
    assert.same({ KERNEL, 0x15, 0xBAD }, recorded(8, { 1, 0x25, 0x10, 0 }))
  end)

  it("is unfinished if it fills the CPU's record", function()
    local branches = { 32 }
    for i = 1, 32 * 3 do branches[i + 1] = 0x25 end
    assert.equal("...", recorded(CALL_STACK, branches)[2 + 32 + 1])
  end)
end)

describe("a call chain", function()
  it("goes on in the record of its cookie, which several may share", function()
    local w = perf.writer()
    for ts, cookie in ipairs { 7, 7, 8 } do
      w:sample { ts = ts, chain = { perf.IN_KERNEL, KERNEL + ts, DEFERRED, cookie } }
    end
    w:timed(22, w:pack("i8i8i8i8i8", 7, 3, perf.IN_USER, 0x10, 0x20), { ts = 9 })
    local expected = {
      { KERNEL + 1, 0x10, 0x20 }, { KERNEL + 2, 0x10, 0x20 }, { KERNEL + 3, "..." },
    }
    assert.same(expected, stacks(perf.load((w:file()))))
    assert.same(expected, stacks(perf.load(w:compress(81, 50):pipe())))
  end)

  it("is unfinished if it is as long as the kernel allows", function()
    local chain = {}
    for i = 1, 126 do chain[i] = i end
    local w = perf.writer():sample { ts = 1, chain = chain }
    chain[127] = 127
    assert.same({ { false }, { true } },
      cells(perf.load((w:sample { ts = 2, chain = chain }:file())).sample, "unfinished"))
  end)
end)

describe("a stack dump", function()
  local X86_64, ABI_32, ABI_64, STACK, CODE = 0xFF0FFF, 1, 2, 0x7000, 0x1000

  -- Compiled code at CODE, and a file that is not on this machine after it.
  local function unwound(values, mask)
    local registers = { values.abi or ABI_64, 0, 0, 0, 0, 0, 0, values.bp, STACK, values.ip }
    for i = #registers + 1, 21 do registers[i] = 0 end
    local dump = ("<" .. ("i8"):rep(#values)):pack(table.unpack(values))
    local trace = perf.load((perf.writer {
      events = { { fields = "ip tid ts chain registers dump", registers = mask or X86_64 } },
    }:mmap { start = CODE, len = 0x1000, name = "//anon" }
      :mmap { start = CODE + 0x1000, len = 0x1000, name = "/no/such/lib.so" }
      :sample { ts = 1, ip = values.ip, registers = registers, dump = dump }:file()))
    return stacks(trace)[1], perf.warnings(trace)
  end

  it("is followed by frame pointers through compiled code", function()
    assert.same({ { 0x1010, 0x1020, 0x1030 }, "" },
      { unwound { ip = 0x1010, bp = STACK + 8; 99, STACK + 24, 0x1021, 0, 0x1031 } })
  end)

  for why, values in pairs {
    ["the dump ends"] = { bp = STACK; STACK + 16, 0x1021 },
    ["the frames go round in a circle"] = { bp = STACK; STACK, 0x1021 },
    ["a return address is in no mapping"] = { bp = STACK; STACK + 16, 0x1021, 0, 0x999999 },
  } do
    it("is unfinished where " .. why, function()
      values.ip = 0x1010
      assert.same({ 0x1010, 0x1020, "..." }, (unwound(values)))
    end)
  end

  it("is not guessed at in a file that is missing", function()
    assert.same({ 0x2010, "..." }, (unwound { ip = 0x2010, bp = STACK; 0, 0x1021 }))
  end)

  it("is unfinished for a 32-bit program, and comes with a note from another machine", function()
    assert.same({ "..." }, (unwound { abi = ABI_32, ip = 0x1010, bp = STACK; 0, 0x1021 }))
    local stack, warnings = unwound({ ip = 0x1010, bp = STACK; 0, 0x1021 }, 0xFFFFF)
    assert.same({ "..." }, stack)
    cli.assert_says("only their kernel half", warnings)
  end)
end)

describe("a sample with the values of counters", function()
  local ID, GROUP, INHERIT = 4, 8, 2
  local function events(read_format, flags)
    local fields = "identifier tid ts period read"
    return {
      { name = "a", fields = fields, read_format = read_format, flags = flags },
      { name = "b", fields = fields, read_format = read_format, flags = flags },
    }
  end

  it("has a row for each that grew, whose period is the growth", function()
    local trace = perf.load((perf.writer { events = events(ID | GROUP) }
      :sample { ts = 1, read = { 2, 10, 101, 3, 102 } }
      :sample { ts = 2, read = { 2, 25, 101, 3, 102 } }
      :sample { ts = 3, read = { 2, 26, 101, 9, 102 } }:file()))
    assert.same({ { 1, "a", 10 }, { 1, "b", 3 }, { 2, "a", 15 }, { 3, "a", 1 }, { 3, "b", 6 } },
      cells(trace.sample, "ts", "event", "period"))
  end)

  it("follows an inherited counter in each thread apart", function()
    local trace = perf.load((perf.writer { events = events(1 | ID, INHERIT) }
      :sample { ts = 1, tid = 1, read = { 10, 999, 101 } }
      :sample { ts = 2, tid = 2, read = { 4, 999, 101 } }
      :sample { ts = 3, tid = 1, read = { 17, 999, 101 } }:file()))
    assert.same({ { 10 }, { 4 }, { 7 } }, cells(trace.sample, "period"))
  end)
end)

describe("a sample of --off-cpu", function()
  local TOTAL = 0xFFFFFFFF00000000
  local function writer(fields)
    return perf.writer { events = {
      { name = "cycles", fields = "identifier ip tid ts" },
      { name = "offcpu-time", type = 1, config = 10, fields = "identifier ip tid ts " .. fields },
    } }:sample { ts = 100 }:mmap { ts = 150, start = 0x1000, len = 0x1000, name = "/late" }
  end

  it("that is a total lies at the end, after every mapping", function()
    local trace = perf.load((writer("period chain")
      :sample { event = 2, ts = TOTAL, period = 7000, ip = 0x1010, chain = { 0x1010 } }:file()))
    assert.same({ 150, "offcpu-time", 7000, "late+0x10" },
      cells(trace.sample, "ts", "event", "period", "location")[2])
    assert.same({ 50, "complete" }, { trace.dur, trace.quality.status })
  end)

  it("has its fields in its raw data since Linux 6.16", function()
    local raw = ("<i4i4i8i8i8i8i8i8i4"):pack(1, 6, 7000, 3, perf.IN_USER, 0x1010, 0x1020, 0, 0)
    local trace = perf.load((writer("period raw"):sample { event = 2, ts = 160, raw = raw }
      :sample { event = 2, ts = 170, raw = raw:sub(1, 28) }:file()))
    assert.same({ { 100, 1, 1, 0 }, { 160, 6, 7000, 0x1010 } },
      cells(trace.sample, "ts", "tid", "period", "ip"))
    assert.same({ 0x1010, 0x1020 }, stacks(trace)[2])
    cli.assert_says("off-CPU data is malformed", perf.warnings(trace))
  end)
end)

describe("a sample", function()
  it("has the address of its data only if that was recorded", function()
    local trace = perf.load((perf.writer { events = {
      { fields = "identifier ts addr" }, { fields = "identifier ts" },
    } }:sample { ts = 1, addr = 0x40 }:sample { ts = 2, addr = 0 }:sample { ts = 3, event = 2 }
      :file()))
    assert.same({ { 0x40 }, { 0 }, { false } }, cells(trace.sample, "addr"))
  end)

  it("has its thread's name at the time, and its last", function()
    local trace = perf.load((perf.writer():comm { ts = 1, name = "old" }:sample { ts = 2 }
      :comm { ts = 3, name = "new" }:sample { ts = 4 }:file()))
    assert.same({ { "old", "new" }, { "new", "new" } }, cells(trace.sample, "comm", "thread_name"))
  end)
end)
