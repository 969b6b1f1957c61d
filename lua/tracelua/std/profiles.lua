-- What the metrics of samples share: filters, sums over stacks, and warnings about what is missing.

local filters = require "tracelua.std.filters"
local ranking = require "tracelua.std.ranking"

local profiles = {}

local NONE_PASSES = "no sample passes the filters; a glob must cover the whole name"

--- Adds the declarations of the filters that `samples` applies to a metric's `params`, and returns
--- them.
function profiles.params(params)
  params.process, params.thread = filters.PROCESS, filters.THREAD
  params.event = { help = "only events whose name matches this glob" }
  params.dso = { help = "only samples in a file whose path, or name alone, matches this glob" }
  params.symbol = { help = "only samples in a function that matches this glob" }
  params.under = { help = "only samples whose stack has a function that matches this glob" }
  params.inline = { default = false, help = "count inlined calls as functions of their own" }
  for _, id in ipairs { "cpu", "pid", "tid" } do
    params[id] = { type = "integer", min = 0, help = "only samples of this " .. id }
  end
  return params
end

--- The frames of every stack: `trace.stack_frame` if `inline` is true, else `trace.call_frame`.
function profiles.frames(trace, inline)
  -- A trace that a spec built from rows has only the first.
  if inline or trace:has("stack_frame") and not trace:has("call_frame") then
    return trace.stack_frame
  end
  return trace.call_frame
end

--- The samples or frames whose place in code passes the filters `symbol` and `dso`.
function profiles.matching(rows, params)
  if params.symbol then rows = rows:where("symbol", "glob", params.symbol) end
  if params.dso then rows = rows:where("dso", "glob", { params.dso, "*/" .. params.dso }) end
  return rows
end

local function in_inlined_functions(trace, samples)
  local innermost = trace.source_line:where { depth = 0 }
    :select("code_id", "symbol", "location", "function_id")
  samples = samples:join(innermost, { by = "code_id", how = "left", prefix = "inner_" })
  for _, name in ipairs { "symbol", "location", "function_id" } do
    samples = samples:derive(name, samples:col("inner_" .. name))
  end
  return samples
end

local function of_threads(trace, samples, glob)
  local passed = samples:where("thread_name", "glob", glob)
  if #passed > 0 then return passed end
  return filters.apply(trace, passed, { thread = glob }) -- it says if no thread has that name
end

--- The rows of `trace.sample` that pass those filters, each with the `thread_name` of its time. The
--- run is inconclusive if none does. `{ anywhere = true }` leaves out `symbol` and `dso`.
function profiles.samples(trace, params, options)
  local samples = trace.sample
  if #samples == 0 then tracelua.inconclusive("there are no samples") end
  if params.cpu and not samples:col("cpu"):max() then
    tracelua.inconclusive("the samples do not say their CPU; record with --sample-cpu")
  end
  for _, id in ipairs { "cpu", "pid", "tid" } do
    if params[id] then samples = samples:where(id, "==", params[id]) end
  end
  if params.event then samples = samples:where("event", "glob", params.event) end
  if params.under then
    if not trace:has("stack_frame") then tracelua.missing("stack_frame") end
    local frames = profiles.frames(trace, params.inline):where("symbol", "glob", params.under)
    samples = samples:join(frames, { by = "stack_id", how = "semi" })
  end
  samples = filters.apply(trace, samples, { process = params.process })
    :derive("thread_name", "coalesce(comm, thread_name)")
  if params.thread then samples = of_threads(trace, samples, params.thread) end
  if params.inline then samples = in_inlined_functions(trace, samples) end
  if not (options and options.anywhere) then samples = profiles.matching(samples, params) end
  if #samples == 0 then tracelua.inconclusive(NONE_PASSES) end
  return samples
end

--- The columns that tell one function from another. Overloads differ only in `function_id`.
profiles.FUNCTION = { "function_id", "location", "dso" }

local function with(first, list) return { first, table.unpack(list) } end

