-- What the metrics of samples share: their filters, and the warning about missing symbols.

local filters = require "tracelua.std.filters"
local ranking = require "tracelua.std.ranking"

local profiles = {}

--- Adds the declarations of the filters that `samples` applies to a metric's `params`, and returns
--- them.
function profiles.params(params)
  params.process, params.thread = filters.PROCESS, filters.THREAD
  params.event = { help = "only events whose name matches this glob" }
  params.dso = { help = "only samples in a file whose path, or name alone, matches this glob" }
  params.symbol = { help = "only samples in a function that matches this glob" }
  params.under = { help = "only samples whose stack has a function that matches this glob" }
  for _, id in ipairs { "cpu", "pid", "tid" } do
    params[id] = { type = "integer", min = 0, help = "only samples of this " .. id }
  end
  return params
end

--- The rows of `trace.sample` that pass those filters. The run is inconclusive if none does.
function profiles.samples(trace, params)
  local samples = trace.sample
  if #samples == 0 then tracelua.inconclusive("there are no samples") end
  if params.cpu and not samples:col("cpu"):max() then
    tracelua.inconclusive("the samples do not say their CPU; record with --sample-cpu")
  end
  for _, id in ipairs { "cpu", "pid", "tid" } do
    if params[id] then samples = samples:where(id, "==", params[id]) end
  end
  for _, name in ipairs { "event", "symbol" } do
    if params[name] then samples = samples:where(name, "glob", params[name]) end
  end
  if params.dso then samples = samples:where("dso", "glob", { params.dso, "*/" .. params.dso }) end
  if params.under then
    local frames = trace.stack_frame:where("symbol", "glob", params.under)
    if not trace:has("stack_frame") then tracelua.missing("stack_frame") end
    samples = samples:join(frames, { by = "stack_id", how = "semi" })
  end
  samples = filters.apply(trace, samples, params)
  if #samples == 0 then
    tracelua.inconclusive("no sample passes the filters; a glob must cover the whole name")
  end
  return samples
end

local KEYS = { symbol = { "location", "dso" }, dso = { "dso" } }

local function with(name, list) return { name, table.unpack(list) } end

-- The leaves that their own stack does not hold: it is missing, or lacks its user half, or the
-- hardware gave a more exact address. A nil dso matches nothing, so those are matched without it.
local function outside_their_stacks(leaves, frames, keys)
  local by = with("stack_id", keys)
  leaves = leaves:join(frames:where { depth = 0 }, { by = by, how = "anti" })
  frames = frames:join(leaves, { by = "stack_id", how = "semi" })
  local unmapped = { dso = tracelua.null }
  return leaves:where("dso ~= nil"):join(frames, { by = by, how = "anti" })
    :concat(leaves:where(unmapped)
      :join(frames:where(unmapped), { by = { table.unpack(by, 1, #by - 1) }, how = "anti" }))
end

--- The `total_period` of each function (`by` is `"symbol"`) or file (`"dso"`) in each event, with
--- all that it called. A sample counts once, however often the function recurs in its stack.
function profiles.totals(trace, samples, by)
  local keys = KEYS[by] or error('by must be "symbol" or "dso"', 0)
  local leaves = samples:group_by(with("event", with("stack_id", keys))):agg("period = sum(period)")
  local stacks = leaves:group_by("event", "stack_id"):agg("period = sum(period)")
  return trace.stack_frame:distinct(with("stack_id", keys)):join(stacks, { by = "stack_id" })
    :concat(outside_their_stacks(leaves, trace.stack_frame, keys))
    :group_by(with("event", keys)):agg("total_period = sum(period)")
end

local REMEDIES = {
  ["not found"] = "it is not on this machine; put a copy under --symfs",
  ["another build"] = "the file here is another build; put the recorded one under --symfs",
  ["no kallsyms"] = "give --kallsyms a copy of the recorded boot's /proc/kallsyms",
  ["not a file"] = "that is not a file",
  stripped = "it is stripped; install its debug symbols, or put a full copy under --symfs",
  unchecked = "the file here is stripped, or is another build",
}

local WORTH_A_WARNING, MOST_WARNINGS = 0.05, 3

-- The files with enough of the samples to matter, with their status and share.
local function large_files(trace, files, column, all)
  return ranking.share(files, column, all):where("share", ">=", WORTH_A_WARNING):sort("-share")
    :join(trace.dso:where("status", "~=", "found"):head(1, { by = "dso" }), { by = "dso" })
end

--- Warns of each file that holds many of the samples and has no symbols, and says what to do.
function profiles.warn_of_symbols(trace, samples)
  if #trace.dso:where("status", "~=", "found") == 0 then return end
  local files = samples:group_by("dso")
    :agg("named = count(symbol)", "bare = count() - count(symbol)")
  local bare = large_files(trace, files, "bare", #samples)
  for file in bare:head(MOST_WARNINGS):rows() do
    tracelua.warn("%s of the samples have no symbol in %s: %s",
      tracelua.format(file.share, "ratio"), file.dso, REMEDIES[file.status])
  end
  local doubtful = large_files(trace, files, "named", #samples)
    :where { status = "unchecked" }[1]
  if doubtful then
    tracelua.warn("the recording has no build id for %s, so its symbols are right only if the file "
      .. "here is the one that ran; record with --buildid-mmap", doubtful.dso)
  end
end

return profiles
