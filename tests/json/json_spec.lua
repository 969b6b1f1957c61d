-- Chrome's JSON trace format.

local cells = require "tests.support.cells"
local cli = require "tests.support.cli"
local dkjson = require "dkjson"
local ftrace = require "tests.support.ftrace"
local perfetto = require "tests.support.perfetto"
local tracelua = require "tracelua"

local NIL, rows, stat = perfetto.NIL, perfetto.rows, perfetto.stat
local arrows = cells.arrows

-- `more` is the text of further members.
local function event(phase, ts, name, more)
  return ('{"ph":"%s","ts":%s,"name":"%s","pid":1%s}'):format(phase, ts, name,
    more and "," .. more or "")
end

local function array(events) return "[" .. table.concat(events, ",\n") .. "]" end
local function load(events) return ftrace.load(array(events)) end

describe("JSON events", function()
  it("make slices and instants on their thread, process or neither, in any order", function()
    local trace = load {
      event("E", 9, "", '"tid":2'), event("B", 1, "outer", '"tid":2,"cat":"ui"'),
      event("X", 2, "inner", '"tid":2,"dur":3'), event("i", 3, "tick", '"tid":2'),
      event("I", 4, "process", '"s":"p"'), event("R", 5, "all", '"s":"g"'),
      event("X", 6, "unfinished"), event("O", 7, "object"),
      event("M", 0, "thread_name", '"tid":2,"args":{"name":"io"}'),
      '{"ph":"M","name":"process_name","pid":1,"args":{"name":"app"}}',
    }
    assert.same({
      { 1000, 8000, false, 0, "outer", "ui", 2, "io", "app" },
      { 2000, 3000, false, 1, "inner", NIL, 2, "io", "app" },
      { 3000, 0, false, 2, "tick", NIL, 2, "io", "app" },
      { 4000, 0, false, 0, "process", NIL, NIL, NIL, "app" },
      { 5000, 0, false, 0, "all", NIL, NIL, NIL, NIL },
      { 6000, 3000, true, 0, "unfinished", NIL, 1, NIL, "app" },
    }, rows(trace.slice, "ts dur open depth name category tid thread_name process_name"))
    assert.same({ "json", "complete", 1000, 9000, 1 }, {
      trace.format, trace.quality.status, trace.start_ts, trace.end_ts,
      stat(trace, "json_event_of_unread_kind"),
    })
  end)

  it("of one time nest by their length, and otherwise in their order", function()
    assert.same({
      { "long", 0, 10000 }, { "short", 1, 2000 }, { "zero", 2, 0 }, { "next", 0, 1000 },
      { "point", 0, 0 }, { "empty", 0, 0 }, { "begun", 0, 5000 },
    }, rows(load {
      event("X", 0, "zero", '"dur":0'), event("X", 0, "short", '"dur":2'),
      event("X", 0, "long", '"dur":10'), event("X", 10, "next", '"dur":1'),
      event("X", 20, "point", '"dur":0'), event("B", 20, "empty"), event("E", 20, "empty"),
      event("B", 20, "begun"), event("E", 25, "begun"),
    }.slice, "name depth dur"))
  end)

  it("that overlap keep their lengths, on another track of the thread", function()
    local trace = load { event("X", 0, "a", '"dur":5'), event("X", 3, "b", '"dur":5') }
    assert.same({ { 5000, 0, 1 }, { 5000, 0, 1 } }, rows(trace.slice, "dur depth tid"))
    assert.equal("complete", trace.quality.status)
  end)

  it("nest by category and id if they are asynchronous, and end by name", function()
    assert.same({
      { "a", 0, 4000, NIL }, { "b", 1, 3000, NIL }, { "c", 0, 4000, 1 }, { "mark", 1, 0, 1 },
    }, rows(load {
      event("b", 1, "a", '"id":"0x10"'), event("b", 2, "b", '"id":16,"tid":5'),
      event("b", 3, "c", '"id2":{"local":"0x10"}'), event("n", 4, "mark", '"id2":{"local":16}'),
      event("e", 5, "a", '"id2":{"global":"0x10"}'), event("e", 5, "b", '"id":16'),
      event("e", 7, "c", '"id2":{"local":16}'),
    }.slice, "name depth dur pid"))
  end)

  it("make a counter of each arg", function()
    local trace = load {
      event("C", 1, "queue", '"args":{"length":3,"load":"0.5"}'),
      event("C", 2, "pool", '"id":"0x1","args":{"deep":{"a":1},"free":-2,"word":"x"}'),
    }
    assert.same({
      { "queue length", 3, 1 }, { "queue load", 0.5, 1 }, { "pool id: 0x1 free", -2, 1 },
    }, rows(trace.counter, "name value pid"))
    assert.equal(2, stat(trace, "json_counter_not_a_number"))
  end)

  it("make flows of both kinds", function()
    assert.same({ "post > run", "run > last", "run > bound" }, arrows(load {
      event("s", 1, "task", '"id":7'), event("X", 1, "post", '"dur":1'),
      event("f", 3, "task", '"id":7,"tid":2'),
      event("X", 4, "run", '"dur":3,"tid":2,"bind_id":"a","flow_out":true,"flow_in":false'),
      event("s", 5, "task", '"id":7,"tid":2'), event("f", 9, "task", '"id":7,"bp":"e"'),
      event("X", 8, "last", '"dur":2'), event("i", 12, "bound", '"bind_id":"a","flow_in":true'),
    }))
  end)

  it("carry nested args, to which an end adds", function()
    local trace = load {
      event("B", 1, "a", [=["args":{"n":1,"nan":NaN,"inf":-Infinity,"text":"NaN",
        "at":{"x":1.5,"l":[true,"t\u00e9\n",null,[9007199254740993]]}}]=]),
      event("E", 2, "a", '"args":{"n":2}'),
    }
    local keys = { "n", "at.x", "at.l[0]", "at.l[1]", "at.l[3][0]", "inf", "text" }
    for i, key in ipairs(keys) do keys[i] = "args." .. key end
    assert.same({ { 2, 1.5, 1, "té\n", 9007199254740993, -math.huge, "NaN" } },
      rows(trace.slice:args(table.unpack(keys)), table.concat(keys, " ")))
    assert.same({ #keys, "complete" }, { #trace.slice:arg_keys(), trace.quality.status })
  end)

  it("have times that are exact to the nanosecond", function()
    local events = {}
    for i, ts in ipairs { "4e-3", "0.0125", '"2.5"', "1.5E+2", "1700000000000000.001" } do
      events[i] = event("i", ts, "x")
    end
    assert.same({ { 4 }, { 13 }, { 2500 }, { 150000 }, { 1700000000000000001 } },
      rows(load(events).slice, "ts"))
  end)

  it("before zero move the whole trace", function()
    local trace = load { event("X", -3, "launch", '"dur":3'), event("i", 2, "x") }
    assert.same({ { 0, 3000 }, { 5000, 0 } }, rows(trace.slice, "ts dur"))
    assert.same({ 3000, "complete" }, { trace.metadata.time_shift_ns, trace.quality.status })
  end)

  it("may have names, zeros or 64 bits for their ids", function()
    local trace = load {
      '{"ph":"i","ts":1,"pid":"Spans","tid":"stream 0"}', '{"ph":"i","ts":2,"pid":"Spans"}',
      '{"ph":"i","ts":3,"pid":0,"tid":0}', '{"ph":"i","ts":4,"pid":7.0,"tid":140234567890123}',
      '{"ph":"M","name":"thread_name","pid":0,"tid":0,"args":{"name":"main"}}',
    }
    assert.same({ { "Spans", "stream 0" }, { "Spans", NIL }, { NIL, "main" }, { NIL, NIL } },
      rows(trace.slice, "process_name thread_name"))
    assert.same({ { 0, 0 }, { 7, 140234567890123 } },
      rows(trace.slice:where("ts > 2000"), "pid tid"))
    assert.equal(4, #trace.slice:where("utid > 0"):distinct("utid"))
  end)

  it("give the same rows with any number of threads #threads", function()
    local events, expected = {}, {}
    for i = 1, 6000 do
      local ts = i * 10 + (i // 100 % 3) * 5001
      events[i] = event("X", ts, i, ('"dur":1,"tid":%d,"args":{"n":%d}'):format(i % 5 + 1, i))
      expected[i] = { ts * 1000, i }
    end
    table.sort(expected, function(a, b) return a[1] < b[1] end)
    local path = ftrace.save(array(events))
    for _, threads in ipairs { 1, 2, 16 } do
      local slices = tracelua.load(path, { threads = threads }).slice
      assert.same(expected, rows(slices:args("args.n"), "ts args.n"))
    end
  end)
end)

describe("a JSON file", function()
  local A, B = event("X", 1, "a", '"dur":1'), event("X", 3, "b", '"dur":1')
  local BOTH = A .. "," .. B

  for form, text in pairs {
    ["an open array"] = "[" .. BOTH .. ",\r\n",
    ["a comma and an empty object at the end"] = "[" .. BOTH .. ",{},]",
    ["an object with other members"] =
      '{"a":{"traceEvents":[1,"]}"]},"b":1.5,"traceEvents" : [' .. BOTH .. '],"c":"\\""}',
    ["a long member first"] = '{"a":"' .. ("x"):rep(300000) .. '","traceEvents":[' .. BOTH .. "]}",
    ["a byte order mark"] = "\xEF\xBB\xBF\n[" .. BOTH .. "]",
    ["UTF-16"] = "\xFF\xFE" .. ("[" .. BOTH .. "]"):gsub(".", "%0\0"),
    ["two traces"] = "[" .. A .. ']\n{"traceEvents":[' .. B .. "]}",
    ["no kernel events in its text"] =
      '{"traceEvents":[' .. BOTH .. '],"systemTraceEvents":"# tracer: nop\\n"}',
  } do
    it("may have " .. form, function()
      local trace = ftrace.load(text)
      assert.same({ { "a" }, { "b" } }, rows(trace.slice, "name"))
      assert.equal("complete", trace.quality.status)
    end)
  end

  for fault, case in pairs {
    ["a missing quote"] = { '{"ph":"i,"ts":2}', "not valid JSON" },
    ["a missing brace"] = { '{"ph":"i","ts":2,"args":{"a":{"b":1}', "not valid JSON" },
    ["a bad number"] = { '{"ph":"i","ts":2,"pid":1-}', "not valid JSON" },
    ["zeros"] = { ("\0"):rep(100), "not valid JSON" },
    ["too many levels"] = { '{"a":' .. ("["):rep(70) .. ("]"):rep(70) .. "}", "limit of 64" },
  } do
    it("with " .. fault .. " is read around it", function()
      local trace = load { A, case[1], B }
      assert.same({ { "a" }, { "b" } }, rows(trace.slice, "name"))
      assert.equal("damaged", trace.quality.status)
      ftrace.assert_warns("byte " .. #A + 3, trace)
      ftrace.assert_warns(case[2], trace)
    end)
  end

  it("is found after a program's messages", function()
    local trace = ftrace.load('Tracing...\n{"traceEvents":[' .. BOTH .. "]}")
    assert.same({ 2, 1 }, { #trace.slice, #trace.loss })
    ftrace.assert_warns("11 bytes at byte 0", trace)
  end)

  it("leaves a slice open if its length is invalid, and says so", function()
    local trace = load { event("X", 1, "a", '"dur":"n/a"') }
    assert.same({ true, "lossy" }, { trace.slice[1].open, trace.quality.status })
  end)

  it("loses events without a time, and args that are too deep", function()
    local deep = '"args":' .. ('{"a":'):rep(40) .. "1" .. ("}"):rep(40)
    local trace = load { event("i", 1, "x", deep), '{"ph":"B"}', '{"ts":1}', event("i", 1e30, "y") }
    assert.same({ 1, 3, 1, "lossy" }, {
      #trace.slice, stat(trace, "json_event_without_time"), stat(trace, "json_args_too_deep"),
      trace.quality.status,
    })
    assert.equal(0, #trace.slice:arg_keys())
  end)

  it("that is cut anywhere keeps its whole events", function()
    local text = '{"traceEvents":[' .. BOTH .. '],"more":"x"}'
    local first, second = 16 + #A, 16 + #BOTH
    for len = first, #text - 1 do
      local trace = ftrace.load(text:sub(1, len))
      assert.same({ len < second and 1 or 2, "damaged" }, { #trace.slice, trace.quality.status })
    end
    ftrace.assert_refused("cut short", text:sub(1, first - 1))
  end)

  it("that is corrupted anywhere is read or refused", function()
    local bytes, read = cli.read "tests/fuzz/seeds/json/phases.json", 0
    math.randomseed(4)
    for _ = 1, 150 do
      local trace = ftrace.try(ftrace.corrupt(bytes, 1))
      if trace then ftrace.touch(trace) end
      read = read + (trace and 1 or 0)
    end
    assert.is_true(read > 120)
  end)

  it("is refused without events", function()
    ftrace.assert_refused("no trace", '{"name": "app", "files": []}')
    ftrace.assert_refused("no trace", '{"name": "' .. ("x"):rep(300000) .. '"}')
    ftrace.assert_refused("no events", '{"traceEvents": []}')
  end)

  it("may hold the kernel's events as text, of any length", function()
    local lines = {}
    for i = 1, 1500 do
      lines[i] = ftrace.line("app", 5, 0, i * 10, "tracing_mark_write: I|5|\"😀\\")
    end
    local text = dkjson.encode(table.concat(lines)):gsub("😀", "\\ud83d\\ude00")
    local trace = ftrace.load('{"systemTraceEvents":' .. text .. ',"traceEvents":['
      .. '{"ph":"X","name":"load","pid":5,"ts":100000005,"dur":10}]}')
    assert.same({ { "load", 0 }, { '"😀\\', 1 }, { '"😀\\', 0 } },
      rows(trace.slice:head(3), "name depth"))
    assert.same({ 1501, 2, "complete" },
      { #trace.slice, #trace.slice:distinct("name"), trace.quality.status })
  end)
end)

describe("the JSON of a real program #slow", function()
  -- The count and total of the complete events of a name, as another parser reads them.
  local function assert_slices_answers(path, name)
    local count, total = 0, 0
    for _, each in ipairs(dkjson.decode(cli.read(path)).traceEvents) do
      if each.ph == "X" and each.name == name then count, total = count + 1, total + each.dur end
    end
    assert.is_true(count > 0)
    local answer = cli.json { "slices", "-p", "slice=" .. name, path }
    local row = answer.result.by_name[1]
    assert.same({ name, count, total * 1000, "complete" },
      { row.name, row.count, row.total, answer.quality.status })
  end

  local function is_installed(program) return cli.shell("command -v " .. program).status == 0 end

  it("is answered for clang", function()
    if not is_installed("clang") then return pending("clang is not installed") end
    local folder = cli.folder { ["a.c"] = "int f(int x) { return x; } int g() { return 1; }\n" }
    ftrace.output(("cd %s && clang -ftime-trace -ftime-trace-granularity=0 -c a.c")
      :format(cli.quote(folder)))
    assert_slices_answers(folder .. "/a.json", "CodeGen Function")
  end)

  it("is answered for node", function()
    if not is_installed("node") then return pending("node is not installed") end
    local folder = cli.folder()
    ftrace.output(("cd %s && node --trace-event-categories node,v8 -e '%s'")
      :format(cli.quote(folder), "setTimeout(() => {}, 1)"))
    assert_slices_answers(folder .. "/node_trace.1.log", "RunTimers")
  end)
end)
