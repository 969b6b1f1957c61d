-- Writes the manual page, from what --help is made of.

local commands = require "scripts.install.commands"
local usage = require "tracelua.cli.usage"

local ENVIRONMENT = {
  { "TRACELUA_PATH", "further folders of packs, separated by colons" },
  { "TRACELUA_THREADS", "How many threads load a trace; the result is the same" },
  { "TMPDIR", "where compressed or piped input is unpacked" },
  { "COLUMNS", "the width of the output" },
  { "NO_COLOR", "no colour, even on a terminal" },
}
local FILES = {
  { "tracelua.lock", "the packs of a project; it is looked for from the current folder up" },
  { ".tracelua/", "the copies of those packs, beside the lock" },
  { "~/.local/share/tracelua/", "the user's own packs; under XDG_DATA_HOME if that is set" },
}
local ESCAPES = { ["\\"] = "\\e", ["-"] = "\\-", ["'"] = "\\(aq", ['"'] = "\\(dq" }

local function escape(text)
  return (text:gsub(utf8.charpattern, function(character)
    return #character > 1 and ("\\[u%04X]"):format(utf8.codepoint(character)) or ESCAPES[character]
  end))
end

local function say(request, text) print(request .. "\n\\&" .. escape(text)) end

local function terms(rows)
  for _, row in ipairs(rows) do
    print(".TP\n\\fB" .. escape(row[1]:gsub("^ +", "")) .. "\\fR\n\\&" .. escape(row[2]))
  end
end

local function synopsis(command)
  for _, form in ipairs(command.module.usage) do
    local name = command.name == "run" and "" or command.name .. " "
    say(".br\n.B traceLua", name .. form:gsub("  .*", ""))
  end
end

local explained = {}

-- An option is explained where it first appears, and only named after that.
local function options(command)
  local rows, again = {}, {}
  for _, option in ipairs(command.options) do
    if explained[option] then
      again[#again + 1] = "--" .. option.name
    else
      explained[option], rows[#rows + 1] = true, usage.option_row(option)
    end
  end
  terms(rows)
  if again[1] then say(".PP", "As above: " .. table.concat(again, ", ") .. ".") end
end

local main = commands[1]
print(('.TH TRACELUA 1 "" "traceLua %s"\n.nh\n.ad l'):format(require("tracelua").version))
print(".SH NAME\ntraceLua \\- " .. escape(main.module.summary:gsub("%.$", "")))
print(".SH SYNOPSIS")
synopsis(main)
say(".SH DESCRIPTION", "traceLua loads a trace into tables, and runs a Lua script on them. SCRIPT "
  .. "is a file if there is one, else the name of a metric; traceLua list shows those. A TRACE is "
  .. "a file, a folder of them, or - for standard input. Scripts and packs run in a sandbox.")
print(".SH OPTIONS")
options(main)
print(".SH COMMANDS")
for _, command in ipairs { table.unpack(commands, 2) } do
  print(".SS " .. command.name)
  synopsis(command)
  say(".PP", command.module.summary)
  terms(usage.action_rows(command.module))
  options(command)
end
for _, section in ipairs {
  { "EXIT STATUS", usage.STATUSES }, { "ENVIRONMENT", ENVIRONMENT }, { "FILES", FILES },
} do
  print(".SH " .. section[1])
  terms(section[2])
end
print(".SH EXAMPLES")
for _, command in ipairs(commands) do
  terms(command.module.examples or {})
end
say(".SH SEE ALSO", "The full manual, in share/doc/tracelua under the prefix of the installation.")
