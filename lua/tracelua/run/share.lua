-- Running other teams' metrics beside ours, as `summary` and `report` do. One that loops, or fills
-- its memory, must cost only its own answer. So each runs in a process of its own, which can be
-- ended even inside Lua's C library, and has a share of the time limit.

local core = require "tracelua.core"
local scripts = require "tracelua.run.scripts"
local units = require "tracelua.base.units"

local share = {}

local HEADER_TIME = core.duration("5s") -- so that one broken metric cannot hold up a list

--- Whether a name among scripts.names() is that of a pack's metric.
function share.is_packed(name) return name:find("/", 1, true) ~= nil end

--- The time for one metric of a pack, in ns; nil without a limit. Together they get half of it.
function share.time(settings)
  if (settings.timeout or 0) == 0 then return nil end
  local count = 0
  for _, name in ipairs(scripts.names()) do
    if share.is_packed(name) then count = count + 1 end
  end
  return settings.timeout // (2 * math.max(count, 1))
end

--- The time in which a pack's metric must declare itself.
function share.header_time(settings)
  return math.min(share.time(settings) or HEADER_TIME, HEADER_TIME)
end

--- What `work(settings)` returns, as for batch.map, if it takes no more than `time` ns. Else nil
--- and { status, message }. The settings that it gets have no time limit, and do not print.
function share.call(time, settings, work)
  local batch = require "tracelua.base.batch"
  local own = setmetatable({ timeout = 0, print = false }, { __index = settings })
  local value, failure = batch.one(function() return work(own) end, time and time / 1e9)
  if failure and failure.late then
    failure.message = ("it used up its share of the time limit, %s; --timeout raises it")
      :format(units.format(time, "ns"))
  end
  return value, failure
end

return share
