-- help() in the REPL: the reference, the schema and the metrics' declarations, for a terminal.

local core = require "tracelua.core"
local describe = require "tracelua.script.describe"
local fail = require "tracelua.base.fail"
local library = require "tracelua.reference.library"
local manual = require "tracelua.reference.manual"
local names = require "tracelua.base.names"
local reference = require "tracelua.reference"
local runner = require "tracelua.run.runner"
local scripts = require "tracelua.run.scripts"
local style = require "tracelua.base.style"
local table_format = require "tracelua.render.formats.table"
local unicode = require "tracelua.unicode"

local help = {}

local Page = {}
Page.__index = Page

local WIDEST, NARROWEST, INDENT = 100, 20, "  "

function Page:line(text) self.out:write((text:gsub(" +$", "")) .. "\n") end

function Page:title(text) self:line(style.paint(self.context, "bold", unicode.clean(text))) end

-- Markdown's code spans become colour where there is any. One may span lines.
function Page:text(lead, lead_width, text)
  local in_code, width = false, math.max(self.width - lead_width, NARROWEST)
  for i, line in ipairs(style.wrap(unicode.clean(text, true), width)) do
    if self.context.colour then
      line = ((in_code and "`" or "") .. line):gsub("`([^`]*)(`?)", function(code, closed)
        in_code = closed == ""
        return style.paint(self.context, "cyan", code)
      end)
    end
    self:line((i == 1 and lead or (" "):rep(lead_width)) .. line)
  end
end

