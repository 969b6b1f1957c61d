-- Who was running, and who grew, just before the first kill? Any metric works on a window.
--   traceLua examples/before_kill.lua examples/trace.pb

local kill = trace.kill[1] or tracelua.inconclusive("nothing was killed")
local before = trace:window(kill.ts - tracelua.duration("500ms"), kill.ts)

return {
  victim = kill.thread_name,
  running = tracelua.run("cpu", before, { top = 3 }).by_thread,
  growing = tracelua.run("memory", before, { top = 3 }).growing,
}
