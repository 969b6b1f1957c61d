-- Processes that run beside a spec. Each is ended by its id, and dies with the specs at the latest.

local cli = require "tests.support.cli"

local background = {}

local PATIENCE = 120 -- seconds; only a failing spec waits so long
local LAUNCH = "unset LD_PRELOAD TRACELUA_PATH; echo $$; cd %s && "
  .. "exec setpriv --pdeathsig KILL %s </dev/null >%s 2>&1"

local Process = {}
Process.__index = Process

local running = {}

--- Starts a line of sh in a folder. Its text goes to the file NAME.log there.
function background.start(name, dir, line)
  local log = ("%s/%s.log"):format(dir, name)
  local pipe = assert(io.popen(LAUNCH:format(cli.quote(dir), line, cli.quote(log))))
  local process = setmetatable({ pid = pipe:read("n"), pipe = pipe, log = log }, Process)
  running[process] = true
  return process
end

--- Waits until `condition()` gives a value, and returns that.
function background.await(what, condition)
  local deadline = os.time() + PATIENCE
  repeat
    local value = condition()
    if value then return value end
    cli.shell("sleep 0.05")
  until os.time() > deadline
  local logs = {}
  for process in pairs(running) do
    logs[#logs + 1] = process.log .. ":\n" .. cli.read(process.log)
  end
  error(("waited in vain for %s\n%s"):format(what, table.concat(logs)), 2)
end

--- Waits for its end, and gives its exit status and its text.
function Process:finish()
  local function has_ended() return cli.read(("/proc/%d/stat"):format(self.pid)):find("%) Z ") end
  background.await("the end of " .. self.log, has_ended)
  running[self] = nil
  local _, how, code = self.pipe:close()
  return how == "signal" and 128 + code or code, cli.read(self.log)
end

function Process:kill(signal)
  cli.shell(("kill -%s %d"):format(signal or "KILL", self.pid))
  return self:finish()
end

--- The addresses, without their ports, on which it listens by TCP or UDP; then the ports.
function Process:listeners()
  local found, ports = {}, {}
  local ran = cli.shell("ss --listening --tcp --udp --numeric --processes --no-header")
  assert(ran.status == 0, ran.err)
  for line in ran.out:gmatch("[^\n]+") do
    if line:find("pid=" .. self.pid .. ",") then
      found[#found + 1], ports[#ports + 1] = line:match("(%S+):(%d+)%s")
    end
  end
  return found, ports
end

function background.kill_all()
  for process in pairs(running) do
    process:kill()
  end
end

return background
