-- One session at the REPL: its trace, the box in which its variables live, and where it writes.

local analysis = require "tracelua.analysis"
local advice = require "tracelua.record.advice"
local boxes = require "tracelua.script.boxes"
local console = require "tracelua.base.console"
local editor = require "tracelua.editor"
local fail = require "tracelua.base.fail"
local help = require "tracelua.repl.help"
local hints = require "tracelua.script.hints"
local lfs = require "lfs"
local output = require "tracelua.base.output"
local params = require "tracelua.script.params"
local reads = require "tracelua.script.reads"
local runner = require "tracelua.run.runner"
local scripts = require "tracelua.run.scripts"
local source = require "tracelua.repl.source"
local style = require "tracelua.base.style"
local unicode = require "tracelua.unicode"
local windows = require "tracelua.analysis.windows"

local state = {}

local State = {}
State.__index = State

local SMALL_FILE = 32 << 20 -- up to which even these tables are built at once, and can be counted
local BUILT_ON_FIRST_USE = {
  "thread_state", "wakeup", "slice", "binder", "counter", "memory", "sample", "stack_frame", "dso",
  "ftrace_event", "track", "stats", "frame", "log",
}

--- An output like `out`, whose writes give up after Ctrl-C.
function state.stoppable(out)
  local function write(_, text)
    if editor.interrupted() then fail.with(fail.SCRIPT, "interrupted") end
    out:write(text)
  end
  return { write = write, flush = function() out:flush() end }
end

--- Loads a trace, as { trace, path, origin, unbuilt }, where the last is a set of its tables.
--- Raises if it is unusable.
function state.load(path, options)
  local size = lfs.attributes(path, "size")
  local small = size ~= nil and size <= SMALL_FILE
  local wanted = small and BUILT_ON_FIRST_USE or { "loss" }
  local trace, problem, status = analysis.load(path, options, { tables = wanted })
  if not trace then fail.with(status, "%s: %s", path, problem) end
  local selected, reason = windows.select(trace, options)
  if not selected then fail.with(fail.INCONCLUSIVE, "%s: %s", path, reason) end
  local part = windows.cut(trace, selected[1])
  local unbuilt = {}
  for _, name in ipairs(small and {} or BUILT_ON_FIRST_USE) do
    unbuilt[name] = true
  end
  return { trace = part, path = path, origin = trace.origin, unbuilt = unbuilt }
end

--- To be held in a <close> variable.
function state.open(options, interactive)
  local self = setmetatable({ options = options, interactive = interactive, worked = {} }, State)
  self.out, self.settings = state.stoppable(output.open()), analysis.settings(options)
  if options.format == "table" then
    function self.settings.print(line)
      self.out:write(unicode.clean(line, true) .. "\n")
      if interactive then self.out:flush() end
    end
  end
  self.box_options = { interruptible = interactive }
  self.box, self.run = runner.open(true, nil, self.settings, self.box_options)
  self.run.services = {
    help = function(_, topic)
      self.helped = true
      help.show(self.out, topic, self:context(), self.settings)
    end,
  }
  self:call("open", params.guess(options.param or {}), options.trust)
  return self
end

function State:__close() self.box:close() end

--- Makes what state.load gave the trace that entries are about.
function State:use(loaded)
  self.loaded, self.box_options.trace = loaded, loaded.trace
  self.run.reads = reads.new(loaded.trace)
  self:call("set", "trace", loaded.trace)
end

--- A renderer's context, for the screen as it is now.
function State:context()
  local context = style.context(io.stdout)
  context.origin, context.counts_rows = self.loaded.origin, true
  context.rows = context.height and math.max(context.height - 6, 5)
  context.least_text = context.width and math.max(context.width // 4, 12)
  return context
end

--- Calls a function of tracelua.guest.repl, and returns its answer. Raises if that is an error.
function State:call(name, ...)
  local outcome = boxes.call(self.box, self.settings, "tracelua.guest.repl", name, ...)
  self.out:flush()
  for _, warning in ipairs(self.run.warnings) do
    console.warn(warning)
  end
  self.run.warnings, self.run.warned = {}, {}
  if outcome.stopped and self.interactive then editor.discard() end
  if not outcome.error then return outcome end
  local hint = outcome.missing and advice.of(outcome.missing, self.loaded.trace)
  fail.with(fail.SCRIPT, "%s%s", outcome.error, hint and "\n" .. hint or "")
end

--- Runs Lua, and returns its values as tracelua.guest.repl lists them. `script` has source, chunk,
--- `own` if it was typed, and the `line` at which it starts.
function State:evaluate(script)
  local text, padding = script.source, ("\n"):rep((script.line or 1) - 1)
  local kind, problem = source.check(padding .. text, script.chunk)
  if not kind then fail.with(fail.SCRIPT, "%s", hints.syntax(problem, text)) end
  for _, warning in ipairs(hints.events(text, self.loaded.trace)) do
    console.warn(warning)
  end
  local code = kind == "expression" and "return " .. padding .. text
    or padding .. source.keep_locals(text)
  self.helped = false
  self.run.reads:begin_entry()
  local values = self:call("evaluate", code, script.chunk, script.own or self.options.trust).result
  self.run.reads:gather()
  for _, name in ipairs(self.run.reads:unrecorded()) do
    console.warn(reads.warning(name))
  end
  local meant = values[1] == nil and hints.table(text)
  if meant then console.warn(("%s is no variable; did you mean '%s'?"):format(text, meant)) end
  if not self.helped and not values.topic then
    local has_value = values[1] ~= nil
    table.insert(self.worked,
      { text = text, kind = kind, has_value = has_value, is_data = not values.opaque })
  end
  return values
end

--- What the metric or file of that name declares, or nil.
function State:declaration(name)
  return name and (runner.describe(scripts.find(name), self.settings))
end

--- A renderer's record of a value, which the metric `name` gave if that is not nil.
function State:record(value, name)
  local declared, loaded = self:declaration(name), self.loaded
  return {
    metric = declared and declared.name or "repl",
    version = declared and declared.version,
    declaration = declared,
    trace = loaded.path,
    origin = loaded.origin,
    quality = self.run.reads:quality(),
    result = value,
  }
end

return state
