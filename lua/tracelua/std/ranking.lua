-- Tables of who did most, as the built-in metrics show them.

local ranking = {}

ranking.TOP = { default = 10, min = 0, help = "rows to show in each ranking; 0 for all" }

function ranking.share(rows, column, total)
  local cells = rows:col(column)
  return rows:derive("share", cells / (total or cells:sum()), { unit = "ratio" })
end

function ranking.of(rows, column, n)
  return ranking.share(rows, column):top(n, "-" .. column)
end

-- cumsum goes by time, so it is given a column of equal times, whose ties keep their order.
function ranking.numbered(rows, name)
  return rows:derive(name, rows:select("ts = 0", "n = 1"):cumsum("n"):col("n_cumsum"))
end

function ranking.or_nil(rows)
  if #rows == 0 then return nil end
  return rows
end

return ranking
