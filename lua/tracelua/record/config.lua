-- Perfetto configs, in protobuf's text format, that record what metrics need.

local recording = require "tracelua.record.recording"

local config = {}

-- A data source's lines are under `key` in recording.lua, and go into its `block`, if any.
local SOURCES = {
  { key = "ftrace", name = "linux.ftrace", block = "ftrace_config" },
  { key = "sys_stats", name = "linux.sys_stats", block = "sys_stats_config" },
  { key = "process_stats", name = "linux.process_stats", block = "process_stats_config" },
  { key = "power", name = "android.power", block = "android_power_config" },
  { key = "log", name = "android.log", block = "android_log_config" },
  { key = "frames", name = "android.surfaceflinger.frametimeline" },
  { key = "packages", name = "android.packages_list" },
}

-- Perfetto finds the group of an event by itself, but where we know it, one spelling is enough.
local function full_name(event)
  for _, entry in pairs(recording) do
    for _, known in ipairs(entry.events or {}) do
      if known:match("/(.*)") == event then return known end
    end
  end
  return (event:gsub("[^%w_/*]", "_"))
end

-- The lines of each data source, and the notes, without repeats.
local function collect(names, always)
  local lines, seen = { notes = {} }, {}
  local function add(part, line)
    lines[part] = lines[part] or {}
    if not seen[line] then table.insert(lines[part], line) end
    seen[line] = true
  end
  local entries = { always }
  for _, name in ipairs(names) do
    entries[#entries + 1] = recording[name] or { events = { full_name(name) } }
  end
  for _, entry in ipairs(entries) do
    for _, event in ipairs(entry.events or {}) do
      add("ftrace", ('ftrace_events: "%s"'):format(event))
    end
  end
  for _, entry in ipairs(entries) do
    for _, source in ipairs(SOURCES) do
      if entry[source.key] then lines[source.key] = lines[source.key] or {} end
      for _, line in ipairs(entry[source.key] or {}) do
        add(source.key, line)
      end
    end
    if entry.note then add("notes", "# " .. entry.note .. "\n") end
  end
  return lines
end

local SOURCE = [[
data_sources {
  config {
    name: "%s"
%s  }
}
]]
local BLOCK = "    %s {\n      %s\n    }\n"

local function text_of(lines)
  local parts = { table.concat(lines.notes) }
  for _, source in ipairs(SOURCES) do
    local own = lines[source.key]
    local block = own and own[1] and BLOCK:format(source.block, table.concat(own, "\n      "))
    parts[#parts + 1] = own and SOURCE:format(source.name, block or "") or ""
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
local function other_recorder(format, lines)
  local words = { RECORDERS[format] }
  for _, line in ipairs(words[1] and lines.ftrace or {}) do
    local group, event = line:match('^ftrace_events: "(.*)/(.*)"')
    if group and group ~= "ftrace" then words[#words + 1] = ("-e %s:%s"):format(group, event) end
  end
  return words[2] and "\nOr, without Perfetto:\n" .. table.concat(words, " ") or ""
end

--- What to tell someone whose trace, of that format, lacks these needs; nil if nothing can help.
function config.advice(needs, format)
  local lines = collect(config.names_in(needs))
  local text = text_of(lines):sub(1, -2)
  if text == "" then return nil end
  local in_config = text:find("data_sources", 1, true)
  if not in_config then return text end
  return "To record it, add this to the Perfetto config:\n" .. text .. other_recorder(format, lines)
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
  local always = { process_stats = { "scan_all_processes_on_start: true" } }
  return WHOLE .. text_of(collect(names, always))
end

return config
