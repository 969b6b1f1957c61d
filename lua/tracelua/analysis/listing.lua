-- Everything that a trace tells of, as one table in time order and as lines of text.

local tracelua = require "tracelua"
local unicode = require "tracelua.unicode"

local listing = {}

--- What the load should build.
listing.WANTED = { tables = { "ftrace_event", "event_text" } }

local STACK_EVENTS = { "kernel_stack", "user_stack" }
local WIDEST_NAME = 32

-- Each source gives ts, cpu, utid, event and text, and may give stack_id.
local sources = {}

-- A stack is shown with its event, unless it is asked for by name.
function sources.ftrace_event(trace, filters)
  local events = trace.ftrace_event
  local is_named = filters.event == "kernel_stack" or filters.event == "user_stack"
  if not is_named then events = events:where("name not in $1", STACK_EVENTS) end
  local columns = { "ts", "cpu", "utid", "event = name", "text" }
  if filters.stacks and trace.format ~= "perf" then table.insert(columns, "stack_id") end
  return events:select(columns)
end

-- A tracepoint is both a sample and a kernel event, and is listed as the latter.
function sources.sample(trace)
  local samples = trace.sample
  if trace:has("ftrace_event") then
    local names = trace.whole.ftrace_event:distinct("name"):col("name")
    samples = samples:where("match(event, '[^:]*$') not in $1", names)
  end
  return samples:select("ts", "cpu", "utid", "event", "stack_id",
    "text = 'period=' .. coalesce(period, 1) .. ' ' .. coalesce(location, '')")
end

function sources.log(trace)
  return trace.log:select("ts", "utid", "event = 'log'",
    "text = coalesce(tag .. ': ', '') .. coalesce(message, '')")
end

-- A slice that begins with a kernel event is listed as that event.
function sources.slice(trace)
  local slices = trace.whole.slice
  if trace.is_window then
    slices = slices:where("ts >= $1 and ts < $2", trace.start_ts, trace.end_ts)
  end
  if trace:has("ftrace_event") then
    if trace.format ~= "perfetto" then return nil end
    slices = slices:join(trace.ftrace_event:select("ts"), { by = "ts", how = "anti" })
  end
  return slices:select("ts", "cpu", "utid", "event = 'slice'",
    "text = coalesce(name, '') .. iif(open, ' (no end)', ' dur=' .. dur)")
end

-- perf.data keeps a tracepoint's stack with its sample.
local function with_perf_stacks(trace, events)
  local key = { "ts", "utid", "event" }
  local stacks = trace.sample:select("ts", "utid", "event = match(event, '[^:]*$')",
    "own = stack_id")
  events = events:join(stacks:head(1, { by = key }), { by = key, how = "left" })
  return events:derive("stack_id", events:has("stack_id") and "coalesce(stack_id, own)" or "own")
end

local function with_stacks(trace, events)
  if trace.format == "perf" then events = with_perf_stacks(trace, events) end
  if not events:has("stack_id") or not events:col("stack_id"):max() then return events end
  local paths = trace.call_frame:select("stack_id", "depth", "location")
    :where("stack_id in $1", events:distinct("stack_id"):col("stack_id")):sort("-depth")
    :group_by("stack_id"):agg("stack = path(gsub(location, ';', ':'))")
  return events:join(paths, { by = "stack_id", how = "left" })
end

local GLOBS = { { "event", "event" }, { "thread", "thread_name" }, { "process", "process_name" } }

local function filtered(events, filters)
  for _, glob in ipairs(GLOBS) do
    local param, column = glob[1], glob[2]
    if filters[param] then
      local kept = events:where(column, "glob", filters[param])
      if #kept == 0 then
        local meant = tracelua.nearest(filters[param], events:distinct(column):col(column))
        local hint = meant and ("; did you mean '%s'?"):format(meant) or ""
        return nil, ("no event matches %s=%s%s"):format(param, filters[param], hint)
      end
      events = kept
    end
  end
  for _, id in ipairs { "cpu", "tid" } do
    if filters[id] then events = events:where(id, "==", filters[id]) end
  end
  return events
end

--- The events that pass `filters`: ts, cpu, tid, thread_name, event, text and perhaps stack.
--- Else nil and the reason.
function listing.of(trace, filters)
  local events, reason
  for _, name in ipairs { "ftrace_event", "sample", "log", "slice" } do
    local rows = trace:has(name) and sources[name](trace, filters)
    if rows and (not events or #events == 0) then
      events = rows
    elseif rows and #rows > 0 then
      events = events:concat(rows):sort("ts")
    end
  end
  if not events then return nil, "the trace has no kernel events, samples, log or slices" end
  if not events:has("cpu") then events = events:derive("cpu", "nil") end
  events, reason = filtered(events, filters)
  if not events then return nil, reason end
  if filters.stacks then events = with_stacks(trace, events) end
  local columns = { "ts", "cpu", "tid", "thread_name", "event", "text" }
  if events:has("stack") then table.insert(columns, "stack") end
  return events:sort("ts"):select(columns)
end

local function seconds(ns)
  if not ns then return "-" end
  local sign = ns < 0 and "-" or ""
  return ("%s%d.%09d"):format(sign, math.abs(ns) // 1000000000, math.abs(ns) % 1000000000)
end

-- The few distinct texts of a column, each made safe and padded to the widest.
local function padded(values)
  local texts, width = {}, 0
  for _, value in values:each("text") do
    texts[value] = unicode.clean(value)
    width = math.max(width, math.min(unicode.width(texts[value]), WIDEST_NAME))
  end
  for value, text in pairs(texts) do
    texts[value] = text .. (" "):rep(width - unicode.width(text))
  end
  return texts
end

local function frame_lines(stack)
  local lines = {}
  for frame in stack:gmatch("[^;]+") do
    table.insert(lines, 1, "    => " .. unicode.clean(frame) .. "\n")
  end
  return table.concat(lines)
end

--- Writes a line for each event, with times from `origin`. No ftrace line has this form, so the
--- listing cannot be taken for a trace.
function listing.write(out, events, origin)
  if not events:has("stack") then events = events:derive("stack", "nil") end
  local rows = events:select("ts", "event = coalesce(event, '-')", "text", "stack",
    "place = coalesce('cpu' .. cpu, '-')",
    "thread = coalesce(coalesce(thread_name, '?') .. ':' .. tid, '-')")
  local function texts(column) return padded(rows:select("text = " .. column):distinct("text")) end
  local places, threads, names = texts("place"), texts("thread"), texts("event")
  local last = rows:col("ts"):max()
  local line = "%" .. #seconds(last and last - origin) .. "s  %s  %s  %s  %s\n"
  local stacks = {}
  local columns = { "ts", "place", "thread", "event", "text", "stack" }
  for _, ts, place, thread, event, text, stack in rows:each(table.unpack(columns)) do
    out:write(line:format(seconds(ts and ts - origin), places[place], threads[thread], names[event],
      unicode.clean(text or "")))
    if stack then
      stacks[stack] = stacks[stack] or frame_lines(stack)
      out:write(stacks[stack])
    end
  end
end

return listing
