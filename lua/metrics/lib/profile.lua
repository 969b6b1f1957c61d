-- What the metrics of samples share: their filters, and the warning about missing symbols.

local rows = require "metrics.lib.rows"

local profile = {}

--- A metric's own parameters, with the filters added.
function profile.params(params)
  params.process, params.thread = rows.PROCESS, rows.THREAD
  params.event = { help = "only events whose name matches this glob" }
  params.dso = { help = "only samples in a file whose path, or name alone, matches this glob" }
  params.symbol = { help = "only samples in a function that matches this glob" }
  params.under = { help = "only samples whose stack has a function that matches this glob" }
  for _, id in ipairs { "cpu", "pid", "tid" } do
    params[id] = { type = "integer", min = 0, help = "only samples of this " .. id }
  end
  return params
end

local function in_dso(samples, glob)
  local paths = samples:distinct("dso")
  paths = paths:where("dso", "glob", glob):concat(paths:where("dso", "glob", "*/" .. glob))
  return samples:join(paths, { by = "dso", how = "semi" })
end

--- The samples that pass the filters. It is inconclusive if none does, so that a misspelt name
--- does not read as zero.
function profile.chosen(trace, params)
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
  if params.dso then samples = in_dso(samples, params.dso) end
  if params.under then
    local frames = trace.stack_frame:where("symbol", "glob", params.under)
    if not trace:has("stack_frame") then tracelua.missing("stack_frame") end
    samples = samples:join(frames, { by = "stack_id", how = "semi" })
  end
  samples = rows.chosen(samples, trace, params)
  if #samples == 0 then
    tracelua.inconclusive("no sample passes the filters; a glob must cover the whole name")
  end
  return samples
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
local function large_files(trace, samples, all)
  local files = rows.share(samples:group_by("dso"):agg("n = count()"), "n", all)
  return files:where("share", ">=", WORTH_A_WARNING):sort("-share")
    :join(trace.dso:where("status", "~=", "found"):head(1, { by = "dso" }), { by = "dso" })
end

--- Warns of the files in which many samples have no symbol, or a doubtful one, and says what to do.
function profile.warn_of_symbols(trace, samples)
  if #trace.dso:where("status", "~=", "found") == 0 then return end
  local bare = large_files(trace, samples:where { symbol = tracelua.null }, #samples)
  for file in bare:head(MOST_WARNINGS):rows() do
    tracelua.warn("%s of the samples have no symbol in %s: %s",
      tracelua.format(file.share, "ratio"), file.dso, REMEDIES[file.status])
  end
  local doubtful = large_files(trace, samples:where("symbol", "~=", tracelua.null), #samples)
    :where { status = "unchecked" }[1]
  if doubtful then
    tracelua.warn("the recording has no build id for %s, so its symbols are right only if the file "
      .. "here is the one that ran; record with --buildid-mmap", doubtful.dso)
  end
end

return profile
