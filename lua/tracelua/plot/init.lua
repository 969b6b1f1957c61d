-- A script's `plot`. A plot is plain data, { _plot = KIND, data, options }, so that it can leave
-- the sandbox and each output format can draw it in its own way. `data` is a native table, and
-- `options` are checked and have their defaults; making a plot again from the two changes nothing.

local Request = require "tracelua.plot.request"
local core = require "tracelua.core"

local plot = {}

local BAR = { label = "column", value = "numbers", top = "count", max = "number" }

function plot.bar(data, options)
  local request = Request.new("bar", data, options, BAR)
  request:default("label", request:first_text() or request:first_id() or request.data:columns()[1])
  request:default("value", request:first_measure())
  return request:finish("label", "value")
end

local LINE = {
  x = "numbers", y = "list of numbers", by = "columns", step = "boolean", top = "count",
  min = "number", max = "number", marks = "times", mark_label = "string",
}

function plot.line(data, options)
  local request = Request.new("line", data, options, LINE)
  request:default("x", request:named("bucket", "ts") or request:first_id())
  request:default("x", request:first_measure())
  request:default("y", request:named("value") or request:first_measure())
  request:default("by", request:named("track_id"))
  local made = request:finish("x", "y")
  local chosen = made.options
  if chosen.min and chosen.max and chosen.min >= chosen.max then
    request:refuse("min must be less than max")
  end
  request:check_marks()
  request:check_one_unit(chosen.unit and {} or chosen.y or {})
  return made
end

function plot.histogram(data, options)
  if core.type(data) == "column" then data = data:histogram() end
  local request = Request.new("histogram", data, options, { value = "numbers" })
  if request:is_void() then return request:finish() end
  if not request:named("lo") or request.options.value then
    request:default("value", request:first_measure())
    local chosen = request:finish("value").options
    local column = request.data:col(chosen.value)
    chosen.value = nil
    return plot.histogram(column, chosen)
  end
  request:require_numbers("lo", "hi", "count")
  return request:finish()
end

function plot.flame(data, options)
  local request =
    Request.new("flame", data, options, { stack = "text", value = "numbers", base = "numbers" })
  request:default("stack", request:named("stack") or request:first_text())
  request:default("value", request:first_measure())
  return request:finish("stack")
end

local TIMELINE =
  { lane = "column", label = "column", top = "count", marks = "times", mark_label = "string" }

function plot.timeline(data, options)
  local request = Request.new("timeline", data, options, TIMELINE)
  if request:is_void() then return request:finish() end
  request:require_times(request.data, "ts", "dur")
  if request:named("state") then request:default("lane", request:named("utid")) end
  request:default("lane", request:named("track_id", "cpu", "utid"))
  request:default("label", request:named("name", "state", "thread_name") or request:first_text())
  request:check_marks()
  return request:finish("lane")
end

return plot
