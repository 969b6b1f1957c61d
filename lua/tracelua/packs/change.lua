-- pack add, update, remove and sync. A pack that is refused does not hold up the others.
--
-- Each takes an open store and the command's words. It returns the lines that tell what it did, and
-- the refusals, as { status, message }.

local fail = require "tracelua.base.fail"
local lock = require "tracelua.packs.lock"
local names = require "tracelua.base.names"
local source = require "tracelua.packs.source"
local versions = require "tracelua.packs.versions"

local change = {}

local function refuse(refusals, what, status, problem)
  local message = ("cannot %s: %s"):format(what, problem)
  refusals[#refusals + 1] = { status = status, message = message }
end

local function try_each(verb, words, step)
  local refusals = {}
  for _, word in ipairs(words) do
    local done, caught = pcall(step, word)
    local shown = word:gsub("(://[^/@:]*:)[^/@]*@", "%1...@")
    if not done then refuse(refusals, verb .. " " .. shown, fail.explain(caught)) end
  end
  return refusals
end

local function check_known(pins, name)
  if pins.packs[name] ~= nil then return end
  if not next(pins.packs) then fail.usage("%s has no packs", pins.path) end
  fail.usage("%s has %s", pins.path, names.unknown("pack", name, names.of(pins.packs)))
end

local function entry_of(pins, name)
  check_known(pins, name)
  local entry, problem = lock.entry(pins, name)
  return entry or fail.with(fail.SCRIPT, "%s", problem)
end

local function say(entry)
  return entry.version .. (entry.commit and " (" .. entry.commit:sub(1, 12) .. ")" or "")
end

-- A plan maps a name to { entry, texts }, or to {} for a pack that is to go. This finds a step of
-- it that would leave a pack without what it requires, and says why.
local function find_conflict(pins, plan)
  local after = {}
  for name in pairs(pins.packs) do
    after[name] = lock.entry(pins, name)
  end
  for name, step in pairs(plan) do
    after[name] = step.entry
  end
  for _, name in ipairs(names.of(after)) do
    local requires = after[name].requires or {}
    for _, other in ipairs(names.of(requires)) do
      local problem = versions.unmet(other, requires[other], after[other])
      if problem and plan[other] then
        return other, after[other] and name .. problem:sub(#"it" + 1) or name .. " requires it"
      end
      if problem and plan[name] then
        return name, ("%s; %s that too"):format(problem, after[other] and "update" or "add")
      end
    end
  end
end

local function tell(name, old, new)
  if not new then return "removed " .. name end
  if not old then
    local metrics = table.concat(new.metrics, ", "):gsub("[%w_-]+", name .. "/%0")
    return ("added %s %s%s"):format(name, say(new), metrics ~= "" and ": " .. metrics or "")
  end
  if old.sha256 ~= new.sha256 or old.commit ~= new.commit then
    return ("updated %s from %s to %s"):format(name, say(old), say(new))
  end
  return ("%s %s is up to date with %s"):format(name, say(new), source.say(new))
end

local function carry_out(verb, copies, plan, refusals)
  local pins, lines = copies.lock, {}
  for name, problem in function() return find_conflict(pins, plan) end do
    plan[name] = nil
    refuse(refusals, verb .. " " .. name, fail.SCRIPT, problem)
  end
  for i, name in ipairs(names.of(plan)) do
    local step = plan[name]
    if step.entry then copies:put(name, step.entry, step.texts) end
    lines[i] = tell(name, lock.entry(pins, name), step.entry)
    pins.packs[name] = step.entry
  end
  if lines[1] then lock.write(pins) end
  copies:sweep()
  return lines, refusals
end

function change.add(copies, words)
  local pins, plan = copies.lock, {}
  local refusals = try_each("add", words, function(word)
    local from = source.parse(word, pins)
    local name, entry, texts = source.fetch(from, from.rev, pins, copies:scratch())
    local old = plan[name] and plan[name].entry or lock.entry(pins, name)
    if old and (old.git ~= from.git or old.folder ~= from.folder) then
      fail.usage("there is a pack '%s' already, from %s; remove that first", name, source.say(old))
    end
    plan[name] = { entry = entry, texts = texts }
  end)
  return carry_out("add", copies, plan, refusals)
end

local function named_or_all(pins, words) return words[1] and words or names.of(pins.packs) end

function change.update(copies, words)
  local pins, plan = copies.lock, {}
  local refusals = try_each("update", named_or_all(pins, words), function(name)
    local old = entry_of(pins, name)
    local found, entry, texts = source.fetch(old, old.rev, pins, copies:scratch())
    if found ~= name then
      fail.with(fail.SCRIPT, "%s now holds the pack '%s'", source.say(old), found)
    end
    plan[name] = { entry = entry, texts = texts }
  end)
  return carry_out("update", copies, plan, refusals)
end

function change.remove(copies, words)
  local plan = {}
  local refusals = try_each("remove", words, function(name)
    check_known(copies.lock, name)
    plan[name] = {}
  end)
  return carry_out("remove", copies, plan, refusals)
end

function change.sync(copies, words)
  local pins, lines = copies.lock, {}
  local refusals = try_each("sync", named_or_all(pins, words), function(name)
    local pinned = entry_of(pins, name)
    if copies:has(name, pinned) then
      return table.insert(lines, ("%s %s is in place"):format(name, say(pinned)))
    end
    local _, entry, texts = source.fetch(pinned, pinned.commit, pins, copies:scratch())
    if entry.sha256 ~= pinned.sha256 then
      fail.with(fail.SCRIPT, "%s no longer matches the SHA-256 in %s; pack update accepts what it "
        .. "holds now", source.say(pinned), lock.FILE)
    end
    copies:put(name, pinned, texts)
    lines[#lines + 1] = ("installed %s %s"):format(name, say(pinned))
  end)
  copies:sweep()
  return lines, refusals
end

return change
