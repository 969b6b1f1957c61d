-- The part of a script's API that goes through the host: declaring and calling metrics, warnings,
-- and giving up for want of data. This runs inside a box.

local box = require "tracelua.box"
local core = require "tracelua.core"

local api = {}

--- The position of each table that was passed to `metric`.
api.declared = {}

api.metric = box.expose(function(fields)
  if type(fields) ~= "table" then error("metric takes a table: metric { name = ... }", 0) end
  api.declared[fields] = box.position()
  return fields
end)

--- The errors that mean "inconclusive": { message, missing }.
api.inconclusive_errors = setmetatable({}, { __mode = "k" })

local Inconclusive = { __tostring = function(self) return self.message end, __metatable = false }

local function give_up(message, missing)
  local raised = setmetatable({ message = message, missing = missing }, Inconclusive)
  api.inconclusive_errors[raised] = true
  error(raised)
end

local function sentence(text, ...)
  if type(text) ~= "string" then error("the message must be a string", 0) end
  return select("#", ...) > 0 and text:format(...) or text
end

local functions = {}

function functions.warn(...) box.ask("warn", (sentence(...))) end

core.on_warning(functions.warn) -- those of operators go the same way

function functions.inconclusive(...) give_up((sentence(...))) end

function functions.missing(...)
  if type((...)) ~= "string" then error("missing takes the names of what was not recorded", 0) end
  give_up(table.concat({ ... }, " or ") .. " was not recorded", { { ... } })
end

function functions.run(name, trace, params)
  local outcome = box.ask("run", name, trace, params)
  if outcome.inconclusive then give_up(outcome.error, outcome.missing) end
  if outcome.error then error(outcome.error, 0) end
  return outcome.result
end

local function as_asked(found, options)
  if not found or options and options.details then return found end
  local sentences = {}
  for i, finding in ipairs(found) do
    sentences[i] = finding.text
  end
  return sentences
end

function functions.findings(names, trace, options)
  if type(names) ~= "table" then
    local answer = box.ask("findings", { names or false }, trace)[1]
    if answer.error then return nil, answer.error end
    return as_asked(answer.found, options)
  end
  local found, problems = {}, {}
  for i, answer in ipairs(box.ask("findings", names, trace)) do
    problems[names[i]] = answer.error
    found[names[i]] = not answer.error and as_asked(answer.found, options) or nil
  end
  return found, problems
end

function functions.metrics(trace) return box.ask("metrics", trace) end

-- As lists, which are quicker to copy: every module that a script requires gets its own `tracelua`.
local names, values = {}, {}
for _, part in ipairs { require "tracelua", functions } do
  for name, value in pairs(part) do
    names[#names + 1] = name
    values[#names] = type(value) == "function" and box.expose(value) or value
  end
end

--- A script's `tracelua`.
function api.module(trusted)
  local module = {}
  for i = 1, #names do
    module[names[i]] = values[i]
  end
  if not trusted then module.load = nil end
  return module
end

return api
