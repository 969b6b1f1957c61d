-- Choosing and ranking rows in the way that all built-in metrics do.

local rows = {
  TOP = { default = 10, min = 0, help = "rows to show in each ranking; 0 for all" },
  PROCESS = { help = "only processes whose name matches this glob" },
  THREAD = { help = "only threads whose name matches this glob" },
}

--- The `params.top` rows with the greatest value in a column.
function rows.top(t, column, params)
  t = t:sort("-" .. column)
  return params.top > 0 and t:head(params.top) or t
end

--- Adds a ratio: a column over a total, which is by default the column's sum.
function rows.share(t, column, total, name)
  local cells = t:col(column)
  return t:derive(name or "share", cells / (total or cells:sum()), { unit = "ratio" })
end

--- What to say of a glob that matches no `name` in a table.
function rows.hint(t, glob)
  local meant = tracelua.nearest(glob, t:distinct("name"):col("name"))
  return meant and ("did you mean '%s'?"):format(meant) or "a glob must cover the whole name"
end

--- The rows that `params.process` and `params.thread` pick. It is inconclusive if the trace has no
--- such name, since a misspelt one must not read as zero.
function rows.chosen(t, trace, params)
  for _, kind in ipairs { "process", "thread" } do
    local glob = rawget(params, kind)
    if glob and #trace[kind]:where("name", "glob", glob) == 0 then
      tracelua.inconclusive("no %s is named '%s'; %s", kind, glob, rows.hint(trace[kind], glob))
    end
    if glob then t = t:where(kind .. "_name", "glob", glob) end
  end
  return t
end

--- Tells that the time of these lossy rows, which it calls `what`, is left out.
function rows.warn_of(lossy, what)
  if #lossy == 0 then return end
  tracelua.warn("%s of %s overlaps lost data, and is charged to no one",
    tracelua.format(lossy:col("dur"):sum(), "ns"), what)
end

--- The rows that no gap in the recording touches, with a warning of the rest.
function rows.sound(t, what)
  local lossy = t:where { lossy = true }
  if #lossy == 0 then return t end
  rows.warn_of(lossy, what)
  return t:where { lossy = false }
end

--- A table of `key`, a utid, and `label`: its process's name less any folder, or else its own.
function rows.labels(trace, key, label)
  local names = trace.thread:col("process_name"):gsub("^/.*/", "")
  return trace.thread:derive(label, names:coalesce(trace.thread:col("name")))
    :select(key .. " = utid", label)
end

--- The table, or nil if it has no rows: for a part of a result that the trace has no data for.
function rows.any(t) return #t > 0 and t or nil end

return rows
