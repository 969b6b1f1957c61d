-- A profile small enough to know by heart. Its functions are the kernel's, so that a kallsyms file
-- can name them.
--
--   event   thread   period  stack, root first
--   cycles  ui       30      main parse copy
--   cycles  ui       20 + 30 main parse parse parse (at two addresses)
--   cycles  io;pool  10      copy, with no stack
--   cycles  io;pool  10      app+0x10
--   faults  ui       7       main copy

local cli = require "tests.support.cli"
local perf = require "tests.support.perf"

local TEXT = 0xFFFFFFFF81000000
local MAIN, PARSE, COPY = TEXT + 0x100, TEXT + 0x200, TEXT + 0x300

local function in_kernel(values, ...)
  values.misc, values.ip, values.pid = perf.KERNEL, values.ip or ..., 5
  values.chain = { ... }
  return values
end

local SYMBOLS = "%x T _text\n%x T main\n%x T parse\n%x T copy\n"
local EVENTS = { { name = "cycles" }, { name = "faults" }, { name = "idle" } }

local profile = {
  KALLSYMS = perf.save(SYMBOLS:format(TEXT, MAIN, PARSE, COPY)),
  PATH = perf.save((perf.writer { events = EVENTS }
    :mmap { pid = -1, start = TEXT, len = 0x1000, offset = TEXT, name = "[kernel.kallsyms]_text" }
    :mmap { pid = 5, start = 0x1000, len = 0x1000, name = "/no/such/app" }
    :comm { pid = 5, name = "ui" }:comm { pid = 5, tid = 6, name = "io;pool" }
    :sample(in_kernel({ ts = 1, period = 30, cpu = 1 }, COPY, PARSE, MAIN))
    :sample(in_kernel({ ts = 2, period = 20 }, PARSE, PARSE, PARSE, MAIN))
    :sample(in_kernel({ ts = 3, period = 30 }, PARSE + 4, PARSE, PARSE, MAIN))
    :sample(in_kernel { ts = 4, period = 10, tid = 6, ip = COPY })
    :sample { ts = 5, period = 10, pid = 5, tid = 6, ip = 0x1010, chain = { 0x1010 } }
    :sample(in_kernel({ ts = 6, period = 7, event = 2 }, COPY, MAIN))
    :lost_samples { count = 4, event = 2, misc = 1 << 15 }:file())),
}

--- The arguments that run a metric on it, with parameters given as "name=value".
function profile.arguments(metric, ...)
  local arguments = { "--kallsyms", profile.KALLSYMS, metric, profile.PATH }
  for _, param in ipairs { ... } do table.move({ "-p", param }, 1, 2, #arguments + 1, arguments) end
  return arguments
end

function profile.run(...) return (cli.json(profile.arguments(...))) end

return profile
