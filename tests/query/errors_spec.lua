local tracelua = require "tracelua"

local RESERVED = 0x7FF5A3C96E1B47D2

local function run(code)
  local function threads() return tracelua.trace { thread = { { tid = 7 } }, sched = {} } end
  local env = setmetatable({
    tracelua = tracelua,
    trace = threads(),
    second = threads(),
    t = tracelua.table({
      { ts = 1, dur = 2, latency = 3, name = "a", big = math.maxinteger },
      { ts = 5, dur = 1, latency = -1, name = "b", big = 1 },
    }, { "ts", "dur", "latency", "name", "big" }),
  }, { __index = _G })
  return pcall(assert(load("\n\nlocal _ = " .. code, "@script.lua", "t", env)))
end

local MISTAKES = {
  { 't:where { latncy = 1 }', "no column 'latncy'; did you mean 'latency'?" },
  { 't:sort("-duration")', "did you mean 'dur'?" },
  { 't:select("x = Name")', "did you mean 'name'?" },
  { 't:col("zzz")', "choose from ts, dur, latency, name, big" },
  { 't:group_by("nmae")', "did you mean 'name'?" },
  { 't:each("ts", "dru")', "did you mean 'dur'?" },
  { 't[1].latecny', "did you mean 'latency'?" },
  { 't.dur', 't:col("dur")' },
  { 't:wehre {}', "did you mean 'where'?" },
  { 't.where { ts = 1 }', "with a colon" },
  { 't:group_by("name"):sort("ts")', "choose from agg" },
  { 't:col("ts"):summ()', "did you mean 'sum'?" },
  { 'trace.shced', "did you mean 'sched'?" },
  { 'trace.sched:select("proces_name")', "did you mean 'process_name'?" },
  { 't:asof(t, { tolerence = 1 })', "did you mean 'tolerance'?" },
  { 't:join(t, { by = "ts", how = "lfet" })', "did you mean 'left'?" },
  { 't:join(t, "ts")', "{by = ...}" },
  { 't:join(t)', "join needs keys" },
  { 't:join({}, { by = "ts" })', "expected a tracelua.table, not a Lua table" },
  { 't:join(t, { by = { ts = "name" } })', "cannot match 'ts', which holds integers" },
  { 't:join(t, { by = "ts", prefix = "" })', "two columns named 'dur'" },
  { 'trace.thread:join(second.thread, { by = "utid" })', "utid of two traces" },
  { 'trace.thread:concat(second.thread)', "utid of two traces" },
  { 't:concat(t:select("ts = name"))', "integers in one table and strings in the other" },
  { 't:delta("ts", { by = { name = "ts" } })', "a name or a list of names" },
  { 't:delta("name")', "holds strings, not numbers" },
  { 't:where("ts", "!=", 1)', "~= (not equal)" },
  { 't:where("ts", "==", "1")', "do not compare with strings" },
  { 't:where("dur", ">", "5ms")', "do not compare with strings" },
  { 'trace.sched:where("dur", ">", "long")', "'long' is not a duration" },
  { 't:filter { ts = 1 }', "did you mean 'where'?" },
  { 't:agg("x = AVG(dur)")', "did you mean 'mean'?" },
  { 't:col("dur"):median()', "did you mean 'percentile'?" },
  { 't:join(t, { on = "ts" })', "did you mean 'by'?" },
  { 't:sort("dur DESC")', 'as in sort("-dur")' },
  { 't:select("ts, dur")', "each name in quotes of its own" },
  { 't:agg("n = count(*)")', "count() counts rows" },
  { 't:where("ts", "glob", "1*")', "glob needs strings" },
  { 't:where("ts", "<", tracelua.null)', "only be compared with == or ~=" },
  { 't:where("ts", "<", { 1, 2 })', "one value" },
  { 't:where("ts", "<", t:col("dur"))', "write an expression" },
  { 't:where("ts", "==", nil)', "is nil" },
  { 't:where { ts = { 1, nil, 3 } }', "without nils" },
  { 't:where {}', "the filter is empty" },
  { 't:where("ts", 1)', 'where("dur", ">", 0)' },
  { 't:where({ ts = 1 }, { dur = 2 })', "one filter" },
  { 't:col("ts") > 1', "choose rows with where" },
  { 't:col("ts") + "1"', "not a string" },
  { 't:col("name") * 2', "needs numbers" },
  { 't:col("ts") + t:head(1):col("ts")', "2 and 1 cells" },
  { 't:col("big") + 1', "overflow" },
  { '(-1 - t:col("big")) // -1', "overflow" },
  { ('t:col("dur") + %d'):format(RESERVED - 1), "overflow" },
  { 't:col("big"):sum()', "overflow" },
  { 't:cumsum("big")', "overflow" },
  { 't:col("ts"):percentile(101)', "from 0 to 100" },
  { 't:col("name"):gsub("[", "")', "malformed pattern" },
  { 't:select("dur >= 5")', 'not of the form "name = expression"' },
  { 't:select("dur>=5")', 'not of the form "name = expression"' },
  { 't:group_by("dur~=5")', 'not of the form "name = expression"' },
  { 't:agg("dur <= count()")', 'not of the form "name = sum(column)"' },
  { 't:agg("sum(dur)")', "name = sum(column)" },
  { 't:agg("x = meen(dur)")', "did you mean 'mean'?" },
  { 't:agg("x = sum()")', "needs a column" },
  { 't:agg("x = sum(name)")', "needs numbers" },
  { 't:agg("x = max(ts, dur)")', "takes no weight" },
  { 't:agg("x = p50(ts, latency)")', "weight of row 2 is negative" },
  { 't:col("name"):coalesce(0)', "cannot fill strings with integers" },
  { 't:col("dur"):coalesce(t:head(0):col("dur"))', "and 0 cells" },
  { 't:group_by("name"):agg("n = count()", "n = sum(dur)")', "two columns named 'n'" },
  { 't:pivot("ts", "dur")', "'ts' holds integers" },
  { 't:derive("x", t:head(1):col("ts"))', "has 1 cells" },
  { 't:derive("x", {})', "derive takes an expression" },
  { 't:group_by("name"):agg("name = count()")', "'name' is a key of the groups" },
  { 't:group_by("k = ts % 2"):agg("k = count()")', "'k' is a key of the groups" },
  { 't:derive("x", function(row) return row.ts == 1 and 1 or "a" end)', "mixes integers and" },
  { 't:derive("x", function() return {} end)', "not a Lua table" },
  { 't:head(1.5)', "must be an integer" },
  { 't:head(-1)', "negative" },
  { 't:clip(5, 1)', "before from_ts" },
  { 't:bucket(0)', "above 0" },
  { 't:select("ts", "dur = latency"):merge_overlaps()', "row 2 has a negative dur" },
  { 't:select("ts", "dur = big"):flatten()', "overflow" },
  { 't:derive("ts", t:col("ts") / 2):spans()', "must hold integers, but row 1 is 0.5" },
  { 't:derive("dur", 1 << 40):bucket(1)', "out of memory" },
  { 't:args("ret")', "trace.slice or trace.counter" },
  { 'pairs(t)', "t:rows()" },
  { '(function() t[1].ts = 2 end)()', "cannot be changed" },
  { 'tracelua.table({ { 1, 2 } }, { "a" })', "keyed by column" },
  { 'tracelua.table({ a = 1 }, { "a" })', "must be a list" },
  { ('tracelua.table { { a = %d } }'):format(RESERVED), "stands for nil" },
  { 'tracelua.duration("16")', "not a duration" },
  { 'tracelua.duration("9999999999s")', "too long" },
  { 'tracelua.trace { shed = {} }', "did you mean 'sched'?" },
  { 'tracelua.trace { sched = { { cpus = 1 } } }', "did you mean 'cpu'?" },
  { 'tracelua.trace { sched = { { cpu = "0" } } }', "sched.cpu must hold integers" },
  { 'tracelua.load("/no/such/trace")', "/no/such/trace: " },
}

describe("a mistake is told at its line:", function()
  for _, mistake in ipairs(MISTAKES) do
    it(mistake[1], function()
      local ok, message = run(mistake[1])
      assert.is_false(ok)
      assert.matches("^script%.lua:3: ", message)
      assert.matches(mistake[2], message, 1, true)
    end)
  end

  it("through pcall too", function()
    local _, message = run('error(select(2, pcall(t.col, t, "x")), 0)')
    assert.matches("^script%.lua:3: no column 'x'", message)
  end)
end)

describe("an error in a script's function", function()
  it("passes through an operator unchanged", function()
    local t, own = tracelua.table { { s = "a" } }, {}
    local function raise() error(own) end
    assert.equal(own, select(2, pcall(t.where, t, raise)))
    assert.equal(own, select(2, pcall(t.derive, t, "x", raise)))
    assert.equal(own, select(2, pcall(t:col("s").gsub, t:col("s"), ".", raise)))
  end)
end)
