-- A busted helper that ends a long run with its slowest spec files and specs, by elapsed time.

local busted = require "busted"

local SHOWN = 10
local LONG_RUN_SECONDS = 30

local files, specs = {}, {}

local function record(list, name, element)
  list[#list + 1] = { name = name, seconds = element.duration or 0 }
  return nil, true
end

local function print_slowest(title, list)
  table.sort(list, function(a, b) return a.seconds > b.seconds end)
  io.stderr:write(title, "\n")
  for i = 1, math.min(SHOWN, #list) do
    io.stderr:write(("%7.1f s  %s\n"):format(list[i].seconds, list[i].name))
  end
end

busted.subscribe({ "file", "end" }, function(file) return record(files, file.name, file) end)

busted.subscribe({ "test", "end" }, function(spec)
  local place = ("%s:%d"):format(spec.trace.short_src, spec.trace.currentline)
  return record(specs, place .. " " .. spec.name, spec)
end)

busted.subscribe({ "suite", "end" }, function(suite)
  if suite.duration >= LONG_RUN_SECONDS then
    print_slowest("\nThe slowest files:", files)
    print_slowest("The slowest specs:", specs)
  end
  return nil, true
end)
