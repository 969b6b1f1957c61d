-- The programs that a recording runs. No shell comes between.

local fail = require "tracelua.base.fail"
local lfs = require "lfs"
local process = require "tracelua.process"
local program = require "tracelua.program"
local system = require "tracelua.system"

local jobs = { POLL_MS = 100 } -- each look wakes us, and so shows in the trace

local Job = {}
Job.__index = Job

local function is_executable(path)
  local file = lfs.attributes(path)
  return file ~= nil and file.mode == "file" and file.permissions:find("x") ~= nil
end

--- Whether a program of that name or path can be run.
function jobs.exists(name)
  if name:find("/") then return is_executable(name) end
  for folder in ((os.getenv("PATH") or "/bin:/usr/bin") .. ":"):gmatch("([^:]*):") do
    if is_executable((folder == "" and "." or folder) .. "/" .. name) then return true end
  end
  return false
end

local function must(words, value, ...)
  if not value then fail.with(fail.SCRIPT, "cannot run %s: %s", words[1], ...) end
  return value, ...
end

--- Starts a program that shares our terminal, as if the user had run it.
function jobs.start(words)
  local pid = must(words, program.start(words, io.stdout, io.stderr))
  return setmetatable({ name = words[1], pid = pid }, Job)
end

-- A file of which the program has a descriptor that appends, and we have another that reads.
local function open_log(path)
  os.remove(path)
  local appender = assert(io.open(path, "a"))
  local reader = assert(io.open(path))
  os.remove(path)
  return appender, reader
end

--- Starts a program that Ctrl-C does not reach, and keeps its text in `folder`. If it `outlives`
--- us, it must end with its input.
function jobs.detach(words, folder, outlives)
  local job = setmetatable({ name = words[1] }, Job)
  local out, err
  out, job.out = open_log(folder .. "/out")
  err, job.err = open_log(folder .. "/err")
  job.pid, job.input = must(words, program.detach(words, out, err, outlives))
  out:close()
  err:close()
  return job
end

--- A program that has ended does not read this, which shows in its status.
function Job:send(text) process.write(self.input, text) end

function Job:end_input()
  if self.input then program.close(self.input) end
  self.input = nil
end

--- Its exit status, or nil while it runs.
function Job:status()
  self.ended = self.ended or program.wait(self.pid, false)
  return self.ended
end

--- Waits for its end, and returns its exit status.
function Job:wait()
  self:end_input()
  self.ended = self.ended or program.wait(self.pid, true)
  return self.ended
end

function Job:terminate()
  if not self:status() then program.terminate(self.pid) end
end

local function text_of(file) return file:seek("set") and file:read("a") end

--- What it has written to standard output so far.
function Job:output() return text_of(self.out) end

--- Raises with what it said. `doing` is as "record"; `remark` is optional, and ends the message.
function Job:fail(doing, remark)
  local said = self.err and text_of(self.err):gsub("%s+$", "") or ""
  if said == "" and self.out then said = self:output():gsub("%s+$", "") end
  local lines = { ("%s could not %s (exit status %d)"):format(self.name, doing, self:wait()) }
  if said ~= "" then lines[1] = lines[1] .. ":\n" .. said end
  table.insert(lines, remark)
  fail.with(fail.SCRIPT, "%s", table.concat(lines, "\n"))
end

--- Runs a program to its end on that input, or none. Returns its standard output, or nil if it
--- failed; and the job.
function jobs.run(words, folder, input)
  local job = jobs.detach(words, folder)
  if input then job:send(input) end
  return job:wait() == 0 and job:output() or nil, job
end

--- The set of the matches of a pattern in some text, or in nil.
function jobs.set_of(text, pattern)
  local set = {}
  for match in (text or ""):gmatch(pattern) do
    set[match] = true
  end
  return set
end

--- The set of kernel events, as group/name, that a text lists as group:name.
function jobs.events_in(text) return jobs.set_of((text or ""):gsub(":", "/"), "[%w_-]+/[%w_]+") end

--- Lets so many seconds pass, unless the user asks to stop.
function jobs.pause(seconds)
  local due = system.now() + seconds
  while system.now() < due and not program.was_asked_to_end() do
    program.sleep(jobs.POLL_MS)
  end
end

return jobs
