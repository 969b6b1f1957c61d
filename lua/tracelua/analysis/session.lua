-- What a run of the command shows: records to the output, their errors and warnings to the console,
-- checks to JUnit, and at the end one exit status.

local console = require "tracelua.base.console"
local fail = require "tracelua.base.fail"
local output = require "tracelua.base.output"
local render = require "tracelua.render"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local session = {}

local Session = {}
Session.__index = Session

--- Opens -o and --junit; to be held in a <close> variable. `many`: there may be several records.
function session.open(options, many)
  local self = { format = render.get(options.format), status = fail.DONE, cases = {} }
  self.out = output.open(options.output)
  self.junit = options.junit and output.open(options.junit)
  self.context, self.advised = self.out.context, {}
  self.context.many, self.context.table = many, options.table
  setmetatable(self, Session)
  if not self.format.check then return self end
  local is_suited, problem = pcall(self.format.check, self.context)
  if is_suited then return self end
  local _ <close> = self
  error(problem, 0)
end

-- The head waits for something to follow it, so that wrong usage leaves no half of a page.
local function begin(self)
  if self.format.head and not self.begun then self.format.head(self.out, self.context) end
  self.begun = true
end

function Session:__close()
  local _ <close> = self.out
  local _ <close> = self.junit
end

local function place_of(record)
  local slice = record.slice
  if not slice then return record.trace end
  local at = units.format(slice.ts, "ts", record.origin)
  return ("%s, %s at %s"):format(record.trace, slice.name, at)
end

-- A table that the metric declares, but does not give for this trace, is no slip of the user's.
local function pick_table(record, path)
  local picked, problem = require("tracelua.render.flat").pick(record, path)
  local outputs = record.declaration and record.declaration.outputs or {}
  if not picked and outputs[path] and (record.result or {})[path] == nil then
    record.status = fail.worse(record.status or fail.DONE, fail.INCONCLUSIVE)
    record.error = ("%s gives no %s for this trace"):format(record.metric, path)
  elseif not picked then
    record.status, record.error = fail.USAGE, "--table: " .. problem
  end
  record.result = picked
end

--- Renders a record to `out`, which is the session's unless given. Returns its digest: all that is
--- still to be reported of it, as plain data.
function Session:render(record, out)
  if not out then begin(self) end
  if self.context.table and not record.error then pick_table(record, self.context.table) end
  if not record.error or self.format.shows_errors then
    self.format.record(out or self.out, record, self.context)
  end
  return {
    metric = record.metric,
    place = place_of(record),
    status = record.status or fail.DONE,
    error = record.error,
    advice = record.advice,
    warnings = record.quality and record.quality.warnings,
    checks = record.checks,
  }
end

--- A function for a script's `print` that writes to `out` if the format has room for it.
function Session:printer(out)
  if not self.format.shows_print then return console.say end
  return function(line) out:write(unicode.clean(line, true) .. "\n") end
end

--- Writes a record that was rendered elsewhere, into a spool.
function Session:append(text)
  if text.size == 0 then return end
  begin(self)
  if self.format.merge then return self.format.merge(self.out, text, self.context) end
  self.out:write(self.started and self.format.separator or "")
  text:copy_to(self.out)
  self.started = true
end

local function tell_error(self, digest, prefix)
  local inconclusive = digest.status == fail.INCONCLUSIVE
  if digest.status == fail.TRACE then prefix = digest.place .. ": " end
  console.error(prefix .. (inconclusive and "inconclusive: " or "") .. digest.error)
  local advice = digest.advice
  if advice and not self.advised[advice] then
    console.say(advice)
    self.advised[advice] = true
  end
  local verdict = inconclusive and "inconclusive" or "error"
  return { { check = "runs", verdict = verdict, detail = digest.error } }
end

local function tell_checks(checks, prefix)
  for _, check in ipairs(checks or {}) do
    if check.verdict ~= "passed" then
      local detail = check.detail and " (" .. check.detail .. ")" or ""
      console.error(("%scheck %s: %s%s"):format(prefix, check.verdict, check.check, detail))
    end
  end
  return checks or { { check = "runs", verdict = "passed" } }
end

--- Tells what a digest holds, after the record's own text.
function Session:tell(digest)
  self.out:flush()
  local prefix = self.context.many and digest.place and digest.place .. ": " or ""
  for _, warning in ipairs(digest.warnings or {}) do
    console.warn(prefix .. warning)
  end
  local checks = digest.error and tell_error(self, digest, prefix)
    or tell_checks(digest.checks, prefix)
  for _, check in ipairs(self.junit and checks or {}) do
    check.class, check.name = digest.place or digest.metric, check.check
    table.insert(self.cases, check)
  end
  self.suite, self.status = digest.metric, fail.worse(self.status, digest.status)
  self.answered = self.answered or not digest.error
end

--- Finishes the files, and returns the exit status. Without a result, -o's old file stays.
function Session:finish()
  begin(self)
  if self.format.tail then self.format.tail(self.out, self.context) end
  if self.answered then self.out:commit() else self.out:flush() end
  if self.junit then
    require("tracelua.render.junit").write(self.junit, "traceLua " .. self.suite, self.cases)
    self.junit:commit()
  end
  return self.status
end

--- Shows one value that is about no trace, in the format and file that the options ask for.
--- `declaration` may give its `order` and `outputs`.
function session.show(options, name, value, declaration)
  local shown <close> = session.open(options)
  shown:tell(shown:render { metric = name, result = value, declaration = declaration })
  return shown:finish()
end

return session
