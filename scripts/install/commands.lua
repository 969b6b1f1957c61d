-- The command line as data, for the manual page and the completions. It needs tracelua.so.
--
-- A list of { name, module, options }, with the default command, "run", first.

require "tracelua"

local arguments = require "tracelua.cli.arguments"

local commands = {}
for _, name in ipairs(require("tracelua.embedded").modules("tracelua/cli/commands")) do
  local module = require("tracelua.cli.commands." .. name)
  local command = { name = name, module = module, options = arguments.options_of(module) }
  table.insert(commands, name == "run" and 1 or #commands + 1, command)
end
return commands
