-- Detecting a run that was given before, so that copies cannot narrow an interval.
--
-- Two runs are one if they have the same file, slice and result. A file is known by its inode where
-- it exists, and else by its path. Runs that were made with different values of `top` have tables
-- of different lengths, so for them it is enough that the numbers outside the tables agree.

local lfs = require "lfs"
local system = require "tracelua.system"

local duplicates = {}

local function without_dots(path)
  local parts = {}
  for part in path:gmatch("[^/]+") do
    if part == ".." and parts[1] and parts[#parts] ~= ".." then
      parts[#parts] = nil
    elseif part ~= "." then
      parts[#parts + 1] = part
    end
  end
  return path:match("^/?") .. table.concat(parts, "/")
end

local function file_identity(path)
  local inode = lfs.attributes(path, "ino")
  if inode then return "inode " .. lfs.attributes(path, "dev") .. ":" .. inode end
  return "path " .. without_dots(path)
end

--- The paths, without those that lead to the same file as an earlier one; and how many those are.
function duplicates.distinct_files(paths)
  local distinct, seen = {}, {}
  for _, path in ipairs(paths) do
    local identity = file_identity(path)
    if not seen[identity] then distinct[#distinct + 1] = path end
    seen[identity] = true
  end
  return distinct, #paths - #distinct
end

local function totals_of(result)
  if type(result) ~= "table" then return tostring(result) end
  local totals = {}
  for key, value in pairs(result) do
    if math.type(value) and value - value == 0 then
      totals[#totals + 1] = ("%s=%q"):format(key, math.tointeger(value) or value)
    end
  end
  table.sort(totals)
  return table.concat(totals, ",")
end

local function place_of(run)
  local file = file_identity(run.trace or "")
  local slice = run.slice
  if type(slice) ~= "table" then return file end
  return file .. "\0" .. ("%s %s %s "):format(slice.ts, slice.dur, slice.nth)
    .. tostring(slice.name)
end

local Seen = {}
Seen.__index = Seen

--- An empty set of runs. It keeps only hashes, so that a million runs take little memory.
function duplicates.new() return setmetatable({ results = {}, top_by_totals = {} }, Seen) end

--- Adds a run, and says whether it is new. The run has `digest`, of its result as JSON text.
--- `top` is the value that it was made with, and false if that is unknown or there is none.
function Seen:add(run, top)
  local place = place_of(run)
  local key = system.hash(place .. "\0" .. (run.error or run.digest))
  if self.results[key] then return false end
  self.results[key] = true
  if run.error then return true end

  local totals = system.hash(place .. "\0" .. totals_of(run.result))
  local earlier_top = self.top_by_totals[totals]
  if earlier_top ~= nil and earlier_top ~= top then return false end
  self.top_by_totals[totals] = top
  return true
end

return duplicates
