-- No result, ids included, may depend on the threads used or on which tables were touched first.

local cli = require "tests.support.cli"
local tracelua = require "tracelua"

local function names_of(trace)
  local names = trace:tables()
  table.insert(names, "args")
  return names
end

local function table_of(trace, name)
  if name == "args" then return trace.slice:args("cookie", "ret", "code", "destination name") end
  return trace[name]
end

local function text_of(t)
  local parts = { #t }
  for _, column in ipairs(t:columns()) do
    for _, cell in t:each(column) do
      parts[#parts + 1] = tostring(cell)
    end
  end
  return table.concat(parts, "\t")
end

--- Every table as text, and whether it was recorded, touching them in the order that `seed` gives.
local function contents(path, options, seed)
  local trace = assert(tracelua.load(path, options))
  local names, all = names_of(trace), { bounds = trace.start_ts .. " " .. trace.end_ts }
  math.randomseed(seed)
  while #names > 0 do
    local name = table.remove(names, math.random(#names))
    all[name] = tostring(name ~= "args" and trace:has(name)) .. text_of(table_of(trace, name))
  end
  return all
end

describe("a trace's tables #threads", function()
  local paths = { cli.TRACE }
  for _, name in ipairs(cli.names("tests/traces")) do
    if name ~= "linux" then paths[#paths + 1] = "tests/traces/" .. name end
  end
  for _, name in ipairs { "graph-plain.txt.gz", "offcpu.txt.gz", "wakeup-rt.txt" } do
    paths[#paths + 1] = "tests/traces/linux/" .. name
  end
  -- Only a megabyte or more gets a second thread.
  paths[#paths + 1] = cli.write(cli.folder() .. "/joined.pb", cli.read(cli.TRACE):rep(3))
  for _, path in ipairs(paths) do
    it("are the same however they are built, for " .. path:match("[^/]*$"), function()
      local plain = assert(tracelua.load(path))
      local every = { wanted = plain:tables(), events = plain:event_names(), one_thread = true }
      local at_once = contents(path, every, 0)
      for seed = 1, 3 do
        for name, text in pairs(contents(path, { one_thread = seed == 1 }, seed)) do
          assert(text == at_once[name], ("%s differs with seed %d"):format(name, seed))
        end
      end
    end)
  end
end)
