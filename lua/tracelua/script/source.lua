-- Getting Lua source out of a file as people save it.

local bom = require "tracelua.base.bom"
local fail = require "tracelua.base.fail"
local protect = require "tracelua.base.protect"

local source = {}

local function check_text(start, path)
  if bom.is_utf16(start) then
    fail.usage("%s is in UTF-16; save it as UTF-8", path)
  elseif start:find("^\27Lua") then
    fail.with(fail.SCRIPT, "%s is Lua bytecode, which is never run; use its source", path)
  end
end

--- The Lua in a file's text: without a byte order mark or a #! line. Raises if it is not text.
function source.of(text, path)
  check_text(text, path)
  return (bom.strip(text):gsub("^#[^\n]*", ""))
end

--- The script in a file, or nil and the reason that it cannot be read.
function source.read(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then return nil, problem end
  local start, why = file:read(4096)
  if why then return nil, ("%s: %s"):format(path, why) end
  start = start or ""
  check_text(start, path)
  if start:find("\0", 1, true) or start:find("^# tracer:") then
    fail.usage("%s is not a Lua script; the script comes first, then the traces", path)
  end
  protect.input(path, "the script")
  local code = source.of(start .. file:read("a"), path)
  local name = path:match("[^/]*$"):gsub("%.lua$", "")
  return { name = name, source = code, chunk = "@" .. path }
end

return source
