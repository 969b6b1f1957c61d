-- The REPL's loop: read an entry, run it, and go on whatever came of it.

local commands = require "tracelua.repl.commands"
local complete = require "tracelua.repl.complete"
local console = require "tracelua.base.console"
local editor = require "tracelua.editor"
local fail = require "tracelua.base.fail"
local input = require "tracelua.repl.input"
local lfs = require "lfs"
local scripts = require "tracelua.run.scripts"
local show = require "tracelua.repl.show"
local state = require "tracelua.repl.state"
local style = require "tracelua.base.style"
local system = require "tracelua.system"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local repl = {}

local ONLY_FOR_SCRIPTS = { "output", "each", "check", "min-coverage", "junit" }
local FAREWELLS = { exit = true, quit = true, ["exit()"] = true, ["quit()"] = true }

local function run_entry(self, entry)
  if entry.command then return commands.run(self, entry.command, entry.argument) end
  if FAREWELLS[entry.text] then return commands.run(self, "quit", "") end
  local script = { source = entry.text, chunk = "=input", own = true }
  if not self.interactive then script.chunk, script.line = "=stdin", entry.line end
  show.values(self, self:evaluate(script))
end

-- On a terminal the entry is just above, so only one of several lines needs a position.
local function report(self, entry, message)
  if entry.command or not entry.text:find("\n") then message = message:gsub("^input:%d+: ", "") end
  if self.interactive then
    local label = style.paint(style.context(io.stderr), "red", "error:")
    if message:find("interrupted$") then label = "\r" .. label end -- over the terminal's ^C
    return io.stderr:write(label .. " " .. unicode.clean(message, true) .. "\n")
  end
  local is_placed = not entry.line or message:find("^stdin:%d+: ")
  console.error(is_placed and message or ("stdin:%d: %s"):format(entry.line, message))
end

local function attempt(self, entry, action, ...)
  local started, timed = system.now(), self.timed
  local ran, caught = pcall(action, self, ...)
  if not ran then
    local status, message = fail.explain(caught)
    if status == fail.CLOSED_PIPE then error(caught, 0) end
    self.failed = true
    self.out:flush()
    report(self, entry, editor.interrupted() and "interrupted" or message)
  end
  self.out:flush()
  if timed and self.timed then
    console.say("took " .. units.format((system.now() - started) * 1e9 // 1, "ns"))
  end
end

local function is_script(path)
  if path:find("%.lua$") then return true end
  return not lfs.attributes(path) and (pcall(scripts.metric, path))
end

local function check_usage(options, paths)
  local path = paths[1]
  if not lfs.attributes(path) then scripts.refuse_command(path) end
  if is_script(path) then fail.usage("name a script and a trace: traceLua SCRIPT TRACE") end
  if paths[2] or lfs.attributes(path, "mode") == "directory" then
    fail.usage("the REPL opens one trace; to go through many, name a script first")
  end
  for _, name in ipairs(ONLY_FOR_SCRIPTS) do
    if options[name:gsub("-", "_")] then fail.usage("--%s needs a script, not the REPL", name) end
  end
  if path == "-" then fail.usage("the REPL reads standard input, so its trace must be a file") end
end

local function run_first(self, name)
  if name then return commands.run_script(self, name, self.options.param or {}) end
  show.values(self, self:evaluate(scripts.inline(self.options.eval)))
end

--- Runs the REPL on a trace, after the script `name` or -e's code if there is one. Returns the exit
--- status.
function repl.main(options, name, paths)
  check_usage(options, paths)
  if name then scripts.find(name) end -- before a long load, if it is missing
  local loaded, completer = state.load(paths[1], options), nil
  local entries = input.open(function(text) return completer(text) end)
  local self <close> = state.open(options, entries.interactive)
  function completer(text) return complete.answer(self, text) end
  commands.use_trace(self, loaded)
  if name or options.eval then attempt(self, { command = "run" }, run_first, name) end
  self.out:flush()
  for entry in entries.entry, entries do
    attempt(self, entry, run_entry, entry)
    if self.done then break end
  end
  return self.failed and not self.interactive and fail.SCRIPT or fail.DONE
end

return repl
