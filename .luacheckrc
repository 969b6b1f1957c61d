std = "lua54"
max_line_length = 100
exclude_files = { "build" }

local script = { read_globals = { "metric", "params", "plot", "trace", "tracelua" } }
-- The top level of a built-in metric may run before the trace is loaded; see runner.prepare.
local built_in = { read_globals = { "metric", "plot", "tracelua" } }
files["lua/metrics"] = built_in
files["lua/tracelua/std"] = built_in
files["lua/template"] = script
files["examples"] = script
files["scripts/bench/operators.lua"] = script
files["tests/export/differences.lua"] = script
files["tests/install/every-metric.lua"] = script
files["tests/packs/format-1"] = script
files["**/*_spec.lua"] = { std = "+busted" }
files["tests"] = { std = "+busted" }
