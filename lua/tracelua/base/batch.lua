-- Work on many files, each in a forked process of its own, so that one bad file costs one answer.

local console = require "tracelua.base.console"
local fail = require "tracelua.base.fail"
local lfs = require "lfs"
local process = require "tracelua.process"
local spool = require "tracelua.base.spool"
local system = require "tracelua.system"

local batch = {}

local MEMORY_PER_BYTE, MEMORY_PER_JOB = 3, 64 << 20 -- what a worker may need for its file
local MOST_AHEAD = 64 -- answers, for each job, that may wait for a slow one before them
local POLL_MS = 100

--- The cores, held back by the memory that is free on the machine and in its container.
function batch.default_jobs(paths)
  local largest = 0
  for _, path in ipairs(paths) do
    largest = math.max(largest, lfs.attributes(path, "size") or 0)
  end
  local room = system.available_memory() / (largest * MEMORY_PER_BYTE + MEMORY_PER_JOB)
  return math.floor(math.max(1, math.min(system.cores(), room)))
end

-- Plain data crosses the pipe as a Lua constructor, in which %q keeps every byte and bit. A spool
-- is only named there, and added to `spools`: its text follows the constructor.
local function serialise(value, parts, spools)
  if type(value) ~= "table" then return table.insert(parts, ("%q"):format(value)) end
  if spool.is_spool(value) then
    spools[#spools + 1] = value
    return table.insert(parts, ("text(%d)"):format(value.size))
  end
  parts[#parts + 1] = "{"
  for key, item in pairs(value) do
    parts[#parts + 1] = ("[%q]="):format(key)
    serialise(item, parts, spools)
    parts[#parts + 1] = ","
  end
  parts[#parts + 1] = "}"
end

local function send_answer(fd, work, path)
  console.quiet = true
  spool.detach()
  local worked, value = pcall(work, path)
  local answer, parts, spools = { value = value }, { "return " }, {}
  if not worked then
    local status, message = fail.explain(value)
    answer = { failure = { status = status, message = message } }
  end
  serialise(answer, parts, spools)
  local pipe = { write = function(_, text) assert(process.write(fd, text)) end }
  pipe:write(string.pack("s8", table.concat(parts)))
  for _, text in ipairs(spools) do
    text:copy_to(pipe)
  end
end

local function start(work, path)
  local pid, fd = process.start(function(fd) send_answer(fd, work, path) end)
  if not pid then fail.with(fail.SCRIPT, "cannot start a worker: %s", fd) end
  return { pid = pid, fd = fd, received = spool.new() }
end

local function finish(worker)
  worker.ending, worker.signal = process.finish(worker.pid, worker.fd)
  worker.received:flush()
end

-- The value of a finished worker, or nil and its failure.
local function answer_of(worker)
  local received, ending = worker.received, worker.ending
  if ending == "done" then
    local source = received:read((string.unpack("I8", received:read(8))))
    local function text(size) return received:take(size) end
    local answer = assert(load(source, "=answer", "t", { text = text }))()
    return answer.value, answer.failure
  end
  received:discard()
  local message = "its process ran out of memory"
  if ending == "stuck" then
    message = "the time limit was reached; --timeout raises it"
  elseif ending == "killed" then
    message = ("its process was ended: %s"):format(worker.signal)
  end
  return nil, { status = fail.SCRIPT, message = message }
end

-- Waits a moment for the workers. Returns one that has said all it had to, if there is one.
local function listen(workers, milliseconds)
  local fds = {}
  for i, worker in ipairs(workers) do
    fds[i] = worker.fd
  end
  local ready, bytes = process.read(fds, milliseconds)
  if bytes == "" then return table.remove(workers, ready) end
  if ready then workers[ready].received:write(bytes) end
end

--- Calls `work()` in a process of its own, and returns its value, or nil and a failure, as
--- batch.map gives them. After `seconds`, if given, the process is ended and the failure is `late`.
function batch.one(work, seconds)
  local worker, deadline = start(work), system.now() + (seconds or math.huge)
  repeat
    local left_ms = (deadline - system.now()) * 1000
    if left_ms <= 0 then
      process.kill(worker.pid)
      finish(worker)
      worker.received:discard()
      return nil, { status = fail.SCRIPT, message = "it took too long", late = true }
    end
  until listen({ worker }, math.ceil(math.min(left_ms, POLL_MS)))
  finish(worker)
  return answer_of(worker)
end

--- Calls `work(path)` for each path in a process of its own, `jobs` at once; it returns plain Lua
--- data, which may hold spools. Then calls `take(path, value, failure)` here, in the order of
--- `paths`. If the work raised or its process died there is no value, and `failure` is
--- { status, message }. `what` is what the progress bar counts, if not traces.
function batch.map(paths, jobs, work, take, what)
  local workers, waiting, started, finished, taken = {}, {}, 0, 0, 0
  local progress = console.progress()
  while taken < #paths do
    while #workers < jobs and started < math.min(#paths, taken + jobs * MOST_AHEAD) do
      started = started + 1
      workers[#workers + 1] = start(work, paths[started])
      workers[#workers].index = started
    end
    local worker = listen(workers, POLL_MS)
    if worker then
      finish(worker)
      waiting[worker.index], finished = worker, finished + 1
    end
    while waiting[taken + 1] do
      taken = taken + 1
      console.clear()
      take(paths[taken], answer_of(waiting[taken]))
      waiting[taken] = nil
    end
    if progress then
      progress(finished / #paths, ("%d of %d %s"):format(finished, #paths, what or "traces"))
    end
  end
  console.clear()
end

return batch
