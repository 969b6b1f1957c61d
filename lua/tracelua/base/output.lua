-- Where results go: standard output, or a file that is replaced only once it is whole. A write that
-- fails raises, so nothing is lost in silence.

local fail = require "tracelua.base.fail"
local lfs = require "lfs"
local protect = require "tracelua.base.protect"
local style = require "tracelua.base.style"
local system = require "tracelua.system"

local output = {}

local Output = {}
Output.__index = Output

function Output:check(done, problem, code)
  if done then return end
  if code == system.EPIPE then fail.with(fail.CLOSED_PIPE, "%s was closed early", self.name) end
  fail.with(fail.SCRIPT, "cannot write %s: %s", self.name, problem)
end

function Output:write(text) self:check(self.file:write(text)) end

function Output:flush() self:check(self.file:flush()) end

--- Makes what was written the file's content.
function Output:commit()
  self:flush()
  if not self.draft then return end
  self:check(system.publish(self.file, self.draft, self.path))
  self.draft = nil
end

-- Without a commit, the old file stays.
function Output:__close()
  if self.file ~= io.stdout then self.file:close() end
  if self.draft then system.discard(self.draft) end
  if self.claim then protect.release(self.claim) end
end

local function new(out)
  out.context = style.context(out.file)
  out.context.path, out.context.draft = out.path, out.draft
  return setmetatable(out, Output)
end

local function cannot_open(path, problem, code)
  local status = (code == system.ENOMEM or code == system.ENOSPC) and fail.SCRIPT or fail.USAGE
  fail.with(status, "cannot write %s: %s", path, problem)
end

local function is_special(path)
  local mode = lfs.attributes(path, "mode")
  return mode ~= nil and mode ~= "file"
end

--- An output for a file of traceLua's own, such as a lock, which is replaced whatever it holds.
function output.own(path)
  if lfs.attributes(path, "mode") == "directory" then cannot_open(path, "it is a folder") end
  protect.check_writable(path)
  if is_special(path) then -- a device or a pipe cannot be replaced
    local file, problem, code = io.open(path, "w")
    return new { name = path, file = file or cannot_open(path, problem, code) }
  end
  local destination = protect.destination(path)
  local file, draft, code = system.draft(destination)
  if not file then cannot_open(path, draft, code) end
  return new { name = path, path = destination, file = file, draft = draft }
end

--- An output that the user named, to be held in a <close> variable; standard output for nil or "-".
--- Raises if tracelua.base.protect keeps the file; `kind` is for that. The output's `context`
--- says whether it is a terminal, and how wide; for a file it has its `path` and its `draft`'s.
function output.open(path, kind)
  if not path or path == "-" or path == "/dev/stdout" then
    return new { name = "standard output", file = io.stdout, claim = protect.standard_output() }
  end
  local out = output.own(path)
  if not out.draft then return out end
  local allowed, claim = pcall(protect.output, path, kind)
  if not allowed then
    local _ <close> = out
    error(claim, 0)
  end
  out.claim = claim
  return out
end

local Buffer = { flush = function() end }
Buffer.__index = Buffer

function Buffer:write(text) self[#self + 1] = text end

function Buffer:text() return table.concat(self) end

--- An output that keeps its text.
function output.buffer() return setmetatable({}, Buffer) end

return output