function Page:paragraph(text) self:text(INDENT, #INDENT, text) end

-- Each row is a list of cells, of which the last is wrapped.
function Page:rows(rows)
  local widths = {}
  for _, row in ipairs(rows) do
    for i = 1, #row - 1 do
      widths[i] = math.max(widths[i] or 0, unicode.width(unicode.clean(row[i])))
    end
  end
  for _, row in ipairs(rows) do
    local lead, used = INDENT, #INDENT
    for i, width in ipairs(widths) do
      local cell = style.fit(unicode.clean(row[i]), width + 2)
      lead = lead .. style.paint(self.context, i == 1 and "cyan" or "dim", cell)
      used = used + width + 2
    end
    self:text(lead, used, row[#row])
  end
end

local function show_entry(page, section, entry)
  for _, signature in ipairs(manual.signatures(section, entry)) do
    page:title(signature)
  end
  page:paragraph(entry.doc)
  local options = {}
  for i, option in ipairs(entry.options or {}) do
    options[i] = { option[1], ("`%s`. %s"):format(option[2], option[3]) }
  end
  if options[1] then page:line("") end
  page:rows(options)
  page:line("\n" .. INDENT .. style.paint(page.context, "cyan", entry.example))
end

local function first_sentence(doc) return doc:match("^(.-%.) [%u`]") or doc end

local function show_section(page, section)
  page:title(section.name)
  page:paragraph(section.doc)
  local rows = {}
  for i, entry in ipairs(section.entries) do
    rows[i] = { entry.name, first_sentence(entry.doc) }
  end
  if rows[1] then page:line("") end
  page:rows(rows)
end

local function show_module(page, module)
  page:title(('require "tracelua.std.%s"'):format(module.name))
  page:paragraph(module.doc)
  for _, entry in ipairs(module.entries) do
    page:line("")
    page:title(entry.signature)
    page:paragraph(entry.doc)
  end
end

local function show_columns(page, columns, methods)
  local rows = {}
  for i, column in ipairs(columns) do
    rows[i] = { column.name, column.type, column.unit or "", column.doc or "" }
  end
  page:line("")
  page:rows(rows)
  local looked_up = manual.looked_up(columns)
  if looked_up or methods then page:line("") end
  if looked_up then page:paragraph(looked_up) end
  if methods then page:paragraph('`help("table")` lists what can be done with it.') end
end

local function show_known_table(page, known, methods)
  page:title("trace." .. known.name)
  page:paragraph(known.doc)
  show_columns(page, known.columns, methods)
end

local function column_names(known)
  local list = {}
  for i, column in ipairs(known.columns) do
    list[i] = column.name
  end
  return table.concat(list, " ")
end

-- A column that is built on first use, such as a slice's stack_id, is there without being listed.
local function is_known_table(rows, known)
  local listed, matched = rows:columns(), 0
  for _, column in ipairs(known.columns) do
    if column.name == listed[matched + 1] then
      matched = matched + 1
    elseif not rows:has(column.name) then
      return false
    end
  end
  return matched == #listed
end

local function show_table(page, rows)
  local listed, columns = rows:columns(), {}
  for _, known in ipairs(core.schema()) do
    if is_known_table(rows, known) then return show_known_table(page, known, true) end
  end
  for i, name in ipairs(listed) do
    columns[i] = { name = name, type = rows:col(name):type(), unit = rows:col(name):unit() }
  end
  page:title("a table")
  show_columns(page, columns, true)
end

local function show_metric(page, name)
  local declared, outcome = runner.describe(scripts.metric(name), page.settings)
  if not declared then fail.usage("%s", outcome.error or name .. " declares no metric") end
  page:title(".run " .. name)
  local description, layout = describe(declared)
  description.name = nil
  page.context.counts_rows, page.context.rows = false, math.maxinteger
  table_format.value(page.out, description, page.context, layout)
end

local function show_overview(page)
  page:title("Type Lua")
  page:paragraph("An expression shows its value, and `_` is the last one. A line that starts with "
    .. "`:` goes on from it. Tab completes, Ctrl-R searches the history, Ctrl-C stops a query.")
  page:line("")
  page:title("Look things up")
  page:rows {
    { "help(trace.sched)", "a table's columns" },
    { 'help("intersect")', "a function, method, table or metric, by name" },
    { 'help("table")', "all that a table can do; also trace, column, tracelua, plot and script" },
  }
  page:line("")
  page:title("Commands")
  local rows = {}
  local commands = require "tracelua.repl.commands" -- not at the top: .help needs this module
  for i, command in ipairs(commands.list) do
    rows[i] = { ("." .. command.name .. " " .. (command.takes or "")), command.help }
  end
  page:rows(rows)
  page:line("")
  page:title("Metrics")
  page:paragraph(table.concat(scripts.names(), ", "))
end

-- Calls visit(name, section's name, doc, show, ...) for all that has help.
local function each_topic(visit)
  for _, section in ipairs(reference) do
    visit(section.name, "", section.doc, show_section, section)
    for _, entry in ipairs(section.entries) do
      visit(entry.name, section.name, entry.doc, show_entry, section, entry)
    end
  end
  for _, known in ipairs(core.schema()) do
    visit(known.name, "trace", known.doc .. " " .. column_names(known), show_known_table, known)
  end
  for _, module in ipairs(library.modules()) do
    visit("std." .. module.name, "tracelua", module.doc, show_module, module)
  end
  for _, name in ipairs(scripts.names()) do
    visit(name, "metric", "", show_metric, name)
  end
end

--- The names that have help.
function help.topics()
  local topics = {}
  each_topic(function(name) topics[#topics + 1] = name end)
  return topics
end

local function refuse(topic)
  local mentions = {}
  each_topic(function(name, _, doc)
    if doc:lower():find(topic:lower(), 1, true) then mentions[#mentions + 1] = name end
  end)
  local nearest = core.nearest(topic, help.topics())
  local hint = "help() shows what there is"
  if mentions[1] then
    hint = "it comes up under " .. names.join(mentions)
  elseif nearest then
    hint = ("did you mean '%s'?"):format(nearest)
  end
  fail.usage("there is no help for '%s'; %s", topic, hint)
end

local function show_named(page, topic)
  local wanted, found = topic:gsub(":", "."):gsub("^%.", ""):gsub("%(%)$", ""), false
  each_topic(function(name, section, _, show, ...)
    if wanted ~= name and wanted ~= section .. "." .. name then return end
    if found then page:line("") end
    found = true
    show(page, ...)
  end)
  if not found then refuse(topic) end
end

--- Writes the help for a name or a native table, or for nil the overview. Raises if there is none.
--- `settings` are tracelua.run.runner's.
function help.show(out, topic, context, settings)
  local page = { out = out, context = context, settings = settings }
  page.width = math.min(context.width or WIDEST, WIDEST)
  setmetatable(page, Page)
  if type(topic) == "string" then
    show_named(page, topic)
  elseif topic then
    show_table(page, topic)
  else
    show_overview(page)
  end
end

return help
