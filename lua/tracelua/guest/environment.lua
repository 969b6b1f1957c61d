-- The globals that a script sees. This runs inside a box.

local api = require "tracelua.guest.api"
local box = require "tracelua.box"

local environment = {}

local SAFE = {
  "_VERSION", "assert", "error", "getmetatable", "ipairs", "math", "next", "pairs", "pcall",
  "rawequal", "rawget", "rawlen", "rawset", "select", "string", "table", "tonumber", "tostring",
  "type", "utf8",
}

-- What the sandbox leaves out, as Lua's own errors name it.
local LEFT_OUT = {
  ["global 'io'"] = "files (io)",
  ["global 'os'"] = "processes, the clock and the environment (os)",
  ["global 'lfs'"] = "files (lfs)",
  ["global 'debug'"] = "the debug library",
  ["global 'package'"] = "the package library",
  ["global 'coroutine'"] = "coroutines",
  ["global 'load'"] = "load",
  ["global 'loadfile'"] = "loadfile",
  ["global 'dofile'"] = "dofile",
  ["global 'collectgarbage'"] = "collectgarbage",
  ["field 'dump'"] = "bytecode (string.dump)",
  ["method 'dump'"] = "bytecode (string.dump)",
  ["field 'load'"] = "further traces (tracelua.load)",
}

local function refusal(what)
  return "the sandbox does not allow " .. what .. "; if you trust the script, run it with --trust"
end

--- Turns the error for touching something that the sandbox left out into a refusal, and adds a hint
--- to that for a misspelt global.
function environment.explain(message)
  local position, name = message:match("^(.-)attempt to %a+ a nil value %((%a+ '%a+')%)$")
  return LEFT_OUT[name] and position .. refusal(LEFT_OUT[name])
    or require("tracelua.script.hints").global(message)
end

-- A finalizer would run with the limits off. Any value marks the object, and can be swapped later.
local function safe_setmetatable(object, metatable)
  if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
    error(refusal("finalizers (__gc)"), 0)
  end
  return setmetatable(object, metatable)
end

-- So would the handler of the error that a limit raises.
local function safe_xpcall(body, handler, ...)
  local stopped = box.stopped
  return xpcall(body, function(caught) return stopped() and caught or handler(caught) end, ...)
end

local function print(...)
  local words = table.pack(...)
  for i = 1, words.n do
    words[i] = tostring(words[i])
  end
  box.ask("print", table.concat(words, "\t"))
end

local modules = {}

-- A shared module is someone else's code, so it gets the sandbox even when its caller does not.
local function shared_module(name, trusted)
  if modules[name] == nil then
    local source, chunk_name = box.ask("module", name)
    if not source then return nil end
    local chunk, problem = box.compile(source, chunk_name, environment.new(trusted))
    if not chunk then error(problem, 0) end
    local value = chunk(name)
    modules[name] = value == nil or value
  end
  return modules[name]
end

local function is_dotted(name)
  return type(name) == "string" and (name .. "."):gsub("[%w_-]+%.", "") == ""
end

local function new_require(globals, trusted)
  return box.expose(function(name)
    if name == "tracelua" then return globals.tracelua end
    local found = nil
    if is_dotted(name) then found = shared_module(name, trusted and environment.trust_modules) end
    if found ~= nil then return found end
    if trusted then return require(name) end
    if not is_dotted(name) then error(refusal(("require of the path '%s'"):format(name)), 0) end
    error(("no pack has the module '%s', and %s"):format(name, refusal("other modules")), 0)
  end)
end

local function safe_globals()
  local globals = { setmetatable = box.expose(safe_setmetatable), xpcall = safe_xpcall }
  for _, name in ipairs(SAFE) do
    globals[name] = _G[name]
  end
  globals._G = globals
  -- A string's methods are this very table.
  rawset(string, "dump", nil)
  if getmetatable("") then getmetatable("").__metatable = false end
  return globals
end

local plot = setmetatable({}, {
  __index = function(known, name)
    local kinds, names = require "tracelua.plot", require "tracelua.base.names"
    local draw = kinds[name] or error(names.unknown("plot", name, names.of(kinds)), 2)
    return rawset(known, name, box.expose(draw))[name]
  end,
  __metatable = false,
})

--- The globals for a script: the box's own if it is trusted, else a new table of safe ones.
function environment.new(trusted)
  local globals = trusted and _G or safe_globals()
  globals.print, globals.plot, globals.metric = print, plot, api.metric
  globals.tracelua = api.module(trusted)
  if not trusted then
    globals.require = new_require(globals, false)
    return globals
  end
  -- Our own modules go on using the real require.
  return setmetatable({ require = new_require(globals, true) }, { __index = _G, __newindex = _G })
end

return environment
