-- What the specs of ftrace text and trace.dat share.

local assert = require "luassert"
local cells = require "tests.support.cells"
local cli = require "tests.support.cli"
local tracelua = require "tracelua"

local ftrace = { TRACES = cli.ROOT .. "/tests/traces/" }

local folder, files = cli.folder(), 0

--- Saves bytes in a new file, and gives its path.
function ftrace.save(bytes)
  files = files + 1
  return cli.write(folder .. "/" .. files, bytes)
end

function ftrace.load(bytes, options) return tracelua.load(ftrace.save(bytes), options) end

--- The same, or nil and the message; the file does not stay.
function ftrace.try(bytes)
  local path = ftrace.save(bytes)
  local ok, trace = pcall(tracelua.load, path)
  os.remove(path)
  if ok then return trace end
  return nil, tostring(trace)
end

function ftrace.assert_refused(why, bytes)
  local trace, message = ftrace.try(bytes)
  assert.is_nil(trace, "it was loaded")
  cli.assert_says(why, message)
end

function ftrace.assert_warns(part, trace)
  cli.assert_says(part, table.concat(trace.quality.warnings, "\n"))
end

--- The named cells of each row as a list, with "-" for nil.
function ftrace.rows(rows, ...) return cells.rows(rows, { ... }, "-") end

--- One string for each row, which is quicker to compare than a list.
function ftrace.lines(rows, ...) return cells.lines(rows, { ... }, "-") end

--- Compares long lists of strings, and shows only the first that differs.
function ftrace.assert_lines(expected, actual)
  assert.is_true(#expected > 0)
  for i = 1, math.max(#expected, #actual) do
    if expected[i] ~= actual[i] then assert.equal(expected[i], actual[i], "row " .. i) end
  end
end

--- What a shell command prints; it must succeed.
function ftrace.output(line, stdin)
  local ran = cli.shell(line, { stdin = stdin })
  assert.equal(0, ran.status, ran.err)
  return ran.out
end

function ftrace.recorded(name)
  return ftrace.output("gzip -dc " .. cli.quote(ftrace.TRACES .. name .. ".gz"))
end

--- The trace.dat of that name in tests/traces/linux, unpacked; and the path of its report.
function ftrace.dat_and_report(name, flags)
  local packed = cli.quote(ftrace.TRACES .. "linux/" .. name .. ".dat.zst")
  local dat = ftrace.save(ftrace.output("zstd -dc " .. packed))
  return dat, ftrace.save(ftrace.output(("trace-cmd report -t %s -i %s")
    :format(flags or "", cli.quote(dat))))
end

--- The frames of each stack, leaf first and between blanks, by stack_id.
function ftrace.stacks(trace)
  local stacks = {}
  for _, id, location in trace.stack_frame:sort("depth"):each("stack_id", "location") do
    stacks[id] = stacks[id] and stacks[id] .. " " .. location or location
  end
  return stacks
end

--- A zlib stream of stored blocks.
function ftrace.zlib(bytes)
  local blocks, low, high = { "\x78\x01" }, 1, 0
  for at = 1, #bytes, 0xFFFF do
    local block = bytes:sub(at, at + 0xFFFE)
    local last = at + 0xFFFF > #bytes and 1 or 0
    blocks[#blocks + 1] = ("<BI2I2"):pack(last, #block, #block ~ 0xFFFF) .. block
  end
  for at = 1, #bytes do
    low = (low + bytes:byte(at)) % 65521
    high = (high + low) % 65521
  end
  return table.concat(blocks) .. (">I2I2"):pack(high, low)
end

--- A line as tracefs prints it, `micros` after 100 s.
function ftrace.line(name, tid, cpu, micros, event)
  return ("%16s-%-7d [%03d] d..2. %5d.%06d: %s\n")
    :format(name, tid, cpu, 100 + micros // 1000000, micros % 1000000, event)
end

--- The time of such a line.
function ftrace.ts(micros) return 100000000000 + micros * 1000 end

--- The line of a switch between threads that are named for their tids.
function ftrace.switch(cpu, micros, prev, next, state)
  return ftrace.line("t" .. prev, prev, cpu, micros, ("sched_switch: prev_comm=t%d prev_pid=%d "
    .. "prev_prio=120 prev_state=%s ==> next_comm=t%d next_pid=%d next_prio=120")
    :format(prev, prev, state or "S", next, next))
end

--- `bytes` with a few seeded changes: bytes replaced, or a range zeroed, removed or repeated.
function ftrace.corrupt(bytes, from)
  for _ = 1, math.random(3) do
    local at, len = math.random(from or 1, #bytes), math.random(200)
    local kind, before = math.random(6), bytes:sub(1, at - 1)
    if kind <= 3 then
      bytes = before .. string.char(math.random(0, 255)) .. bytes:sub(at + 1)
    elseif kind == 4 then
      bytes = before .. ("\0"):rep(len) .. bytes:sub(at + len)
    else
      bytes = before .. bytes:sub(kind == 5 and at + len or math.max(at - len, 1))
    end
    if #bytes < (from or 1) then break end
  end
  return bytes
end

--- Builds the tables that are made on first use, and gives how many rows they have.
function ftrace.touch(trace)
  local count = #trace.thread_state + #trace.slice + #trace.counter + #trace.ftrace_event
  return count + #trace:events("sched_switch") + #trace:events("print")
end

return ftrace
