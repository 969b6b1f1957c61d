-- Script files run through the binary, on traces small enough to know by heart.

local cli = require "tests.support.cli"

local scripts = {
  -- Two runs on one CPU, from 1000 ns: one of 100 µs, and an open one of no length.
  TINY = cli.ROOT .. "/tests/traces/two-switches.pftrace",
  -- The kernel lost events; coverage is 0.8385.
  LOSSY = cli.ROOT .. "/tests/traces/lost-events.pftrace",
  MARKERS = cli.ROOT .. "/tests/traces/atrace.pftrace",
}

--- Runs `source` as probe.lua, beside note.txt, and gives what cli.json does. The list `arguments`
--- goes before the script; its `status` is the one expected, and its `trace` replaces TINY.
function scripts.run(source, arguments)
  arguments = arguments or {}
  local all = { status = arguments.status, table.unpack(arguments) }
  all.dir = cli.folder { ["probe.lua"] = source, ["note.txt"] = "secret" }
  table.move({ "probe.lua", arguments.trace or scripts.TINY }, 1, 2, #all + 1, all)
  return cli.json(all)
end

--- The error of a script that must fail with status 4.
function scripts.error_of(source, ...)
  local line = scripts.run(source, { status = 4, ... })
  assert(line.result == nil, "a result beside the error")
  return line.error
end

--- The source of a metric named "probe" with further `fields`, whose run function has that body.
function scripts.metric(fields, body)
  return ('return metric { name = "probe", version = "1.2.3", api = 1, %s\n'):format(fields)
    .. ("run = function(trace, params) %s end }"):format(body or "return params")
end

return scripts
