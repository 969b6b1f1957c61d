-- The cells of a native table as plain lists, to compare with what a spec expects.

local cells = {}

--- Each row as a list of its cells in the columns `names`, with `absent` in place of nil.
function cells.rows(t, names, absent)
  local rows = {}
  for row in t:rows() do
    local list = {}
    for i, name in ipairs(names) do
      list[i] = row[name]
      if list[i] == nil then list[i] = absent end
    end
    table.insert(rows, list)
  end
  return rows
end

--- The same with each row as one string, such as "10 5 nil".
function cells.lines(t, names, absent)
  local lines = {}
  for i, list in ipairs(cells.rows(t, names, absent)) do
    for k, cell in ipairs(list) do
      list[k] = tostring(cell)
    end
    lines[i] = table.concat(list, " ")
  end
  return lines
end

--- Each flow of a trace as "FROM > TO", by the names of its slices.
function cells.arrows(trace)
  local list = {}
  for i, out, into in trace.flow:each("slice_out", "slice_in") do
    list[i] = trace.slice[out + 1].name .. " > " .. trace.slice[into + 1].name
  end
  return list
end

return cells
