-- Thinning a line to the points that decide its picture. Rows are only touched by native operators.

local thin = {}

thin.POINTS_A_CELL = 4

local function list_of(points)
  local list, last = {}, {}
  for _, x, y in points:each("x", "y") do
    if x ~= last.x or y ~= last.y then
      last = { x = x, y = y }
      list[#list + 1] = last
    end
  end
  return list
end

--- From a table of x and y, a list of { x, y } in the order of x. Of many, each of the axis's
--- `cells` keeps its first, lowest, highest and last, so no spike or dip is hidden.
function thin.line(points, axis, cells)
  points = points:sort("x")
  if #points <= cells * thin.POINTS_A_CELL then return list_of(points) end

  local width = (axis.hi / 2 - axis.lo / 2) / cells * 2
  points = points:derive("cell", (points:col("x") * 1.0 - axis.lo) // width)
  local summary = points:group_by("cell"):agg("low = min(y)", "high = max(y)",
    "first_x = first(x)", "first_y = first(y)", "last_x = last(x)", "last_y = last(y)")
  local limits = summary:select("cell", "y = low"):concat(summary:select("cell", "y = high"))
  local by = { "cell", "y" }
  local extremes = points:join(limits, { by = by, how = "semi" }):head(1, { by = by })
  return list_of(summary:select("x = first_x", "y = first_y"):concat(extremes:select("x", "y"))
    :concat(summary:select("x = last_x", "y = last_y")):sort("x"))
end

return thin
