-- --with: scripts that add a team's own slices and counters to a trace before anything reads it.

local core = require "tracelua.core"
local fail = require "tracelua.base.fail"
local hints = require "tracelua.script.hints"
local names = require "tracelua.base.names"
local read_script = require("tracelua.script.source").read
local runner = require "tracelua.run.runner"
local scripts = require "tracelua.run.scripts"

local extend = {}

-- PACK/NAME is the pack's lib/NAME.lua, or else its metric of that name.
local function of_pack(word)
  local pack, name = word:match("^([%w_-]+)/([%w_-]+)$")
  if not pack then return nil end
  local script = scripts.module(pack .. "." .. name) or scripts.metric(word)
  script.name = word
  return script
end

local function find(word)
  for _, script in ipairs(extend.bundled or {}) do
    if script.word == word then return script end
  end
  local script, problem = read_script(word)
  script = script or of_pack(word)
  if not script then fail.usage("--with takes a Lua file or PACK/NAME: %s", problem) end
  local compiled, fault = load(script.source, script.chunk, "t")
  if not compiled then fail.with(fail.SCRIPT, "%s", hints.syntax(fault, script.source)) end
  script.word = word
  return script
end

local found = {} -- by the word that named it, so that every trace of a run gets the same text

--- The scripts that the options name, in order; each also has the `word` that named it. Without
--- --with they are `extend.bundled`, which a bundle sets. Raises if one is missing or no Lua.
function extend.scripts(options)
  if not options.with then return extend.bundled or {} end
  local list = {}
  for i, word in ipairs(options.with) do
    found[word] = found[word] or find(word)
    list[i] = found[word]
  end
  return list
end

-- What the rows bring with them: the script's warnings, and what it read.
local function history_of(script, outcome)
  local history = { warnings = {}, read = names.of(outcome.reads.counted), asked = {} }
  for i, text in ipairs(outcome.warnings) do
    history.warnings[i] = ("%s: %s"):format(script.word, (text:gsub("%z", "")))
  end
  local unrecorded = {}
  for _, name in ipairs(outcome.reads:unrecorded()) do
    unrecorded[name] = true
  end
  for _, name in ipairs(history.read) do
    if not unrecorded[name] then table.insert(history.asked, name) end
  end
  return history
end

local function add(script, trace, settings)
  local outcome = runner.run(script, trace, {}, settings)
  -- Events that were not recorded have no fields, which is the likely cause of such an error.
  local unrecorded = outcome.status == fail.SCRIPT and not outcome.stopped
    and outcome.reads:unrecorded()
  if unrecorded and unrecorded[1] then
    local message = "--with %s reads %s, which this trace did not record (%s)"
    local list = names.join(unrecorded, "and")
    return nil, message:format(script.word, list, outcome.error), fail.INCONCLUSIVE
  end
  if outcome.error then
    return nil, ("--with %s: %s"):format(script.word, outcome.error), outcome.status
  end
  if type(outcome.result) ~= "table" then
    local message = "--with %s: the script must return { slice = rows, counter = rows }"
    return nil, message:format(script.word), fail.SCRIPT
  end
  local added, extended = pcall(core.extend, trace, outcome.result, history_of(script, outcome))
  script.loaded = outcome.loaded -- a saved line records these libraries too
  if added then return extended end
  local problem = tostring(extended):gsub("^[^\n]-extend%.lua:%d+: ", "")
  return nil, ("--with %s: %s"):format(script.word, problem), fail.SCRIPT
end

--- The trace with the rows of each script, in turn. Else nil, the reason and an exit status.
--- `settings` are those of tracelua.run.runner.
function extend.apply(list, trace, settings)
  for _, script in ipairs(list) do
    local extended, problem, status = add(script, trace, settings)
    if not extended then return nil, problem, status end
    trace = extended
  end
  return trace
end

return extend
