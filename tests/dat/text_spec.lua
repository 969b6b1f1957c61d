-- What a trace.dat's records say beyond their fields: their text, trace_printk, and stacks.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local tracelua = require "tracelua"
local writer = require "tests.dat.writer"
local field, format = writer.field, writer.format

local FIELDS = {
  field("int n", 8, 4, 1), field("__data_loc char[] name", 12, 4), field("u8 ip[4]", 16, 4),
  field("u64 at", 24, 8),
}
local RECORD = {
  ts = 1, id = 80, tid = 1, layout = "i4I4c4xxxxI8z", -6, 4 << 16 | 32, "\10\0\0\1",
  writer.ORIGIN + 0x110, "eth",
}

local function text_of(print)
  local bytes = writer.file { { { RECORD } }, formats = { format("odd", 80, FIELDS, print) } }
  return ftrace.load(bytes).ftrace_event[1].text
end

describe("a record's text", function()
  for print, expected in pairs {
    ['"%d|%5u|%-4d|%04d|%#x|%hhu%%", REC->n, 7, 7, REC->n, 255, REC->n'] =
      "-6|    7|7   |-006|0xff|250%",
    ['"%s" " %.2s %*s", __get_str(name), __get_str(name), 4, "a\\tb"'] = "eth et a\\tb",
    ['"%ps %pS %p", (void *)REC->at, (void *)REC->at, REC->at'] = "tidy_up tidy_up+0x10 0x1110",
    ['"%pI4 %d %s", REC->ip, REC->ip[3], __print_hex(REC->ip, 2)'] = "10.0.0.1 1 0a 00",
    ['"%d %u %d", 1 + 2 * 3 << 1, (unsigned char)REC->n, (REC->n) - 010 / 4'] = "14 250 -8",
    ['"%s %s", REC->n < 0 && !0 ? "low" : "up", __print_symbolic(3, { NO, "a" }, { 1 + 2, "b" })'] =
      "low b",
    ['"%s %s", __print_flags(13, "|", { 1, "A" }, { 4, "B" }), __print_symbolic(9, { 1, "a" })'] =
      "A|B|0x8 0x9",
  } do
    it("follows " .. print, function() assert.equal(expected, text_of(print)) end)
  end

  it("is its fields if the format cannot be followed", function()
    for _, print in ipairs {
      '"%d", jiffies_to_msecs(REC->n)', '"%d %d", REC->n', '"%n", REC->n', '"%d", 1 / 0',
      '"%d", REC->ip[4]',
      '"%d", ' .. ("("):rep(9000) .. "1" .. (")"):rep(9000), '"%d", 1' .. ("+1"):rep(9000), '"cut',
    } do
      assert.equal("n=-6 name=eth ip[0]=10 ip[1]=0 ip[2]=0 ip[3]=1 at=4368", text_of(print))
    end
  end)

  it("is what trace-cmd prints, on real recordings #slow", function()
    for _, name in ipairs { "io", "network" } do
      local dat, report = ftrace.dat_and_report(name, "-N")
      local expected = {}
      for text in cli.read(report):gmatch("%.%d+: [%w_]+: +([^\n]*)") do
        expected[#expected + 1] = text
      end
      ftrace.assert_lines(expected, ftrace.lines(tracelua.load(dat).ftrace_event, "text"))
    end
  end)
end)

for name, form in pairs(writer.FORMS) do
  local word = form.word or 8
  local own_formats = {
    format("bprint", 6, { field("unsigned long ip", 8, word),
      field("const char * fmt", 8 + word, word), field("u32 buf", 8 + 2 * word, 0) },
        '"%ps", REC->ip'),
    format("bputs", 7,
      { field("unsigned long ip", 8, word), field("const char * str", 8 + word, word) }, '""'),
    format("kernel_stack", 4,
      { field("int size", 8, 4, 1), field("unsigned long caller[8]", 16, 8 * word) }, '""'),
    format("user_stack", 3,
      { field("unsigned int tgid", 8, 4), field("unsigned long caller[8]", 16, 8 * word) }, '""'),
  }
  local function load(records)
    return ftrace.load(writer.with(form, { { records }, own_formats = own_formats,
      strings = '0x10 : "c=%c who=%s h=%hd big=%lld l=%lu fn=%ps ip4=%pI4\\n"\n'
        .. '0x20 : "100%% plain\\n"\n' }))
  end

  describe("in " .. name, function()
    it("trace_printk is formatted, and its keys are columns", function()
      local tidy = writer.ORIGIN + 0x100
      local trace = load {
        {
          ts = 1, id = 6, tid = 1, layout = "WWc1zi2i8WWz", tidy, 0x10, "x", "me 2", -2, 1 << 40, 7,
          tidy, "1.2.3.4",
        },
        { ts = 2, id = 7, tid = 1, layout = "WW", tidy, 0x20 },
        { ts = 3, id = 6, tid = 1, layout = "WWc1", tidy, 0x10, "x" },
      }
      assert.same({ "tidy_up: c=x who=me 2 h=-2 big=1099511627776 l=7 fn=tidy_up ip4=1.2.3.4",
        "tidy_up: 100%% plain" },
        ftrace.lines(trace.ftrace_event:head(2), "text"))
      assert.same({ { "tidy_up", "me 2", -2, 1 << 40 }, { "tidy_up", "-", "-", "-" } },
        ftrace.rows(trace:events("bprint"), "ip", "who", "h", "big"))
    end)

    it("a stack has `size` frames, and then the user's", function()
      local kernel = { ts = 2, id = 4, tid = 7, layout = "i4xxxx" .. ("W"):rep(13), 12 }
      for i = 1, 13 do kernel[i + 1] = writer.ORIGIN + 0x100 + i end
      local trace = load {
        writer.sample(1, 7, "a"), kernel,
        { ts = 3, id = 3, tid = 7, layout = "I4xxxxWWWWWWWW", 7, 0x51, 0x52, 0, 9, 0, 0, 0, 0 },
        writer.sample(4, 7, "b"),
      }
      local events = trace.ftrace_event
      assert.equal(("tidy_up "):rep(12) .. "0x51 0x52", ftrace.stacks(trace)[events[1].stack_id])
      assert.same({ 4, 1 }, { #events, #events:where("stack_id ~= nil") })
    end)

    it("a latency tracer's text is read", function()
      local text = cli.read(ftrace.TRACES .. "linux/irqsoff.txt")
      local trace = ftrace.load(writer.with(form, { {}, latency = text }))
      assert.same({ "trace.dat", 371000, 4, "complete" },
        { trace.format, trace.metadata.latency, #trace.ftrace_event, trace.quality.status })
    end)
  end)
end
