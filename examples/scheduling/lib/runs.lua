-- Runs of threads, each seen beside the one before it.

local runs = {}

--- The rows of `sched` that directly follow another with the same `key`, with that one's `columns`
--- as NAME_shift. Where events were lost in between, the two may not be neighbours, so they go.
function runs.after_another(sched, key, columns)
  for _, name in ipairs { "lossy", table.unpack(columns) } do
    sched = sched:shift(name, { by = key })
  end
  return sched:where { lossy_shift = false }
end

--- The `top` groups of rows with the most in them, counted in a column named `count`.
function runs.most(rows, keys, count, top)
  return rows:group_by(keys):agg(count .. " = count()"):sort("-" .. count):head(top)
end

return runs
