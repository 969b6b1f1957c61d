-- Writes the completion script of the shell that the argument names, bash or zsh: the file of that
-- name beside this one, with a case for each command in place of its line "# CASES".

local commands = require "scripts.install.commands"

local function quote(text) return "'" .. text:gsub("'", [['\'']]) .. "'" end

local function spellings(option)
  return "--" .. option.name, option.short and "-" .. option.short
end

-- What a command's other words are, going by its usage: "metrics", "folders", "files" or "nothing".
local function kind_of_words(command)
  local usage = table.concat(command.module.usage, " ")
  if usage:find("METRIC") or usage:find("SCRIPT") then return "metrics" end
  if usage:find("DIR") or command.module.actions then return "folders" end
  return (usage:find("TRACE") or usage:find("PATH")) and "files" or "nothing"
end

local PATHS = { FILE = "files", PATH = "files", DIR = "folders" }

-- What may stand first in place of those words, as a list of { word, help }.
local function first_words(command)
  local list = {}
  for i, action in ipairs(command.module.actions or {}) do
    list[i] = { action[1], action[3] }
  end
  for i = 2, command.name == "run" and #commands or 0 do
    list[i - 1] = { commands[i].name, commands[i].module.summary }
  end
  return list
end

local cases = {}

function cases.bash(command)
  local options, first = {}, {}
  for _, option in ipairs(command.options) do
    local value = option.choices and table.concat(option.choices(), " ")
      or PATHS[option.value] or "nothing"
    for _, spelt in ipairs { spellings(option) } do
      local awaited = option.value and not option.bare and value or ""
      options[#options + 1] = ("[%s]=%s"):format(spelt, quote(awaited))
    end
  end
  for i, word in ipairs(first_words(command)) do
    first[i] = word[1]
  end
  return { "first=" .. quote(table.concat(first, " ")), "options=(", table.unpack(options) }
end

local ZSH_ACTIONS = { files = "_files", folders = "_files -/" }

local function zsh_option(option, spelt)
  local spec = (option.many and "*" or "") .. spelt
  if option.value then spec = spec .. (#spelt > 2 and "=" or "+") end
  if option.bare then spec = spec .. "-" end
  spec = ("%s[%s]"):format(spec, option.help:gsub("[][\\:]", "\\%0"))
  local action = option.choices and "(" .. table.concat(option.choices(), " ") .. ")"
    or ZSH_ACTIONS[PATHS[option.value]] or " "
  return quote(option.value and ("%s:%s:%s"):format(spec, option.value, action) or spec)
end

function cases.zsh(command)
  local lines = { "first=(" }
  for _, word in ipairs(first_words(command)) do
    lines[#lines + 1] = quote(word[1] .. ":" .. word[2])
  end
  lines[#lines + 1] = ") specs=("
  for _, option in ipairs(command.options) do
    for _, spelt in ipairs { spellings(option) } do
      lines[#lines + 1] = zsh_option(option, spelt)
    end
  end
  return lines
end

local shell, written = arg[1], {}
for i, command in ipairs(commands) do
  local lines = table.concat(cases[shell](command), "\n        ")
  written[i] = ("    %s)\n        kind=%s\n        %s\n        ) ;;\n")
    :format(command.name, kind_of_words(command), lines)
end
local file <close> = assert(io.open("scripts/install/completion." .. shell))
io.write((file:read("a"):gsub(" *# CASES\n", function() return table.concat(written) end)))
