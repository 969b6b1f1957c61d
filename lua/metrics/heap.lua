-- Which call stacks allocated native memory, and how much of it they have not freed.

local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

local JAVA = "com.android.art" -- it reports no frees
local LARGE = 0.1 -- of what is unreleased

-- The allocator and its wrappers end nearly every stack, and tell nothing of who asked.
local ALLOCATORS = {
  "malloc", "calloc", "realloc", "reallocarray", "memalign", "posix_memalign", "aligned_alloc",
  "strdup", "strndup", "operator new*", "heapprofd_*", "AHeapProfile_*", "std::*", "* std::*",
}
local ALLOCATOR_FILES = { "*/libc.so", "*/libc++.so", "*/libc++_shared.so", "*/heapprofd_client*" }

local function chosen_rows(trace, params)
  local rows = filters.apply(trace, trace.heap_allocation, params)
  if params.heap then return rows:where("heap_name", "glob", params.heap) end
  local native = rows:where("heap_name", "~=", JAVA)
  if #native == 0 then return rows end
  if #native < #rows then
    tracelua.warn("Java's allocations are left out; see them with -p heap=%s", JAVA)
  end
  return native
end

-- Each stack's text in both directions, and its innermost frame that is not the allocator's.
local function described(trace, stacks)
  local frames = trace.stack_frame:join(stacks, { by = "stack_id", how = "semi" })
  local plumbing = frames:where("location", "glob", ALLOCATORS)
    :concat(frames:where("dso", "glob", ALLOCATOR_FILES))
  local callers = frames:join(plumbing, { by = { "stack_id", "depth" }, how = "anti" })
    :concat(frames):head(1, { by = "stack_id" }):select("stack_id", "location", "dso", "symbol")
  local text = "path(gsub(location, ';', ':'))"
  local downward = frames:sort("-depth"):group_by("stack_id"):agg("folded = " .. text)
  local upward = frames:group_by("stack_id"):agg("stack = gsub(" .. text .. ", ';', ' <- ')")
  return stacks:join(callers, { by = "stack_id", how = "left" })
    :join(downward:join(upward, { by = "stack_id" }), { by = "stack_id", how = "left" })
    :derive("folded", "coalesce(folded, '[unknown]')")
    :derive("stack", "coalesce(stack, '[unknown]')")
    :derive("location", "coalesce(location, '[unknown]')")
end

local function sums(rows, ...)
  return rows:group_by(...):agg("unreleased = sum(unreleased)", "allocated = sum(allocated)")
end

-- The function that holds most, and whether it keeps growing.
local function notable(trace, rows, stacks, total)
  local found = findings.new(trace)
  local most = sums(stacks, "upid", "location"):top(1, "-unreleased")[1]
  if not most or most.unreleased <= 0 or most.unreleased < LARGE * total then return found end
  local own = stacks:where { location = most.location }
  local changes = rows:join(own, { by = { "upid", "stack_id" }, how = "semi" })
    :where("upid", "==", most.upid or tracelua.null):group_by("ts"):agg("size = sum(size)")
  local text = "{location} allocated {unreleased:bytes} in {process_name} that was not freed"
  if #changes >= 3 and changes:col("size"):min() > 0 then
    text = ("%s, and held more at each of %d dumps"):format(text, #changes)
  end
  found:add(text .. ".", most, { ts = changes:col("ts"):max(), weight = most.unreleased / total })
  return found
end

local function warn_of_symbols(stacks, value)
  local bare = stacks:where("symbol == nil and dso ~= nil"):group_by("dso")
    :agg(("size = sum(%s)"):format(value)):top(1, "-size")[1]
  if bare and bare.size > LARGE * stacks:col(value):sum() then
    tracelua.warn("%s has no symbols in the trace; append those that `traceconv symbolize` gives",
      bare.dso)
  end
end

return metric {
  name = "heap", version = "1.0.0", api = 1,
  summary = "Native memory that was allocated and not freed, by call stack",
  needs = { "heap_allocation" },
  params = {
    top = ranking.TOP, process = filters.PROCESS,
    heap = { help = "only heaps whose name matches this glob, such as com.android.art" },
    by = { default = "unreleased", choices = { "unreleased", "allocated" }, help = "what to rank" },
  },
  outputs = {
    { "findings", help = "what stands out" },
    { "unreleased", unit = "bytes", better = "lower", help = "not freed by the last dump" },
    { "allocated", unit = "bytes", better = "lower", help = "in all, freed or not" },
    {
      "by_process", key = { "process_name", "heap_name" },
      columns = { { "unreleased", "allocated", better = "lower" } },
    },
    {
      "by_function", key = { "location" }, help = "by the caller of the allocator",
      columns = { { "unreleased", "allocated", better = "lower" } },
    },
    { "by_stack", help = "from the allocator up" },
    { "dumps", help = "what was unreleased at each that changed anything" },
    { "flame", help = "a flame graph of what is ranked" },
  },
  run = function(trace, params)
    local rows = chosen_rows(trace, params)
    if #rows == 0 and (params.process or params.heap or #trace.whole.heap_allocation > 0) then
      tracelua.inconclusive("the profile has no dump of that process, heap or time")
    end
    local unreleased = tracelua.expr("iif(heap_name == $1, nil, size)", JAVA)
    rows = rows:derive("allocated", "greatest(size, 0)"):derive("unreleased", unreleased)
    local only_java = #rows > 0 and not rows:col("unreleased"):max()
    local value = only_java and "allocated" or params.by
    local stacks = described(trace, sums(rows, "upid", "stack_id"))
    warn_of_symbols(stacks, value)

    local function ranked(from, keys)
      if not only_java then table.insert(keys, "unreleased") end
      table.insert(keys, "allocated")
      return from:top(params.top, "-" .. value):select(keys)
    end
    local whole = sums(stacks, "stack", "folded")
    local result = {
      allocated = rows:col("allocated"):sum(),
      by_process = ranked(sums(rows, "upid", "heap_name"), { "pid", "process_name", "heap_name" }),
      by_function = ranked(sums(stacks, "location", "dso"), { "location", "dso" }),
      by_stack = ranked(whole, { "stack" }),
    }
    local shown = whole:where(value, ">", 0):sort("folded")
    if #shown > 0 then
      result.flame = plot.flame(shown, { stack = "folded", value = value, title = value })
    end
    if only_java then return result end
    result.unreleased = rows:col("unreleased"):sum()
    result.findings = notable(trace, rows, stacks, result.unreleased)
    result.dumps = sums(rows, "ts"):sort("ts"):cumsum("unreleased")
      :select("ts", "unreleased = unreleased_cumsum")
    return result
  end,
}
