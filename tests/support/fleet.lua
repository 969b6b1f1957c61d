-- Runs with known numbers, as traces and as saved lines, for the specs of rollup and compare.

local cli = require "tests.support.cli"

local fleet = {}

local SWITCH = "%s-%d [000] d..2. %d.%06d: sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 "
  .. "prev_state=S ==> next_comm=%s next_pid=%d next_prio=120\n"

--- The text of a trace in which a thread named `name` runs for `us` microseconds, and no other.
function fleet.trace(us, name)
  name = name or "app"
  return "# tracer: nop\n" .. SWITCH:format("<idle>", 0, 1, 0, "swapper/0", 0, name, 7)
    .. SWITCH:format(name, 7, 1 + us // 1000000, us % 1000000, name, 7, "swapper/0", 0)
end

--- The source of the metric `probe`.
fleet.PROBE = [[
return metric {
  name = "probe", version = "1.0.0",
  params = { scale = { default = 1 } },
  outputs = {
    cpu_time = { unit = "ns", better = "lower" },
    fps = { better = "higher" },
    kills = { unit = "count", better = "lower" },
    threads = { key = { "thread_name" } },
  },
  order = { "cpu_time", "fps", "kills", "threads" },
  run = function(trace, params)
    local busy = trace.sched:where("utid", "~=", 0)
    local threads = busy:group_by("thread_name", "tid"):agg("cpu_time = sum(dur)")
    return { cpu_time = busy:col("dur"):sum() * params.scale, threads = threads }
  end,
}]]

local LINE = '{"metric":"probe","version":"%s","trace":"%s","result":%s,'
  .. '"quality":{"status":"%s","coverage":%s,"warnings":[]}}\n'

--- A saved line of `probe`, whose result is the JSON text. `run` may have version and coverage.
function fleet.line(trace, result, run)
  run = run or {}
  local status = run.coverage and "lossy" or "complete"
  return LINE:format(run.version or "1.0.0", trace, result, status, run.coverage or 1)
end

--- A line for each value, of the traces t1, t2 and so on. `result` is a format for the value.
function fleet.lines(result, values, run)
  local lines = {}
  for i, value in ipairs(values) do
    lines[i] = fleet.line("t" .. i, result:format(value), run)
  end
  return table.concat(lines)
end

--- A new folder with probe.lua and `files`.
function fleet.folder(files)
  files["probe.lua"] = fleet.PROBE
  return cli.folder(files)
end

--- As cli.json, but gives the result, where `measures` also has its rows by name; then the line,
--- and what cli.run gave.
function fleet.result(arguments)
  local line, ran = cli.json(arguments)
  for _, row in ipairs(line.result.measures) do
    line.result.measures[row.name] = row
  end
  return line.result, line, ran
end

--- The values of one key in a list of objects.
function fleet.column(rows, key)
  local values = {}
  for i, row in ipairs(rows) do
    values[i] = row[key]
  end
  return values
end

return fleet
