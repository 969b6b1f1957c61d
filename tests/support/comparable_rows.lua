-- Writes rows as lines of text, so that another tool's rows can be compared with a table's.

local rows = {}

-- Whole numbers are exact. Fractions keep 12 digits, since tools add floats in different orders.
local function cell_text(cell)
  if type(cell) == "string" then return ("%q"):format(cell) end
  if math.type(cell) ~= "float" then return tostring(cell) end
  return tostring(math.tointeger(cell) or ("%.12g"):format(cell))
end

local function line_of(cells, count)
  local texts = {}
  for i = 1, count do texts[i] = cell_text(cells[i]) end
  return table.concat(texts, ", ")
end

-- Each list holds `count` cells, some of which may be nil.
function rows.of_lists(lists, count)
  local lines = {}
  for i, cells in ipairs(lists) do lines[i] = line_of(cells, count) end
  return lines
end

function rows.of_table(native, columns)
  local lines = {}
  for i = 1, #native do
    local row, cells = native[i], {}
    for at, column in ipairs(columns) do cells[at] = row[column] end
    lines[i] = line_of(cells, #columns)
  end
  return lines
end

-- Fails unless both hold the same lines, each as often, in any order.
function rows.assert_same_set(expected, actual)
  local surplus = {}
  for _, line in ipairs(actual) do surplus[line] = (surplus[line] or 0) + 1 end
  for _, line in ipairs(expected) do
    if (surplus[line] or 0) == 0 then error("a row is missing: " .. line, 2) end
    surplus[line] = surplus[line] - 1
  end
  for line, count in pairs(surplus) do
    if count > 0 then error("a row is not expected: " .. line, 2) end
  end
end

return rows
