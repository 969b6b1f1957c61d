-- Perfetto configs, in protobuf's text format, that record what metrics need.

local recording = require "tracelua.record.recording"

local config = {}

local FTRACE = "linux.ftrace"

-- The kernel's data sources come first in a config, and any others follow by name.
local PLACES = { [FTRACE] = "1", ["linux.sys_stats"] = "2", ["linux.process_stats"] = "3" }

-- Perfetto finds the group of an event by itself, but where we know it, one spelling is enough.
local function full_name(event)
  for _, entry in pairs(recording) do
    for _, known in ipairs(entry.events or {}) do
      if known:match("/(.*)") == event then return known end
    end
  end
  return (event:gsub("[^%w_/*]", "_"))
end

-- The data sources by name, each as { source, block, lines }, and the notes; without repeats.
local function collect(names, always)
  local sources, notes, seen = {}, {}, {}
  local function add(list, line)
    if not seen[line] then table.insert(list, line) end
    seen[line] = true
  end
  local function lines_of(source, block)
    sources[source] = sources[source] or { source = source, block = block, lines = {} }
    return sources[source].lines
  end
  local entries = { always }
  for _, name in ipairs(names) do
    entries[#entries + 1] = recording[name] or { events = { full_name(name) } }
  end
  for _, entry in ipairs(entries) do
    for _, event in ipairs(entry.events or {}) do
      add(lines_of(FTRACE, "ftrace_config"), ('ftrace_events: "%s"'):format(event))
    end
  end
  for _, entry in ipairs(entries) do
    for _, own in ipairs(entry.config or {}) do
      local lines = lines_of(own.source, own.block)
      for _, line in ipairs(own.lines) do
        add(lines, line)
      end
    end
    if entry.note then add(notes, "# " .. entry.note .. "\n") end
  end
  return sources, notes
end

local SOURCE = [[
data_sources {
  config {
    name: "%s"
%s  }
}
]]
local BLOCK = "    %s {\n      %s\n    }\n"

local function text_of(sources, notes)
  local ordered = {}
  for _, own in pairs(sources) do
    ordered[#ordered + 1] = own
  end
  table.sort(ordered, function(a, b)
    return (PLACES[a.source] or a.source) < (PLACES[b.source] or b.source)
  end)
  local parts = { table.concat(notes) }
  for _, own in ipairs(ordered) do
    local block = ""
    if own.lines[1] then block = BLOCK:format(own.block, table.concat(own.lines, "\n      ")) end
    parts[#parts + 1] = SOURCE:format(own.source, block)
  end
  return table.concat(parts)
end

--- Every name in a list of needs, each of which is a list of alternatives.
function config.names_in(needs)
  local names = {}
  for _, need in ipairs(needs) do
    table.move(need, 1, #need, #names + 1, names)
  end
  return names
end

local RECORDERS = { perf = "perf record -a", ["trace.dat"] = "trace-cmd record" }
RECORDERS.text = RECORDERS["trace.dat"]

-- The same events for the recorder that made a trace of another format. Markers need none.
local function other_recorder(format, sources)
  local words = { RECORDERS[format] }
  for _, line in ipairs(words[1] and sources[FTRACE] and sources[FTRACE].lines or {}) do
    local group, event = line:match('^ftrace_events: "(.*)/(.*)"')
    if group and group ~= "ftrace" then words[#words + 1] = ("-e %s:%s"):format(group, event) end
  end
  return words[2] and "\nOr, without Perfetto:\n" .. table.concat(words, " ") or ""
end

--- What to tell someone whose trace, of that format, lacks these needs; nil if nothing can help.
function config.advice(needs, format)
  local sources, notes = collect(config.names_in(needs))
  local text = text_of(sources, notes):sub(1, -2)
  if text == "" then return nil end
  local in_config = text:find("data_sources", 1, true)
  if not in_config then return text end
  local advice = "To record it, add this to the Perfetto config:\n" .. text
  return advice .. other_recorder(format, sources)
end

local WHOLE = [[
# Record with: perfetto --txt -c THIS_FILE -o trace.pb
duration_ms: 10000
buffers {
  size_kb: 131072
  fill_policy: DISCARD
}
data_sources {
  config {
    name: "linux.system_info"
  }
}
]]

--- A whole config that records the names, and the processes and CPUs that they refer to.
function config.whole(names)
  local processes = {
    source = "linux.process_stats", block = "process_stats_config",
    lines = { "scan_all_processes_on_start: true" },
  }
  local always = { config = { processes } }
  return WHOLE .. text_of(collect(names, always))
end

return config
