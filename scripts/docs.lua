-- Writes the generated pages of the manual into a folder: tables.md from the schema that
-- tracelua.so holds, and api.md and library.md from tracelua.reference. `make docs` runs it.

require "tracelua"
local core = require "tracelua.core"
local library = require "tracelua.reference.library"
local manual = require "tracelua.reference.manual"
local reference = require "tracelua.reference"
local style = require "tracelua.base.style"

local folder = assert(arg[1], "usage: docs.lua FOLDER")

local function paragraph(text) return table.concat(style.wrap(text, 100), "\n") end

local function grid(titles, rows)
  local lines = { "| " .. table.concat(titles, " | ") .. " |", ("|---"):rep(#titles) .. "|" }
  for i, row in ipairs(rows) do
    lines[i + 2] = "| " .. table.concat(row, "\0"):gsub("|", "\\|"):gsub("\0", " | ") .. " |"
  end
  return table.concat(lines, "\n")
end

local function code(text) return "`" .. text .. "`" end

local function link(text, heading)
  return ("[%s](#%s)"):format(code(text), heading:lower():gsub("[^%w_]", ""))
end

local function write_page(name, from, parts)
  local file <close> = assert(io.open(folder .. "/" .. name, "w"))
  local notice = ("<!-- Written by `make docs` from %s. -->\n\n"):format(from)
  assert(file:write(notice, table.concat(parts, "\n\n"), "\n"))
end

local TABLES = [[
Each table is a field of a trace, such as `trace.sched`. It exists for every format, empty if need
be, and `trace:has("sched")` tells "none happened" from "not recorded". In the REPL,
`help(trace.sched)` shows its part of this page. [Queries](queries.md) says how to use them.

Times are integer nanoseconds, and an interval runs from `ts` until just before `ts + dur`. A nil
cell means "not known". A unit only changes how a cell is shown: `ts` is a time, which a terminal
counts from the trace's start, `ns` is a duration, and an `id` is a number that names something.]]

local function tables_page()
  local parts, index = { "# Tables", TABLES, "" }, {}
  for i, known in ipairs(core.schema()) do
    local rows = {}
    for j, column in ipairs(known.columns) do
      rows[j] = { code(column.name), column.type, column.unit or "", column.doc or "" }
    end
    index[i] = { link(known.name, known.name), known.doc }
    parts[#parts + 1] = "## " .. known.name
    parts[#parts + 1] = paragraph(known.doc .. " " .. (manual.looked_up(known.columns) or ""))
    parts[#parts + 1] = grid({ "Column", "Type", "Unit", "Meaning" }, rows)
  end
  parts[3] = grid({ "Table", "Holds" }, index)
  return parts
end

local function add_entry(parts, section, entry)
  local signatures = manual.signatures(section, entry)
  parts[#parts + 1] = "### " .. manual.name(section, entry)
  parts[#parts + 1] = ("```text\n%s\n```"):format(table.concat(signatures, "\n"))
  parts[#parts + 1] = paragraph(entry.doc)
  local options = {}
  for i, option in ipairs(entry.options or {}) do
    options[i] = { code(option[1]), code(option[2]), option[3] }
  end
  if options[1] then parts[#parts + 1] = grid({ "In braces", "Type", "Meaning" }, options) end
  parts[#parts + 1] = "<!-- test: elsewhere tests/query/reference_spec.lua -->\n```lua\n"
    .. entry.example .. "\n```"
end

local API = [[
What a script, a metric and the REPL can call. In the REPL, `help("intersect")` shows its part of
this page. A parameter that ends in `?` is optional, and braces hold named options. A trace's tables
are in [Tables](tables.md).]]

local function api_page()
  local parts, index = { "# The Lua API", API, "" }, {}
  for i, section in ipairs(reference) do
    local links = {}
    parts[#parts + 1] = "## " .. section.name
    parts[#parts + 1] = paragraph(section.doc)
    for j, entry in ipairs(section.entries) do
      links[j] = link(entry.name, manual.name(section, entry))
      add_entry(parts, section, entry)
    end
    index[i] = { ("[%s](#%s)"):format(section.name, section.name), table.concat(links, " ") }
  end
  parts[3] = grid({ "Of", "Names" }, index)
  return parts
end

local LIBRARY = [[
`tracelua.std` holds what the built-in metrics share. Any script can require its modules, and
`help("std.ranking")` shows one in the REPL. They are plain Lua on [the API](api.md), and take care
of lost data, suspend and windows as the built-in metrics do. [Writing
metrics](writing-metrics.md#sharing-code) has an example.]]

local function library_page()
  local parts = { "# The library", LIBRARY }
  for _, module in ipairs(library.modules()) do
    local rows = {}
    for i, entry in ipairs(module.entries) do
      rows[i] = { code(entry.signature), entry.doc }
    end
    parts[#parts + 1] = "## tracelua.std." .. module.name
    parts[#parts + 1] = paragraph(module.doc)
    parts[#parts + 1] = grid({ "Name", "Meaning" }, rows)
  end
  return parts
end

write_page("library.md", "the comments in lua/tracelua/std", library_page())
write_page("tables.md", "the subjects in parser/", tables_page())
write_page("api.md", "lua/tracelua/reference", api_page())
