-- traceLua annotations: the API for an editor.

local annotations = require "tracelua.reference.annotations"
local fail = require "tracelua.base.fail"
local output = require "tracelua.base.output"

local command = {
  summary = "Print the API's annotations, for an editor with the Lua language server.",
  usage = { "[OPTIONS]" },
  options = { "output" },
  examples = { { "traceLua annotations -o .luals/tracelua.lua", "in a pack, after an upgrade" } },
}

function command.main(options, words)
  if words[1] then fail.usage("annotations takes no arguments; -o names a file to write") end
  local out <close> = output.open(options.output, "script")
  out:write(annotations.text())
  out:commit()
end

return command
