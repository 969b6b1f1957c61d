-- A metric's `findings`: short sentences on what stands out.

local findings = {}

--- A sentence. In `text`, {name} stands for values.name, and {name:unit} shows it in that unit.
--- `values` may be a row. A time counts from the start of the whole recording.
function findings.say(trace, text, values)
  return (text:gsub("{([%w_]+):?(%w*)}", function(name, unit)
    local value = values[name]
    return value == nil and "unknown" or tracelua.format(value, unit, trace.whole.start_ts)
  end))
end

--- An empty list, and a function(text, values) that adds a sentence to it.
function findings.new(trace)
  local list = {}
  return list, function(text, values) list[#list + 1] = findings.say(trace, text, values) end
end

--- The list, or nil if nothing stands out.
function findings.any(list) return list[1] and list or nil end

return findings
