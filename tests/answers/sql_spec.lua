-- Each SQL block of docs/sql.md runs in SQLite, on the example trace's rows in trace_processor's
-- schema. The Lua block after it must give the same answer.

local cli = require "tests.support.cli"
local json = require "dkjson"
local rows = require "tests.support.comparable_rows"
local tracelua = require "tracelua"

local EXPORT = [[
local softirqs = trace:events("softirq_entry"):derive("one", "1"):cumsum("one")
return {
  end_ts = trace.end_ts,
  tables = {
    process = trace.process:select("upid", "name"),
    thread = trace.thread:select("utid", "upid", "name"),
    sched = trace.sched:select("ts", "dur", "open", "cpu", "utid", "end_state"),
    thread_state = trace.thread_state:select("ts", "dur", "open", "utid", "state", "waker_utid"),
    track = trace.track:select("id", "name", "utid", "upid"),
    slice = trace.slice:select("id", "parent_id", "ts", "dur", "open", "name", "depth", "track_id"),
    counter = trace.counter:select("ts", "value", "track_id"),
    ftrace_event = softirqs:select("arg_set_id = one_cumsum", "name = 'softirq_entry'"),
    args = softirqs:select("arg_set_id = one_cumsum", "key = 'vec'", "value = vec"),
  },
}]]

local function pairs_of(page)
  local found = {}
  for section in (page .. "\n## "):gmatch("(.-)\n## ") do
    local sql, lua = section:match("```sql\n(.-)```%s*```lua\n(.-)```")
    assert(sql or not section:find("```sql"), "SQL without Lua after it: " .. section)
    if sql then found[#found + 1] = { title = section:match("[^\n]*"), sql = sql, lua = lua } end
  end
  assert(#found > 0)
  return found
end

local function sqlite_answers(examples)
  local queries = {}
  for i, example in ipairs(examples) do queries[i] = example.sql end
  local exported = cli.run { "-f", "json", "-e", EXPORT, cli.TRACE }
  assert.equal(0, exported.status, exported.err)
  local program = cli.quote(cli.ROOT .. "/tests/answers/perfetto-sql")
  local ran = cli.shell(program, { stdin = exported.out .. json.encode(queries) })
  assert.equal(0, ran.status, ran.err)
  return json.decode(ran.out)
end

-- Rows that tie may come in any order, so only the column that is sorted by is compared in order.
local function assert_same_order(sorted_by, answer, result)
  for at, column in ipairs(answer.columns) do
    if column == sorted_by then
      for i, row in ipairs(answer.rows) do assert.equal(row[at], result[i][column]) end
      return
    end
  end
  error("the answer has no column " .. sorted_by)
end

describe("docs/sql.md", function()
  local examples = pairs_of(cli.read("docs/sql.md"))
  local globals, answers = { tracelua = tracelua }, nil

  lazy_setup(function()
    globals.trace = assert(tracelua.load(cli.TRACE))
    answers = sqlite_answers(examples)
  end)

  for i, example in ipairs(examples) do
    it("has Lua that answers as the SQL does in " .. example.title, function()
      local answer = answers[i]
      local result = assert(load(example.lua, example.title, "t", globals))()
      assert.is_true(#answer.rows > 0)
      assert.equal(#answer.columns, #result:columns())
      rows.assert_same_set(
        rows.of_lists(answer.rows, #answer.columns),
        rows.of_table(result, result:columns())
      )
      local sorted_by = example.sql:match("ORDER BY (%S+) DESC[%w ]*;")
      if sorted_by then assert_same_order(sorted_by, answer, result) end
    end)
  end
end)
