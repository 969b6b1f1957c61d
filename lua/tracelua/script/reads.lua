-- What a script has read of a trace, and the quality of its result that follows from that.
--
-- The core notes every table and kind of event that is read, or asked about with `has`. Whoever
-- runs a script calls `skip` before it and `gather` after it, so that the host's own reads, and
-- those of a metric that the script runs, are told apart from the script's.

local core = require "tracelua.core"
local recipes = require "tracelua.record.recipes"

local reads = {}

local Reads = {}
Reads.__index = Reads

-- These describe the other tables or the recording itself, so an empty one is no false zero.
local DESCRIPTIVE = {
  process = true, thread = true, cpu = true, cpu_available_frequencies = true, track = true,
  loss = true, stats = true, machines = true,
}

--- `trace` may be nil, for a script that runs without one.
function reads.new(trace)
  local self = { trace = trace, names = {}, read = {}, asked = {}, counted = {}, others = {} }
  return setmetatable(self, Reads)
end

--- The reads of each other machine that has been asked of the trace so far, by its id.
function Reads:of_other_machines()
  for id, other in pairs(core.other_machines(self.trace)) do
    self.others[id] = self.others[id] or reads.new(other)
  end
  return self.others
end

--- Lets the losses of a table or event count, although the script did not read it itself.
function Reads:count(name) self.counted[name] = true end

function Reads:add(name)
  self:count(name)
  if self.read[name] then return end
  self.read[name] = true
  self.names[#self.names + 1] = name
end

--- Forgets what the core has noted so far.
function Reads:skip()
  if not self.trace then return end
  core.take_reads(self.trace)
  for _, other in pairs(self:of_other_machines()) do
    other:skip()
  end
end

--- Starts an entry of the REPL. Its variables may hold earlier reads, so their losses still count.
function Reads:begin_entry()
  self:skip()
  self.names, self.read = {}, {}
end

--- Takes what the core has noted so far for this script's.
function Reads:gather()
  if not self.trace then return end
  local read, asked = core.take_reads(self.trace)
  for _, name in ipairs(read) do
    self:add(name)
  end
  for _, name in ipairs(asked) do
    self.asked[name] = true
  end
  for _, other in pairs(self:of_other_machines()) do
    other:gather()
  end
end

--- Notes that the script allows for the absence of all that its declaration lists.
function Reads:declare(declared)
  self:gather()
  for _, names in ipairs { declared.uses, table.unpack(declared.needs) } do
    for _, name in ipairs(names) do
      local subject = recipes.declared(name, declared) or {}
      self.trace:has(name)
      if subject.within then self.trace:has(subject.within) end
      for _, event in ipairs(subject.events or {}) do
        self.asked[event:match("/(.*)")] = true
      end
    end
  end
  self:gather()
end

local function is_table(name)
  for _, known in ipairs(core.table_names()) do
    if known == name then return true end
  end
  return false
end

-- A table that `has` denies may still hold a part of what it is for, and then it is no zero.
local function is_unrecorded(trace, name)
  if DESCRIPTIVE[name] or trace:has(name) then return false end
  return not is_table(name) or #trace.whole[name] == 0
end

--- The names that were read although they were not recorded, and without a thought of that.
function Reads:unrecorded()
  local names = {}
  for _, name in ipairs(self.names) do
    if not self.asked[name] and is_unrecorded(self.trace, name) then names[#names + 1] = name end
  end
  self:skip()
  return names
end

--- Takes in the reads of a metric that this script ran, unless that was on another recording.
function Reads:include(inner)
  if not self.trace then return end
  for id, other in pairs(self:of_other_machines()) do
    other:include(inner.others[id] or inner)
  end
  if core.origin(self.trace) ~= core.origin(inner.trace) then return end
  for name in pairs(inner.counted) do
    self:count(name)
  end
  for _, name in ipairs(inner:unrecorded()) do
    self:add(name)
  end
end

--- The warning for one of the names that `unrecorded` gives.
function reads.warning(name)
  local read = is_table(name) and "trace." .. name or ('trace:events("%s")'):format(name)
  return ('%s is empty because it was not recorded, not because nothing happened; '
    .. 'ask trace:has("%s") first'):format(read, name)
end

local SEVERITY = { complete = 1, lossy = 2, damaged = 3, missing = 4 }

local function add_machine(quality, id, other)
  if SEVERITY[other.status] > SEVERITY[quality.status] then quality.status = other.status end
  if other.status ~= "complete" then
    quality.coverage = other.coverage and math.min(other.coverage, quality.coverage or 1)
  end
  for _, warning in ipairs(other.warnings) do
    table.insert(quality.warnings, ("machine %d: %s"):format(id, warning))
  end
end

--- { status, coverage, warnings }, by the losses that affect what was read.
function Reads:quality()
  local names = {}
  for name in pairs(self.counted) do
    names[#names + 1] = name
  end
  local quality = core.quality(self.trace, names)
  for _, name in ipairs(self:unrecorded()) do
    quality.status = "missing"
    table.insert(quality.warnings, reads.warning(name))
  end
  local ids = {}
  for id, other in pairs(self.others) do
    if next(other.counted) then ids[#ids + 1] = id end
  end
  table.sort(ids)
  for _, id in ipairs(ids) do
    add_machine(quality, id, self.others[id]:quality())
  end
  return quality
end

return reads
