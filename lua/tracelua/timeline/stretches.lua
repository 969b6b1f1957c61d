-- The stretches of time around findings in which the timeline keeps every row.

local stretches = {}

local MOST_FINDINGS = 24

-- How many of the times are before `ts`. Rows that a script added may be out of order, which only
-- makes a stretch fit its budget less well.
local function rank(times, ts)
  local low, high = 0, #times
  while low < high do
    local middle = (low + high + 1) // 2
    if (times[middle] or ts) < ts then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

local function united(list)
  table.sort(list, function(a, b) return a.from < b.from end)
  local union, last = {}, nil
  for _, stretch in ipairs(list) do
    if last and stretch.from <= last.to then
      last.to = math.max(last.to, stretch.to)
    else
      last = stretch
      union[#union + 1] = last
    end
  end
  return union
end

--- A list of { from, to }, in order and apart, that holds about `budget` of the sorted `times`.
--- Half of that is shared evenly, as the findings' surroundings. The other half goes to their own
--- lengths, the weightiest first, so a very long finding is covered from its start.
function stretches.around(trace, findings, times, budget)
  local timed = {}
  for _, finding in ipairs(findings) do
    if finding.ts and #timed < MOST_FINDINGS then timed[#timed + 1] = finding end
  end
  local list, spare = {}, budget // 2
  local margin = budget // (4 * math.max(#timed, 1))
  for i, finding in ipairs(timed) do
    local first = rank(times, finding.ts)
    local inside = rank(times, finding.ts + (finding.dur or 0)) - first
    if inside > spare then inside = spare // (#timed - i + 1) end
    spare = spare - inside
    local before, after = first - margin, first + inside + margin + 1
    list[i] = {
      from = math.min(before >= 1 and times[before] or trace.start_ts, finding.ts),
      to = math.max(after <= #times and times[after] or trace.end_ts, finding.ts) + 1,
    }
  end
  return united(list)
end

return stretches
