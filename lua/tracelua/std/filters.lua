-- The parameters that narrow a metric to some processes or threads.

local filters = {}

filters.PROCESS = { help = "only processes whose name matches this glob" }
filters.THREAD = { help = "only threads whose name matches this glob" }

function filters.hint(rows, glob)
  local meant = tracelua.nearest(glob, rows:distinct("name"):col("name"))
  if meant then return ("did you mean '%s'?"):format(meant) end
  return "a glob must cover the whole name"
end

function filters.apply(trace, rows, params)
  for _, kind in ipairs { "process", "thread" } do
    local glob = rawget(params, kind) -- a metric need not declare both
    if glob then
      if #trace[kind]:where("name", "glob", glob) == 0 then
        local hint = filters.hint(trace[kind], glob)
        tracelua.inconclusive("no %s is named '%s'; %s", kind, glob, hint)
      end
      rows = rows:where(kind .. "_name", "glob", glob)
    end
  end
  return rows
end

return filters
