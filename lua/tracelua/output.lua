-- Where results go: standard output, or a file that is replaced only once it is whole. A write that
-- fails raises, so nothing is lost in silence.

local fail = require "tracelua.fail"
local style = require "tracelua.style"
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
end

local function open_file(path)
  local mode = require("lfs").attributes(path, "mode")
  if mode == "directory" then fail.usage("cannot write %s: it is a folder", path) end
  local out = { name = path, path = system.real_path(path) or path }
  local file, detail, code
  if mode and mode ~= "file" then -- a device or a pipe cannot be replaced
    file, detail, code = io.open(path, "w")
  else
    file, detail, code = system.draft(out.path)
    out.draft = detail
  end
  local status = (code == system.ENOMEM or code == system.ENOSPC) and fail.SCRIPT or fail.USAGE
  out.file = file or fail.with(status, "cannot write %s: %s", path, detail)
  return out
end

--- An output, to be held in a <close> variable; standard output for nil or "-". Its `context` says
--- whether it is a terminal, and how wide.
function output.open(path)
  local is_stdout = not path or path == "-" or path == "/dev/stdout"
  local out = is_stdout and { name = "standard output", file = io.stdout } or open_file(path)
  out.context = style.context(out.file)
  return setmetatable(out, Output)
end

local Buffer = { flush = function() end }
Buffer.__index = Buffer

function Buffer:write(text) self[#self + 1] = text end

function Buffer:text() return table.concat(self) end

--- An output that keeps its text.
function output.buffer() return setmetatable({}, Buffer) end

return output
