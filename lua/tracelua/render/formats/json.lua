-- The json format: one line for each record.

local core = require "tracelua.core"
local json = require "tracelua.render.json"
local shape = require "tracelua.base.shape"

local format = { shows_errors = true, shows_checks = true }

-- Of the keys within the line's own objects.
local ORDER = { "name", "version", "ts", "dur", "status", "coverage", "check", "verdict" }
local FINDING_ORDER = { "text", "weight", "ts", "dur", "utid", "tid" }

function format.record(out, record)
  local opening = "{"
  local function field(name, value, order)
    if value == nil then return end
    out:write(opening .. '"' .. name .. '":')
    json.write(out, value, order or ORDER)
    opening = ","
  end
  local function or_null(value) return value == nil and core.null or value end

  local quality = record.quality
  field("metric", record.metric)
  field("version", or_null(record.version))
  field("pack", record.pack)
  field("trace", record.trace)
  field("slice", record.slice)
  field("error", record.error)
  if not record.error then
    local declared = record.declaration
    field("result", or_null(shape.data(record.result, declared)), declared and declared.order or {})
  end
  field("quality", quality and {
    status = quality.status,
    coverage = or_null(quality.coverage),
    warnings = quality.warnings,
  })
  if not record.error and record.findings and record.findings[1] then
    field("findings", record.findings, FINDING_ORDER)
  end
  field("checks", record.checks)
  field("units", shape.own_units(record.result, record.declaration), {})
  if not record.error then
    field("cut", record.cut)
    field("libraries", record.libraries, {})
    if record.settings and not next(record.settings) then
      out:write(',"settings":{}') -- an empty table would be written as a list
    else
      field("settings", record.settings, {})
    end
  end
  out:write("}\n")
end

return format
