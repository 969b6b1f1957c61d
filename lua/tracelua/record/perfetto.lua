-- Recording with Perfetto: its configs, in protobuf's text format. This is a recorder as
-- tracelua.record.plan describes.

local android = require "tracelua.record.android"
local names = require "tracelua.base.names"

local perfetto = { name = "Perfetto", risks = { android = true, any = true } } -- it skips those

local FTRACE, PROCESSES = "linux.ftrace", "linux.process_stats"
local BUFFER_KB = 128 * 1024
local FITS_IN_BUFFER = 30e9 -- nanoseconds; a longer recording is streamed to its file

local function accepts(target, line)
  if target.android then return android.accepts(target.android, line) end
  return not (target.linux and android.is_own(line))
end

-- A source that has lost all of its lines would record nothing of what they asked for.
local function accepted_source(target, config)
  if not accepts(target, config.source) then return nil end
  local lines = {}
  for _, line in ipairs(config.lines) do
    if accepts(target, line) and accepts(target, config.block) then table.insert(lines, line) end
  end
  if config.lines[1] and not lines[1] then return nil end
  return { source = config.source, block = config.block, lines = lines }
end

-- Some sources only serve another: ftrace's lines tune its events, and a scan names processes.
local function adds_data(recipe, source)
  if source.source == FTRACE then return recipe.tracer or not recipe.events[1] end
  if source.source ~= PROCESSES or not recipe.config[2] then return true end
  return table.concat(source.lines):find("proc_stats_poll_ms")
end

function perfetto.part(recipe, events, target)
  if next(recipe.stacks) then return nil end
  local part = { events = {}, atrace = {}, config = {} }
  local has_source = false
  for _, config in ipairs(recipe.config) do
    local source = accepted_source(target, config)
    table.insert(part.config, source)
    if source and adds_data(recipe, source) then has_source = true end
  end
  if recipe.tracer and not has_source then return nil end
  for _, event in ipairs(events) do
    -- Unthrottled, it fires for each page fault. The polls tell the same, if less often.
    local floods = event == "kmem/rss_stat" and not accepts(target, "throttle_rss_stat")
    if not (floods and has_source) then table.insert(part.events, event) end
  end
  for _, category in ipairs(target.linux and {} or recipe.atrace) do
    if not target.categories or target.categories[category] then
      table.insert(part.atrace, category)
    end
  end
  if has_source or part.events[1] or part.atrace[1] then return part end
  return nil
end

local function ftrace_lines(plan)
  local lines = {}
  for _, event in ipairs(plan.events) do
    table.insert(lines, ('ftrace_events: "%s"'):format(event))
  end
  for _, category in ipairs(plan.atrace) do
    table.insert(lines, ('atrace_categories: "%s"'):format(category))
  end
  if plan.atrace[1] then
    table.insert(lines, ('atrace_apps: "%s"'):format(plan.target.app or "*"))
  end
  return lines
end

-- The data sources by name, each as { block, lines }. A line that two recipes share is there once.
local function merged_sources(plan)
  local sources = {}
  local function add(config)
    local source = sources[config.source] or { lines = {}, seen = {} }
    sources[config.source] = source
    source.block = source.block or config.block
    for _, line in ipairs(config.lines) do
      if not source.seen[line] then table.insert(source.lines, line) end
      source.seen[line] = true
    end
  end
  local lines = ftrace_lines(plan)
  if lines[1] then add { source = FTRACE, block = "ftrace_config", lines = lines } end
  for _, config in ipairs(plan.config) do
    add(config)
  end
  return sources
end

local SOURCE = [[
data_sources {
  config {
    name: "%s"
%s  }
}
]]
local BLOCK = "    %s {\n      %s\n    }\n"

local function sources_text(plan)
  local sources, parts = merged_sources(plan), {}
  for _, name in ipairs(names.of(sources)) do
    local source, block = sources[name], ""
    if source.lines[1] then
      block = BLOCK:format(source.block, table.concat(source.lines, "\n      "))
    end
    table.insert(parts, name == FTRACE and 1 or #parts + 1, SOURCE:format(name, block))
  end
  return (table.concat(parts):gsub("%$APP", plan.target.app or "APP"))
end

--- A whole config. Without a duration, in nanoseconds, it records until it is stopped.
function perfetto.config(plan, duration)
  local lines = {}
  if duration then table.insert(lines, ("duration_ms: %d"):format(-(-duration // 1000000))) end
  if not duration or duration > FITS_IN_BUFFER then
    table.insert(lines, "write_into_file: true\nfile_write_period_ms: 2500\nflush_period_ms: 10000")
  end
  table.insert(lines, ("buffers {\n  size_kb: %d\n  fill_policy: DISCARD\n}"):format(BUFFER_KB))
  table.insert(lines, sources_text(plan))
  return table.concat(lines, "\n")
end

local ON_LINUX = [[
# Record with: sudo tracebox --txt -c THIS_FILE -o trace.pb
# This is for a current Perfetto. For a phone, use traceLua config --for android:VERSION.
]]
local ON_ANDROID = [[
# For Android %d or later. Record with:
#   adb shell perfetto --txt -c - -o /data/misc/perfetto-traces/trace.pb < THIS_FILE
#   adb pull /data/misc/perfetto-traces/trace.pb
]]
local ON_ANDROID_10 = "# Android 10 may first need: adb shell setprop persist.traced.enable 1\n"

function perfetto.instructions(plan, duration)
  local release, heading = plan.target.android, ON_LINUX
  if release then heading = ON_ANDROID:format(release) end
  if release == 10 then heading = heading .. ON_ANDROID_10 end
  return heading, perfetto.config(plan, duration)
end

function perfetto.hint(plan)
  return "To record it, add this to the Perfetto config:\n" .. sources_text(plan):sub(1, -2)
end

return perfetto
