-- Finding scripts, metrics and the modules that they share.
--
-- A script is { name, source, chunk }, where `chunk` names it in errors. It may also have
-- `own` (the user typed it, so it is trusted), `expression` and `pack` ({ name, version }).

local core = require "tracelua.core"
local embedded = require "tracelua.embedded"
local fail = require "tracelua.fail"
local names = require "tracelua.names"
local protect = require "tracelua.protect"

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

-- Asked second, so that no pack can shadow a built-in, or slow it down. Like `builtin` it has
-- names(), metric(name) and module(dotted_name); the last two give a script, or nil. A bundle sets
-- `scripts.packs`, to stand in for those that are installed.
local function packs() return scripts.packs or require "tracelua.packs" end

local function first(kind, name) return builtin[kind](name) or packs()[kind](name) end

--- The name of every metric.
function scripts.names()
  local all, shared = builtin.names(), packs().names()
  return table.move(shared, 1, #shared, #all + 1, all)
end

--- The packs whose metrics `names` leaves out, as a list of { name, error }.
function scripts.broken() return packs().broken() end

local function unknown(what, name)
  local lines = { names.unknown(what, name, scripts.names()) }
  for i, broken in ipairs(scripts.broken()) do
    lines[i + 1] = ("%s is broken: %s"):format(broken.name, broken.error)
  end
  fail.usage("%s", table.concat(lines, "\n"))
end

--- The metric of that name, never a file. Raises if there is none.
function scripts.metric(name) return first("metric", name) or unknown("metric", name) end

function scripts.is_metric(name) return first("metric", name) ~= nil end

--- Raises if a word that names no file looks like a slip for a command.
function scripts.refuse_command(word)
  local meant = word:find("^%a+$") and core.nearest(word, embedded.modules("tracelua/commands"))
  if meant and meant ~= "run" and meant ~= word and math.abs(#meant - #word) < 2 then
    fail.usage("no command, metric or file '%s'; did you mean '%s'?", word, meant)
  end
end

function scripts.module(name) return first("module", name) end

local function check_text(start, path)
  if start:find("^\255\254") or start:find("^\254\255") then
    fail.usage("%s is in UTF-16; save it as UTF-8", path)
  elseif start:find("^\27Lua") then
    fail.with(fail.SCRIPT, "%s is Lua bytecode, which is never run; use its source", path)
  end
end

--- The Lua in a file's text: without a byte order mark or a #! line. Raises if it is not text.
function scripts.source(text, path)
  check_text(text, path)
  return (text:gsub("^\239\187\191", ""):gsub("^#[^\n]*", ""))
end

--- The script in a file, or nil and the reason that it cannot be read.
function scripts.read(path)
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
  local source = scripts.source(start .. file:read("a"), path)
  local name = path:match("[^/]*$"):gsub("%.lua$", "")
  return { name = name, source = source, chunk = "@" .. path }
end

--- What SCRIPT means on the command line: a file if there is one, else a metric.
function scripts.find(name)
  local script, problem = scripts.read(name)
  if script then script.pack = packs().of_file(name) end
  script = script or first("metric", name)
  if script then return script end
  local bare = name:match("([^/]*)%.lua$")
  if bare and builtin.metric(bare) then
    fail.usage("%s; the built-in metric is '%s'", problem, bare)
  elseif bare then
    local meant = name:find("^metrics/") and core.nearest(bare, builtin.names())
    fail.usage("%s%s", problem, meant and ("; did you mean 'metrics/%s.lua'?"):format(meant) or "")
  end
  scripts.refuse_command(name)
  unknown("script or metric", name)
end

--- The script that -e gives.
function scripts.inline(code)
  return { name = "-e", source = code, chunk = "=-e", own = true, expression = true }
end

return scripts
