-- Running built-in metrics in specs.
--
--   local result, warnings = metrics.run("cpu", { sched = rows }, { top = 0 })
--
-- The trace is a real one, or the tables of a fixture. Unless it says otherwise, a fixture has the
-- processes and threads below.

local tracelua = require "tracelua"

local metrics = { MAIN = 1, WORKER = 2, SERVER = 3, APP = 1, DAEMON = 2, MS = 1000000 }

function metrics.trace(tables)
  if tracelua.type(tables) == "trace" then return tables end
  tables.process = tables.process
    or { { pid = 0 }, { pid = 10, name = "app" }, { pid = 20, name = "daemon" } }
  tables.thread = tables.thread or {
    { tid = 0, name = "swapper", upid = 0 }, { tid = 10, name = "main", upid = 1 },
    { tid = 11, name = "worker", upid = 1 }, { tid = 20, name = "server", upid = 2 },
  }
  return tracelua.trace(tables)
end

local function plain(value)
  if tracelua.type(value) == "table" then return value:to_lua() end
  if type(value) ~= "table" then return value end
  for key, item in pairs(value) do value[key] = plain(item) end
  return value
end

--- The result, with its tables as lists of rows, and the warnings as one text.
function metrics.run(name, trace, params)
  local result, warnings = tracelua.run(name, metrics.trace(trace), params)
  return plain(result), table.concat(warnings, "\n")
end

--- Why the metric gives no result.
function metrics.refusal(name, trace, params)
  local ran, problem = pcall(metrics.run, name, trace, params)
  assert(not ran, name .. " gave a result")
  return problem
end

local loaded = {}

--- A trace of tests/traces, or the example.
function metrics.load(name)
  local path = name and "tests/traces/" .. name or "examples/trace.pb"
  loaded[path] = loaded[path] or tracelua.load(path)
  return loaded[path]
end

--- The sum of a key over a list of rows.
function metrics.sum(rows, key)
  local sum = 0
  for _, row in ipairs(rows) do sum = sum + (row[key] or 0) end
  return sum
end

--- Each row as the list of these cells, with "nil" for an empty one.
function metrics.cells(rows, ...)
  local lists = {}
  for i, row in ipairs(rows) do
    lists[i] = {}
    for at, key in ipairs { ... } do
      if row[key] == nil then lists[i][at] = "nil" else lists[i][at] = row[key] end
    end
  end
  return lists
end

--- Rows of `thread_state` that follow one another, from a list of { state, dur, column = value }.
function metrics.states(utid, steps, into)
  local rows, ts = into or {}, 0
  for _, step in ipairs(steps) do
    step.utid, step.ts, step.state, step.dur = utid, ts, table.remove(step, 1), table.remove(step)
    if step.state == "Running" then step.cpu = step.cpu or 0 end
    rows[#rows + 1], ts = step, ts + step.dur
  end
  return rows
end

--- Rows of `counter` on one track, from a list of { ts, value }.
function metrics.readings(track, points, into)
  local rows = into or {}
  for _, point in ipairs(points) do
    local row = { ts = point[1], value = point[2] }
    for key, value in pairs(track) do row[key] = value end
    rows[#rows + 1] = row
  end
  return rows
end

return metrics
