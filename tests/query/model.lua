-- The operators over lists of Lua tables, written for plainness with no regard for speed. Time
-- operators look at one nanosecond at a time wherever they can.

local model = {}

function model.filter(rows, keep)
  local kept = {}
  for _, row in ipairs(rows) do kept[#kept + 1] = keep(row) and row or nil end
  return kept
end

function model.map(rows, change)
  local changed = {}
  for i, row in ipairs(rows) do changed[i] = change(row) end
  return changed
end

function model.with(row, changes)
  local copy = {}
  for name, cell in pairs(row) do copy[name] = cell end
  for name, cell in pairs(changes) do copy[name] = cell end
  return copy
end

function model.only(row, names)
  local copy = {}
  for _, name in ipairs(names) do copy[name] = row[name] end
  return copy
end

local function rank(cell) return cell == true and 1 or cell == false and 0 or cell end

function model.sort(rows, names)
  local position, sorted = {}, {}
  for i, row in ipairs(rows) do position[row], sorted[i] = i, row end
  table.sort(sorted, function(a, b)
    for _, spec in ipairs(names) do
      local sign, name = spec:match("^(%-?)(.*)")
      local x, y = rank(a[name]), rank(b[name])
      if x ~= y and (x == nil or y == nil) then return y == nil end
      if x ~= y then return (x < y) == (sign == "") end
    end
    return position[a] < position[b]
  end)
  return sorted
end

--- Lists of rows, in the order first seen.
function model.groups(rows, by)
  local groups, by_key = {}, {}
  for _, row in ipairs(rows) do
    local key = ""
    for _, name in ipairs(by) do key = key .. ("%q,"):format(row[name]) end
    if not by_key[key] then
      by_key[key] = {}
      groups[#groups + 1] = by_key[key]
    end
    table.insert(by_key[key], row)
  end
  return groups
end

function model.timed(rows)
  return model.sort(model.filter(rows, function(row) return row.ts end), { "ts" })
end

function model.matches(row, others, by)
  return model.filter(others, function(other)
    for _, name in ipairs(by) do
      if row[name] == nil or row[name] ~= other[name] then return false end
    end
    return true
  end)
end

--- Both sides of the random tables have the same columns, so all that are added get the prefix.
function model.beside(row, other, left_out)
  local both = model.with(row, {})
  for name, cell in pairs(other or {}) do both["other_" .. name] = cell end
  for _, name in ipairs(left_out) do both["other_" .. name] = nil end
  return both
end

--- Calls `compute(row, position, series)` for each row with a ts, and gives it what that returns.
function model.along_time(rows, by, compute)
  local added = {}
  for _, group in ipairs(model.groups(rows, by)) do
    local series = model.timed(group)
    for i, row in ipairs(series) do added[row] = compute(row, i, series) end
  end
  return model.map(rows, function(row) return model.with(row, added[row] or {}) end)
end

function model.covers(row, ts)
  return row.ts ~= nil and row.ts <= ts and ts < row.ts + (row.dur or 0)
end

function model.is_instant(row) return (row.dur or 0) == 0 end

--- The longest stretches of from <= ts < to over which `label(ts)` stays the same and is true.
function model.stretches(from, to, label)
  local found = {}
  for ts = from, to - 1 do
    local now, last = label(ts), found[#found]
    if now and last and last.label == now and last.ts + last.dur == ts then
      last.dur = last.dur + 1
    elseif now then
      found[#found + 1] = { ts = ts, dur = 1, label = now }
    end
  end
  return found
end

--- The same over one row, as pieces of it; an instant stays whole or goes.
function model.pieces(row, label)
  if not row.ts then return {} end
  if model.is_instant(row) then return { label(row.ts) and row or nil } end
  return model.map(model.stretches(row.ts, row.ts + row.dur, label), function(stretch)
    return model.with(row, model.only(stretch, { "ts", "dur" }))
  end)
end

function model.flat_map(rows, expand)
  local all = {}
  for _, row in ipairs(rows) do
    local some = expand(row)
    table.move(some, 1, #some, #all + 1, all)
  end
  return all
end

return model
