-- The result of every metric on one trace, or its error. An emulator translates the program anew
-- for each process, so this is much quicker than a run for each metric.

local PARAMS = {
  critical_path = { thread = "*" },
  deadlines = { slice = "*", budget = "1ms" },
  periodic = { thread = "RenderThread" },
}

local results = {}
for _, entry in ipairs(tracelua.metrics(trace)) do
  if entry.available and entry.name ~= "summary" then
    local ran, result = pcall(tracelua.run, entry.name, trace, PARAMS[entry.name])
    results[entry.name] = ran and { answer = result } or { refusal = tostring(result) }
  end
end
return results
