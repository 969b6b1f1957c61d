-- Which of atrace's categories a trace is known to have recorded.

local perfetto = require "tests.support.perfetto"

local function categories(trace)
  local had = {}
  for _, name in ipairs { "aidl", "am", "dalvik", "power", "view" } do
    if trace:has("atrace_" .. name) then table.insert(had, name) end
  end
  return table.concat(had, " ")
end

describe("an atrace category", function()
  it("shows by a slice, counter or track that only it writes", function()
    assert.equal("am dalvik power", categories(perfetto.load {
      perfetto.marker(10, 5, "B|5|bindApplication"), perfetto.marker(20, 5, "C|5|Heap size (KB)|9"),
      perfetto.marker(30, 5, "G|5|WakeLocks|sync|1"), perfetto.marker(40, 5, "B|5|Draw"),
    }))
  end)

  it("was recorded if the config names it, even though none of its markers was written", function()
    local source = { name = "linux.ftrace", ftrace_config = { atrace_categories = { "dalvik" } } }
    assert.equal("dalvik", categories(perfetto.load {
      { trace_config = { data_sources = { { config = source } } } },
      perfetto.marker(10, 5, "B|5|work"),
    }))
  end)
end)
