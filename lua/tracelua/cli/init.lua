-- The command line's entry: finds the command, parses its options, and gives the exit status.
--
-- A command is a module in commands/, named for it, with:
--   usage      a list of what may follow its name       summary   one line
--   options    see tracelua.cli.options                     examples  a list of { command, remark }
--   actions    optional: what its first word may be, a list of { word, arguments, help }
--   runs_program   optional: the words after `--` are a program to run, in `options.program`
--   main(options, words)   returns an exit status, or nil for 0; tracelua.base.fail raises one

local arguments = require "tracelua.cli.arguments"
local console = require "tracelua.base.console"
local embedded = require "tracelua.embedded"
local fail = require "tracelua.base.fail"
local lfs = require "lfs"
local output = require "tracelua.base.output"
local protect = require "tracelua.base.protect"
local scripts = require "tracelua.run.scripts"
local style = require "tracelua.base.style"

local cli = {}

local function take_command(words)
  local at = arguments.first_word(words)
  for _, name in ipairs(embedded.modules("tracelua/cli/commands")) do
    if name == words[at] then return table.remove(words, at) end
  end
  return "run"
end

local function show(text)
  local out <close> = output.open()
  out:write(text)
  out:commit()
end

-- As in git, "help X" is "X --help".
local function take_help(words)
  if words[1] ~= "help" or lfs.attributes("help") then return end
  table.remove(words, 1)
  table.insert(words, "--help")
end

local function show_help(name, word, options)
  if name == "run" and word and scripts.is_metric(word) then
    return require("tracelua.cli.commands.describe").main(options, { word })
  end
  show(require("tracelua.cli.usage").text(name, style.context(io.stdout).width))
end

local function run(words)
  take_help(words)
  local name = take_command(words)
  local command = require("tracelua.cli.commands." .. name)
  local options, rest = arguments.parse(command, words)
  console.quiet = options.quiet
  if options.version then return show("traceLua " .. embedded.version .. "\n") end
  if options.help then return show_help(name, rest[1], options) end
  if options.kallsyms then protect.input(options.kallsyms, "the file of --kallsyms") end
  console.watch_replays()
  return command.main(options, rest)
end

--- Takes the program's arguments, and returns its exit status.
function cli.main(words)
  local ran, outcome = pcall(run, words)
  if ran then return outcome or fail.DONE end
  local status, message = fail.explain(outcome)
  if status ~= fail.CLOSED_PIPE then console.error(message) end -- as by `| head`, on purpose
  return status
end

return cli
