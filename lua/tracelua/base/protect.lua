-- Which files an output may not replace. Every command's outputs are opened by output.open,
-- which asks here. A file is known by its device and inode, so no other path or link gets round it.

local core = require "tracelua.core"
local fail = require "tracelua.base.fail"
local lfs = require "lfs"
local system = require "tracelua.system"

local protect = {}

local MOST_LINKS = 40 -- as in Linux

local inputs = {} -- by identity, what the command reads the file as
local outputs = {} -- by identity, the name of the open output

local function refuse(path, reason, ...)
  fail.usage("cannot write %s: " .. reason, path, ...)
end

--- The device and inode of a regular file, as text; nil for anything else.
function protect.inode_of(path)
  local file = lfs.attributes(path)
  return file and file.mode == "file" and file.dev .. ":" .. file.ino or nil
end

--- The absolute path at which writing to `path` puts a file, which need not exist yet.
function protect.destination(path)
  local place = path
  for _ = 1, MOST_LINKS do
    local folder, name = place:match("^(.-)([^/]*)$")
    local target = lfs.symlinkattributes(place, "mode") == "link"
      and lfs.symlinkattributes(place, "target")
    if not target then
      local real = system.real_path(folder .. ".")
      return real and real:gsub("/?$", "/", 1) .. name or place
    end
    place = target:find("^/") and target or folder .. target
  end
  refuse(path, "its symlinks form a loop")
end

--- Keeps outputs off a file that the command reads as `role`, such as "the script".
function protect.input(path, role)
  local identity = protect.inode_of(path)
  if not identity then return end
  if outputs[identity] then refuse(outputs[identity], "it is %s", role) end
  inputs[identity] = role
end

--- Raises if nobody has permission to write the file. A rename would not ask, nor would root.
function protect.check_writable(path)
  local permissions = lfs.attributes(path, "permissions")
  if permissions and not permissions:find("w") then refuse(path, "it is read-only") end
end

local function is_lua(path) return path:lower():find("%.lua$") ~= nil end

-- Text can look like a trace at first, as our own HTML does, so only loading it tells.
local function check_content(path)
  local kind, problem, cause = system.identify(path)
  if kind == "text" then
    local trace
    trace, problem, cause = core.load(path, { one_thread = true })
    kind = trace and "trace" or "other"
  end
  if cause == "memory" then
    fail.with(fail.SCRIPT, "cannot write %s: %s", path, problem)
  elseif not kind then
    refuse(path, "it may be a trace, and cannot be examined: %s", problem)
  elseif kind == "trace" then
    refuse(path, "it is a trace, which no output replaces; is the output's name missing?")
  elseif kind == "archive" then
    refuse(path, "it is an archive that may hold a trace, which no output replaces")
  end
end

local function claim(identity, name)
  if outputs[identity] then
    refuse(name, "it is the same file as another output, %s", outputs[identity])
  end
  outputs[identity] = name
  return identity
end

--- Raises unless an output may be written at `path`. One of the `kind` "script" may replace a .lua
--- file, and an "export" an earlier export. Returns a claim on the file, which lasts until
--- protect.release.
function protect.output(path, kind)
  local inode, destination = protect.inode_of(path), protect.destination(path)
  if not inode then return claim(destination, path) end
  if inputs[inode] then refuse(path, "it is %s", inputs[inode]) end
  if kind ~= "script" and (is_lua(path) or is_lua(destination)) then
    refuse(path, "it is a Lua file, which no output replaces")
  end
  if kind ~= "export" or not require("tracelua.base.seal").is_on(path) then check_content(path) end
  if inode == protect.inode_of("/dev/stdin") then refuse(path, "it is standard input") end
  return claim(inode, path)
end

--- The claim on the file that standard output was redirected to; nil if there is none to make.
function protect.standard_output()
  local inode = protect.inode_of("/dev/stdout")
  if not inode or outputs[inode] == "standard output" then return nil end
  return claim(inode, "standard output")
end

function protect.release(claimed) outputs[claimed] = nil end

return protect
