-- The parameters that narrow a metric to some processes or threads.

local filters = {}

--- The declaration of the parameter `process`.
filters.PROCESS = { help = "only processes whose name matches this glob" }
--- The declaration of the parameter `thread`.
filters.THREAD = { help = "only threads whose name matches this glob" }

--- Advice for a glob that matches no `name` of the rows, such as the nearest name.
function filters.hint(rows, glob)
  local meant = tracelua.nearest(glob, rows:distinct("name"):col("name"))
  if meant then return ("did you mean '%s'?"):format(meant) end
  return "a glob must cover the whole name"
end

--- The rows that match `params.process` and `params.thread`. The run is inconclusive if nothing in
--- the trace has such a name.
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
