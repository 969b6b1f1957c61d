-- traceLua record --adb, through a stand-in whose `shell` is a real one.

local cli = require "tests.support.cli"

local STAND_INS = cli.ROOT .. "/tests/record/stand-ins"
local TRACE = cli.ROOT .. "/examples/android.pb"

-- Runs `record` with the arguments on a device that has `files`. Gives what cli.run does, with the
-- folders `dir` and `device`.
local function record(arguments, files)
  local dir, device = cli.folder(), cli.folder(files)
  local all = { "record", table.unpack(arguments) }
  all.dir, all.env = dir, {
    PATH = STAND_INS .. ":" .. os.getenv("PATH"), STAND_INS = STAND_INS, DEVICE = device,
    TRACE = TRACE, API_LEVEL = arguments.level or 34, SERIAL = "a phone; $(id)",
  }
  local ran = cli.run(all)
  ran.dir, ran.device = dir, device
  return ran
end

local function on_device(ran) return cli.names(ran.device .. "/data/misc/perfetto-traces") end

describe("record --adb", function()
  it("fetches the trace, and leaves nothing else on either side", function()
    local ran = record { "jank", "--adb", "-t", "1ms", "-o", "it's $(here).pb" }
    assert.equal(0, ran.status, ran.err)
    assert.same({ "it's $(here).pb" }, cli.names(ran.dir))
    assert.is_true(cli.read(TRACE) == cli.read(ran.dir .. "/it's $(here).pb"))
    assert.same({}, on_device(ran))
    cli.assert_says("perfetto on Android 14", ran.err)
    cli.assert_says("android.surfaceflinger.frametimeline", cli.read(ran.device .. "/config"))
  end)

  it("hands each word of the command to the device as it is", function()
    local words = {
      "two words", "", "it's", '"quoted"', "$(touch hit)", "`touch hit`", "; touch hit", "*", "~",
      "$HOME", "a\\b", "line\nbreak", "-n", "#", "a=b", "{a,b}", "é",
    }
    local ran = record {
      "-q", "jank", "--adb=a phone; $(id)", "-o", "t", "--", "printf", "<%s>", table.unpack(words),
    }
    assert.equal(0, ran.status, ran.err)
    cli.assert_says("<" .. table.concat(words, "><") .. ">t: ", ran.out)
    assert.same({ "config", "data", "pid" }, cli.names(ran.device))
    assert.same({ "t" }, cli.names(ran.dir))
  end)

  it("takes the command's first word for neither an option nor an assignment", function()
    for _, word in ipairs { "-x", "a=b" } do
      local ran = record { "jank", "--adb", "-o", "t", "--", word }
      cli.assert_says(word .. " ended with exit status 127", ran.err)
      assert.same({ 4, { "t" } }, { ran.status, cli.names(ran.dir) })
    end
  end)

  it("asks only for what the device has, and says what it lacks", function()
    local events = "sched:sched_switch\nsched:sched_waking\nsched:sched_wakeup\ntask:task_newtask\n"
    local files = { ["sys/kernel/tracing/available_events"] = events }
    local ran = record({
      "--also=thread_state", "--also=slice", "thermal", "--adb", "--app=com.example.shop",
      "-t", "1ms", "-o", "t", level = 33,
    }, files)
    assert.equal(0, ran.status, ran.err)
    local asked = {}
    for value in cli.read(ran.device .. "/config"):gmatch('trace_%a+: "(.-)"') do
      table.insert(asked, value)
    end
    assert.same({
      "sched/sched_switch", "sched/sched_waking", "task/task_newtask", "ftrace/print", "am", "gfx",
      "view", "com.example.shop",
    }, asked)
    cli.assert_says("for thermal: thermal needs events that this kernel lacks", ran.err)
    cli.assert_says("this kernel lacks sched/sched_process_free and task/task_rename", ran.err)
  end)

  it("has the device end the recording by itself, should traceLua be gone", function()
    local ran = record { "jank", "--adb", "-o", "t", "--", "true" }
    local config = cli.read(ran.device .. "/config")
    assert.matches("^duration_ms: 3600000\nwrite_into_file: true", config)
  end)

  it("starts nothing on a release that cannot record for the metric", function()
    local ran = record { "hotspots", "--adb", "-t", "1ms", "-o", "t", level = 30 }
    cli.assert_says("Android 11 cannot record for hotspots", ran.err)
    assert.same({ 5, {}, {} }, { ran.status, cli.names(ran.dir), cli.names(ran.device) })
    cli.assert_says("Android 10 or later", record({ "cpu", "--adb", "-o", "t", level = 28 }).err)
  end)

  it("starts an older Perfetto without the flag that it lacks #slow", function()
    local ran = record { "cpu", "--adb", "-t", "1ms", "-o", "t", level = 31 }
    assert.equal(0, ran.status, ran.err)
  end)

  it("needs the app of a heap profile", function()
    assert.equal(2, record({ "heap", "--adb", "-o", "t" }).status)
    local ran = record { "heap", "--adb", "--app", "com.example:ui", "-t", "1ms", "-o", "t" }
    cli.assert_says('process_cmdline: "com.example:ui"', cli.read(ran.device .. "/config"))
  end)

  it("passes on what adb says of a device that is not there", function()
    local ran = record { "cpu", "--adb=other", "-o", "t" }
    cli.assert_says("adb: device 'other' not found", ran.err)
    assert.same({ 4, {} }, { ran.status, cli.names(ran.dir) })
  end)

  it("leaves the trace on the device if it cannot be fetched, and says where", function()
    local ran = record({ "cpu", "--adb", "-t", "1ms", "-o", "t" }, { unplugged = "" })
    assert.same({ 4, {} }, { ran.status, cli.names(ran.dir) })
    cli.assert_says("adb pull /data/misc/perfetto-traces/" .. on_device(ran)[1], ran.err)
  end)
end)
