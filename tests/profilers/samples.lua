-- A short profile in each format of the other profilers. These are also the fuzzer's seeds.

local perf = require "tests.support.perf"
local simpleperf = require "tests.support.simpleperf"

local message = simpleperf.message

local samples = {}

samples.KERNEL_IP, samples.MODULE_START = 0xFFFFFF8008000010, 0xFFFFFF8000100000

local FILES = {
  { path = "[kernel.kallsyms]", kind = simpleperf.KERNEL,
    { samples.KERNEL_IP - 16, 64, "schedule" },
    { samples.MODULE_START + 0x900, 16, "in_kallsyms" } },
  { path = "/vendor/wlan.ko", kind = simpleperf.MODULE, min_vaddr = 0x40, offset = 0x100,
    { 0x40, 32, "wlan_poll" } },
  { path = "/system/libc.so", kind = simpleperf.ELF, min_vaddr = 0x5000, offset = 0x4000,
    { 0x5200, 16, "__dl__ZN6soinfo4linkEv" }, { 0x5100, 32, "_ZN4pool4takeEi" } },
  { path = "/data/base.apk", kind = simpleperf.DEX, { 0x2010, 8, "com.example.Main.run" } },
  { path = "/data/jit:1", kind = simpleperf.ELF, min_vaddr = 0x99, offset = 0,
    { 0x9000, 64, "com.example.Main.hot" } },
  { path = "perf-7.map", kind = simpleperf.JIT_MAP, { 0xA000, 16, "LazyCompile:tick" } },
}

--- A sample at each address, in process 7.
function samples.recording(addresses, newer)
  local w = perf.writer { events = { { type = 1 } } }
  w:mmap { pid = -1, start = samples.KERNEL_IP - 16, len = 1 << 20, name = "[kernel.kallsyms]" }
  w:mmap { pid = -1, start = samples.MODULE_START, len = 0x1000, name = "/vendor/wlan.ko" }
  w:mmap { pid = 7, start = 0x70000, len = 0x2000, offset = 0x3000, name = "/system/libc.so" }
  w:mmap { pid = 7, start = 0x80000, len = 0x1000, offset = 0x2000, name = "/data/base.apk" }
  simpleperf.jit_mmap(w, { pid = 7, start = 0x9000, len = 0x100, name = "/data/jit:1" })
  simpleperf.split(w, 32778, ("x"):rep(100), 37)
  for i, ip in ipairs(addresses) do
    w:sample { ts = i, pid = 7, ip = ip, chain = { ip }, misc = ip < 0 and perf.KERNEL or nil }
  end
  local meta = { "event_type_info", "cpu-clock:u,1,0", "app_package_name", "com.example" }
  return simpleperf.file(w, { files = FILES, newer = newer, meta = meta })
end

samples.report = simpleperf.report {
  message.about(true, "cpu-clock", "sched:sched_switch"),
  message.sample { ts = 100, tid = 8, period = 50, { 0x10, 1, 1 }, { 0x20, 0, 0 } },
  message.sample { ts = 200, tid = 8, event = 1, { 0x30, 1, -1 }, { 0x20, 0, 0 } },
  message.switch(false, 201, 8), message.switch(true, 260, 9), message.switch(true, 500, 8),
  message.sample { ts = 600, tid = 8, event = 1, { 0x10, 1, 0 } },
  message.totals(3, 0),
  message.file(0, "/data/base.apk", "Main.run"), message.file(1, "/lib/libc.so", "read", "write"),
  message.thread(7, 7, "com.example"), message.thread(8, 7, "worker"),
}

samples.script = table.concat({
  "# hostname : box",
  "Web Content 12/34 [003] 100.000001:     250000 cycles:ppp: ",
  "\tffffffff81000010 do_read+0x10 ([kernel.kallsyms])",
  "\t            1019 step+0x9 (inlined)",
  "\t            1019 run(int, char)+0x9 (/opt/my app (deleted))",
  "\t            2040 [unknown] (/lib/libc.so.6)",
  "",
  "    a: 1.5: b    56 100.000002500: page-faults:     7ffd00001000     7f0000001234 "
    .. "memset+0x4 (/lib/libc.so.6)",
  "  memset.S:42",
  "",
}, "\n")

samples.folded = "main;parse;read 5\nmain;worker 38 7\nidle 1\nmain;parse;read 2\n"

return samples
