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

--- For each CPU of table `t`, in order: `cpu`, and `cpus`, such as "0-3", for those of them in its
--- cluster. A CPU stands alone if `apart` is true or its cluster is not known.
function clusters.of(trace, t, apart)
  local cpus = t:distinct("cpu"):sort("cpu"):join(trace.cpu, { by = "cpu", how = "left" })
  local function key(row) return not apart and row.cluster_id or "cpu " .. row.cpu end
  local members = {}
  for row in cpus:rows() do
    members[key(row)] = members[key(row)] or {}
    table.insert(members[key(row)], row.cpu)
  end
  return cpus:derive("cpus", function(row) return ranges(members[key(row)]) end)
    :select("cpu", "cpus")
end

return clusters
