-- Naming the groups of CPUs that share a clock.

local clusters = {}

-- { 0, 1, 2, 5 } is "0-2,5".
local function ranges(cpus)
  local parts, from = {}, cpus[1]
  for i, cpu in ipairs(cpus) do
    if cpus[i + 1] ~= cpu + 1 then
      parts[#parts + 1] = from == cpu and tostring(cpu) or from .. "-" .. cpu
      from = cpus[i + 1]
    end
  end
  return table.concat(parts, ",")
end

-- A trace often does not tell the clusters. CPUs that share a clock show the same frequencies.
local function clocks(cpus, times)
  local told, by_cpu = #cpus:distinct("cluster_id") > 1, {}
  for _, cpu, cluster in cpus:each("cpu", "cluster_id") do by_cpu[cpu] = told and cluster or "" end
  if told then return by_cpu end
  for _, cpu, freq in times:where("freq", ">", 0):distinct("cpu", "freq"):sort("freq")
    :each("cpu", "freq") do
    by_cpu[cpu] = by_cpu[cpu] .. " " .. freq
  end
  return by_cpu
end

--- For each CPU of the trace, and of `times`, which has cpu and freq: `cpu`, and `cpus`, such as
--- "0-3", for its cluster. With `apart`, each stands alone.
function clusters.of(trace, times, apart)
  local cpus = trace.cpu:concat(times:distinct("cpu")):head(1, { by = "cpu" }):sort("cpu")
  local clock, members = clocks(cpus, times), {}
  for _, cpu in cpus:each("cpu") do
    members[clock[cpu]] = members[clock[cpu]] or {}
    table.insert(members[clock[cpu]], cpu)
  end
  return cpus:derive("cpus", function(row)
    return ranges(apart and { row.cpu } or members[clock[row.cpu]])
  end):select("cpu", "cpus")
end

return clusters
