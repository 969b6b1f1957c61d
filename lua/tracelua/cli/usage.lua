-- The text of --help, made from the commands and their options.

local arguments = require "tracelua.cli.arguments"
local embedded = require "tracelua.embedded"
local style = require "tracelua.base.style"

local usage = {}

local WIDEST, NARROWEST = 100, 30 -- of the page, and of a remark

usage.STATUSES = {
  { "0", "done" },
  { "1", "a check failed" },
  { "2", "wrong usage" },
  { "3", "a trace is unusable" },
  { "4", "the script failed or hit a limit, or memory or the disk ran out" },
  { "5", "inconclusive: data was not recorded, no slice matched, or a check ran on a lossy trace" },
}

--- An option as { how it is spelt, what it does }.
function usage.option_row(option)
  local spelt = (option.short and "-" .. option.short .. ", --" or "    --") .. option.name
  local help = option.help
  if option.choices then help = help .. ": " .. table.concat(option.choices(), ", ") end
  if option.default then help = ("%s (default: %s)"):format(help, option.default) end
  if option.bare then return { ("%s[=%s]"):format(spelt, option.value), help } end
  return { spelt .. (option.value and " " .. option.value or ""), help }
end

-- Adds `lead` and then the text, whose further lines start below its first.
local function add(lines, lead, text)
  for i, line in ipairs(style.wrap(text, math.max(lines.width - #lead, NARROWEST))) do
    lines[#lines + 1] = (i == 1 and lead or (" "):rep(#lead)) .. line
  end
end

-- Each remark stands beside its term or, if that leaves it too little room, below.
local function add_section(lines, title, rows)
  if not rows[1] then return end
  local widest = 0
  for _, row in ipairs(rows) do
    widest = math.max(widest, #row[1])
  end
  lines[#lines + 1] = "\n" .. title .. ":"
  for _, row in ipairs(rows) do
    local is_beside = lines.width - widest - 4 >= NARROWEST
    if not is_beside then add(lines, "  ", row[1]) end
    local lead = is_beside and "  " .. style.fit(row[1], widest) .. "  " or "      "
    if row[2] ~= "" then add(lines, lead, row[2]) elseif is_beside then add(lines, "  ", row[1]) end
  end
end

local function command_rows()
  local rows = {}
  for _, name in ipairs(embedded.modules("tracelua/cli/commands")) do
    local summary = require("tracelua.cli.commands." .. name).summary
    if name ~= "run" then rows[#rows + 1] = { name, summary } end
  end
  return rows
end

--- A command's actions, each as { how it is spelt, what it does }.
function usage.action_rows(command)
  local rows = {}
  for i, action in ipairs(command.actions or {}) do
    rows[i] = { (action[1] .. " " .. action[2]):gsub(" $", ""), action[3] }
  end
  return rows
end

--- The help of a command; that of "run" is the program's. `width` is optional.
function usage.text(name, width)
  local command, is_main = require("tracelua.cli.commands." .. name), name == "run"
  local lines, forms, options = { width = math.min(width or WIDEST, WIDEST) }, {}, {}
  add(lines, "", command.summary)
  for i, form in ipairs(command.usage) do
    local words, remark = (form .. "  "):match("^(.-)  +(.-) *$")
    forms[i] = { (is_main and "traceLua " or "traceLua " .. name .. " ") .. words, remark }
  end
  add_section(lines, "Usage", forms)
  for i, option in ipairs(arguments.options_of(command)) do
    options[i] = usage.option_row(option)
  end
  add_section(lines, "Actions", usage.action_rows(command))
  add_section(lines, "Examples", command.examples or {})
  add_section(lines, "Commands (each has its own --help)", is_main and command_rows() or {})
  add_section(lines, "Options", options)
  add_section(lines, "Exit status", is_main and usage.STATUSES or {})
  return table.concat(lines, "\n") .. "\n"
end

return usage
