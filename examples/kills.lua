-- The smallest script: a loop over a table's rows.
--   traceLua examples/kills.lua examples/trace.pb

for kill in trace.kill:rows() do
  print(kill.kind, kill.pid, kill.thread_name)
end
