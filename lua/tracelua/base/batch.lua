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
local LONG_STRING = 4096 -- which would be slow to quote and to parse

--- The cores, held back by the memory that is free on the machine and in its container.
function batch.default_jobs(paths)
  local largest = 0
  for _, path in ipairs(paths) do
    largest = math.max(largest, lfs.attributes(path, "size") or 0)
  end
  local room = system.available_memory() / (largest * MEMORY_PER_BYTE + MEMORY_PER_JOB)
  return math.floor(math.max(1, math.min(system.cores(), room)))
end

-- Plain data crosses the pipe as a Lua constructor, in which %q keeps every byte and bit. A spool,
-- or a long string, is only named there, and added to `spools`: its text follows the constructor.
local function serialise(value, parts, spools)
  if type(value) == "string" and #value > LONG_STRING then
    spools[#spools + 1] = { size = #value, copy_to = function(_, out) out:write(value) end }
    return table.insert(parts, ("string(%d)"):format(#value))
  end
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

-- The size of all that follows comes first.
local function send_answer(fd, work, path)
  local worked, value = pcall(work, path)
  local answer, parts, spools = { value = value }, { "return " }, {}
  if not worked then
    local status, message = fail.explain(value)
    answer = { failure = { status = status, message = message } }
  end
  serialise(answer, parts, spools)
  local source = string.pack("s8", table.concat(parts))
  local size = #source
  for _, text in ipairs(spools) do
    size = size + text.size
  end
  local pipe = { write = function(_, text) assert(process.write(fd, text)) end }
  pipe:write(string.pack("I8", size) .. source)
  for _, text in ipairs(spools) do
    text:copy_to(pipe)
  end
end

local function fork(serve)
  local pid, fd = process.start(function(fd)
    console.quiet = true
    spool.detach()
    serve(fd)
  end)
  if not pid then fail.with(fail.SCRIPT, "cannot start a worker: %s", fd) end
  return { pid = pid, fd = fd, received = spool.new() }
end

local function start(work, path)
  return fork(function(fd) send_answer(fd, work, path) end)
end

local function finish(worker)
  worker.ending, worker.signal = process.finish(worker.pid, worker.fd)
  worker.received:flush()
end

local function take_number(received) return (string.unpack("I8", received:read(8))) end

-- Whether all of a worker's next answer has come.
local function has_answered(worker)
  if not worker.size and worker.received.size >= 8 then
    worker.size = take_number(worker.received)
  end
  return worker.size and worker.received.size >= worker.size
end

local function take_answer(worker)
  local received = worker.received
  local source = received:read(take_number(received))
  local following = {
    text = function(size) return received:take(size) end,
    string = function(size) return received:read(size) end,
  }
  local answer = assert(load(source, "=answer", "t", following))()
  worker.size = nil
  return answer.value, answer.failure
end

-- The value of a finished worker, or nil and its failure.
local function answer_of(worker)
  local received, ending = worker.received, worker.ending
  if ending == "done" and has_answered(worker) then return take_answer(worker) end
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

-- In a worker: answers for each item whose number it is sent, until that is 0.
local function serve_items(fd, items, work)
  local asked = ""
  while true do
    while #asked < 8 do
      local _, bytes = process.read({ fd }, POLL_MS)
      if bytes == "" then return end
      asked = asked .. (bytes or "")
    end
    local index = string.unpack("I8", asked)
    if index == 0 then return end
    asked = ""
    send_answer(fd, work, items[index])
  end
end

--- As batch.map, but a worker goes on from one item to the next, and `take` gets them as they are
--- done. That spares forks, which are slow for a large process, and fresh memory. `work` must leave
--- nothing behind that changes a later answer.
function batch.pool(items, jobs, work, take, what)
  local workers, started, taken = {}, 0, 0
  local function hand_on(worker)
    worker.index = nil
    if started < #items then started, worker.index = started + 1, started + 1 end
    process.write(worker.fd, string.pack("I8", worker.index or 0)) -- a dead one is heard of later
  end
  local function settle(worker, value, failure)
    taken = taken + 1
    console.clear()
    take(items[worker.index], value, failure)
  end

  local progress = console.progress()
  while started < #items or workers[1] do
    while #workers < jobs and started < #items do
      workers[#workers + 1] = fork(function(fd) serve_items(fd, items, work) end)
      hand_on(workers[#workers])
    end
    local ended = listen(workers, POLL_MS)
    if ended then finish(ended) end
    if ended and ended.index then settle(ended, answer_of(ended)) end
    for _, worker in ipairs(workers) do
      if has_answered(worker) then
        settle(worker, take_answer(worker))
        hand_on(worker)
      end
    end
    if progress then progress(taken / #items, ("%d of %d %s"):format(taken, #items, what)) end
  end
  console.clear()
end

return batch