-- The leaves that their own stack does not hold: it lacks its user half, or the hardware gave a
-- more exact address. A join cannot match nil keys, so it only finds the suspects.
local function outside_their_stacks(leaves, frames, keys)
  local place = with("stack_id", keys)
  local suspects = leaves:join(frames:where { depth = 0 }, { by = place, how = "anti" })
  local held = frames:select(with("depth", place))
    :join(suspects:distinct("event", "stack_id"), { by = "stack_id" })
  return suspects:concat(held):group_by(with("event", place))
    :agg("period = sum(period)", "held = count(depth)"):where { held = 0 }
end

local function sum_by(rows, keys)
  return rows:group_by(with("event", keys)):agg("period = sum(period)")
end

-- Stacks are summed some at a time, so that memory does not grow with their number.
local FRAMES_AT_ONCE = 200000

--- The `total_period` in each `event` of each value of `keys`, a list of columns that `samples` and
--- `frames` both have, with all that it called. A sample counts once, however often that recurs.
function profiles.totals(samples, frames, keys)
  local place = { table.unpack(keys) }
  table.insert(place, "stack_id") -- grouping is faster if the key with the most values comes last
  local leaves = sum_by(samples, place)
  local sums = leaves:where("stack_id == nil")
  local stack_count = (frames:col("stack_id"):max() or -1) + 1
  local step = math.max(stack_count * FRAMES_AT_ONCE // math.max(#frames, 1), 1)
  for first = 0, stack_count - 1, step do
    local within = "stack_id >= $1 and stack_id < $2"
    local own_leaves = leaves:where(within, first, first + step)
    if #own_leaves > 0 then
      local own_frames = frames:where(within, first, first + step)
      local held = own_frames:distinct(place)
        :join(sum_by(own_leaves, { "stack_id" }), { by = "stack_id" })
      local outside = outside_their_stacks(own_leaves, own_frames, keys)
      sums = sum_by(sums:concat(sum_by(held, keys)):concat(outside), keys)
    end
  end
  return sums:group_by(with("event", keys)):agg("total_period = sum(period)")
end

--- The functions next to `chosen`, some of the `frames`, with the `samples` and `period` of the
--- stacks in which they are: its callers if `step` is 1, and its callees if it is -1.
function profiles.neighbours(samples, frames, chosen, step)
  local place = { "stack_id", "depth" }
  local stacks = samples:group_by("event", "stack_id")
    :agg("samples = count()", "period = sum(period)")
  local beside = chosen:select("stack_id", ("depth = depth + %d"):format(step))
  return frames:join(beside, { by = place, how = "semi" })
    :join(chosen, { by = place, how = "anti" })
    :distinct(with("stack_id", profiles.FUNCTION)):join(stacks, { by = "stack_id" })
    :group_by(with("event", profiles.FUNCTION))
    :agg("samples = sum(samples)", "period = sum(period)")
end

local REMEDIES = {
  ["not found"] = "it is not on this machine; put a copy under --symfs",
  ["another build"] = "the file here is another build; put the recorded one under --symfs",
  ["modified since"] = "the file here was modified after the recording; put the one that ran "
    .. "under --symfs, or vouch for this one with --symfs /",
  ["no map"] = "it is compiled code; have its runtime write /tmp/perf-PID.map, as "
    .. "`node --perf-basic-prof` does, or put that file under --symfs",
  ["another user's map"] = "its /tmp/perf-PID.map is another user's; if you trust it, put a copy "
    .. "under --symfs",
  ["no kallsyms"] = "give --kallsyms a copy of the recorded boot's /proc/kallsyms, or put "
    .. "its vmlinux under --symfs",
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

--- Warns if many of the samples' stacks lack their outer frames.
function profiles.warn_of_unfinished(samples)
  local share = #samples:where { unfinished = true } / math.max(#samples, 1)
  if share < WORTH_A_WARNING then return end
  tracelua.warn("%s of the stacks are unfinished, so outer functions get too small a share: they "
    .. "are deeper than what was recorded (try --call-graph dwarf,65528), or pass through a file "
    .. "that is missing (see trace.dso)", tracelua.format(share, "ratio"))
end

return profiles
