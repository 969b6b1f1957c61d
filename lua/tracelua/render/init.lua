-- The output formats. Each is a module in formats/, named for its format, with:
--   record(out, record, context)   writes one run's record (see tracelua.analysis); it may be
--                                  called in a worker, so it keeps nothing between calls
--   head(out, context), tail(out, context)   optional: what goes before and after all records
--   check(context)                 optional: raises if it cannot be written to that output
--   separator                      optional: text between two records
--   merge(out, text, context)      optional: with `many`, takes each rendered record, a spool
--   opening(out, report, context), closing(out, report)   optional: what stands around a report's
--                                  records, in place of its overview (see tracelua.analysis.report)
--   shows_timeline                 true if a report's context should have its `timeline`, as texts
--   shows_print                    true if a script's `print` belongs in the output
--   shows_errors                   true if a record without a result has a form too
--   shows_checks                   true if it writes a record's `checks`
-- `context` has `many` (there may be several records), `width` (nil: any), `terminal` and `colour`.
-- It may have a page's `title`, `in_report`, the `table` that --table picked, and a file's `path`
-- and `draft`.

local embedded = require "tracelua.embedded"
local fail = require "tracelua.base.fail"

local render = {}

function render.formats() return embedded.modules("tracelua/render/formats") end

local ENDINGS = {
  csv = "csv", folded = "folded", htm = "html", html = "html", json = "json", jsonl = "json",
  md = "markdown", txt = "table", db = "sqlite", sqlite = "sqlite", sqlite3 = "sqlite",
}

-- Text under such a name would only fail later, in the program that loads it.
local UNWRITTEN = {
  arrow = true, avro = true, duckdb = true, feather = true, h5 = true, hdf5 = true, ods = true,
  orc = true, parquet = true, xls = true, xlsx = true,
}

--- The format that a file's name stands for, if there is a name and it does. Raises for the
--- ending of a data format that is not written.
function render.by_ending(path)
  local ending = path and path:lower():match("%.(%w+)$")
  if UNWRITTEN[ending] then
    fail.usage("traceLua does not write .%s files; write -o FILE.db, or --table KEY -o FILE.csv, "
      .. "and convert that", ending)
  end
  return ENDINGS[ending]
end

function render.get(format) return require("tracelua.render.formats." .. format) end

return render
