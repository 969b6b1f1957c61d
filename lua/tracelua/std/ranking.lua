-- Tables of who did most, as the built-in metrics show them.

local ranking = {}

--- The declaration of the parameter `top`.
ranking.TOP = { default = 10, min = 0, help = "rows to show in each ranking; 0 for all" }

--- Adds `share`: a column's part of `total`, which is by default that column's sum.
function ranking.share(rows, column, total)
  local cells = rows:col(column)
  return rows:derive("share", cells / (total or cells:sum()), { unit = "ratio" })
end

--- The `n` rows with the greatest values in a column, each with its `share` of all rows. 0 gives
--- all.
function ranking.of(rows, column, n)
  return ranking.share(rows, column):top(n, "-" .. column)
end

--- Adds a column of that name, which counts the rows from 1.
-- cumsum goes by time, so it is given a column of equal times, whose ties keep their order.
function ranking.numbered(rows, name)
  return rows:derive(name, rows:select("ts = 0", "n = 1"):cumsum("n"):col("n_cumsum"))
end

--- The rows, or nil if there are none, so that a result leaves the key out.
function ranking.or_nil(rows)
  if #rows == 0 then return nil end
  return rows
end

return ranking
