-- Finding scripts, metrics and the modules that they share.
--
-- A script is { name, source, chunk }, where `chunk` names it in errors. It may also have
-- `own` (the user typed it, so it is trusted), `expression` and `pack` ({ name, version }).

local embedded = require "tracelua.embedded"
local fail = require "tracelua.fail"
local names = require "tracelua.names"

local scripts = {}

local builtin = {}

function builtin.names() return embedded.modules("metrics") end

function builtin.metric(name)
  name = name:match("^metrics/([%w_-]+)%.lua$") or name:match("^[%w_-]+$")
  local path = name and ("metrics/%s.lua"):format(name)
  local source = path and embedded.read(path)
  return source and { name = name, source = source, chunk = "@" .. path }
end

function builtin.module(name)
  local path = name:find("^metrics%.lib%.") and name:gsub("%.", "/") .. ".lua"
  local source = path and embedded.read(path)
  return source and { source = source, chunk = "@" .. path }
end

-- Where metrics come from, in order. Each has names(), metric(name) and module(dotted_name); the
-- last two give a script, or nil for a name that is not theirs.
local SOURCES = { builtin }

local function first(kind, name)
  for _, source in ipairs(SOURCES) do
    local script = source[kind](name)
    if script then return script end
  end
end

--- The name of every metric.
function scripts.names()
  local all = {}
  for _, source in ipairs(SOURCES) do
    local list = source.names()
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

--- The metric of that name, never a file. Raises if there is none.
function scripts.metric(name)
  return first("metric", name) or fail.usage("%s", names.unknown("metric", name, scripts.names()))
end

function scripts.module(name) return first("module", name) end

--- The script in a file, or nil and the reason that it cannot be read.
function scripts.read(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then return nil, problem end
  local start, why = file:read(4096)
  if why then return nil, ("%s: %s"):format(path, why) end
  start = start or ""
  if start:find("^\255\254") or start:find("^\254\255") then
    fail.usage("%s is in UTF-16; save it as UTF-8", path)
  elseif start:find("^\27Lua") then
    fail.with(fail.SCRIPT, "%s is Lua bytecode, which is never run; use its source", path)
  elseif start:find("\0", 1, true) or start:find("^# tracer:") then
    fail.usage("%s is not a Lua script; the script comes first, then the traces", path)
  end
  local source = start:gsub("^\239\187\191", ""):gsub("^#[^\n]*", "") .. file:read("a")
  local name = path:match("[^/]*$"):gsub("%.lua$", "")
  return { name = name, source = source, chunk = "@" .. path }
end

--- What SCRIPT means on the command line: a file if there is one, else a metric.
function scripts.find(name)
  local script, problem = scripts.read(name)
  script = script or first("metric", name)
  if script then return script end
  if name:find("%.lua$") then fail.usage("%s", problem) end
  fail.usage("%s", names.unknown("script or metric", name, scripts.names()))
end

--- The script that -e gives.
function scripts.inline(code)
  return { name = "-e", source = code, chunk = "=-e", own = true, expression = true }
end

return scripts
