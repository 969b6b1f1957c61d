-- The output formats. Each is a module in formats/, named for its format, with:
--   record(out, record, context)   writes one run's record (see tracelua.analysis); it may be
--                                  called in a worker, so it keeps nothing between calls
--   head(out, context), tail(out, context)   optional: what goes before and after all records
--   separator                      optional: text between two records
--   merge(out, text, context)      optional: with `many`, takes each rendered record, a spool
--   opening(out, report), closing(out, report)   optional: what stands around a report's records,
--                                  in place of its overview record (see tracelua.analysis.report)
--   shows_print                    true if a script's `print` belongs in the output
--   shows_errors                   true if a record without a result has a form too
--   shows_checks                   true if it writes a record's `checks`
-- `context` has `many` (there may be several records), `width` (nil: any), `terminal` and `colour`.
-- It may have a page's `title`, and `in_report`.

local embedded = require "tracelua.embedded"

local render = {}

function render.formats() return embedded.modules("tracelua/render/formats") end

local ENDINGS = {
  csv = "csv", folded = "folded", htm = "html", html = "html", json = "json", jsonl = "json",
  md = "markdown", txt = "table",
}

--- The format that a file's name stands for, if there is a name and it does.
function render.by_ending(path) return path and ENDINGS[path:lower():match("%.(%a+)$")] end

function render.get(format) return require("tracelua.render.formats." .. format) end

return render
