-- Drives the binary through a real pseudo-terminal. It waits for output, and never for a time.
--
--   local term <close> = terminal.open { cli.TRACE, env = { HOME = home }, columns = 80 }
--   term:enter("1 + 1")      -- types a line, and gives what came before the next prompt: "2\n"
--   term:send("tr\t")        -- keys, as they are
--   term:expect("trace")     -- what came up to and with that text, less escape sequences
--   term:status()            -- waits for the end

local cli = require "tests.support.cli"

local terminal = { CTRL_C = "\3", CTRL_D = "\4", CTRL_R = "\18", CTRL_U = "\21", UP = "\27[A" }

local Terminal = {}
Terminal.__index = Terminal

local PATIENCE = 120 -- seconds, after which a spec that waits in vain fails

--- The list is the program's arguments; `around` is a command to run before and after it. It
--- returns at the first prompt, with what came before that in `opening`, and the program's `pid`.
function terminal.open(arguments)
  local home = cli.folder()
  local env = { "HOME=" .. cli.quote(home), "TERM=xterm", "SHELL=/bin/sh" }
  for name, value in pairs(arguments.env or {}) do
    env[#env + 1] = name .. "=" .. cli.quote(value)
  end
  local keys = cli.quote(home .. "/keys")
  local inner = ("stty cols %d rows %d; %s sh -c 'echo pid $$; exec \"$@\"' sh %s; %s"):format(
    arguments.columns or 200, arguments.rows or 50, arguments.around and arguments.around .. ";"
    or "exec", cli.line(arguments), arguments.around or "")
  cli.shell("mkfifo " .. keys)
  local self = setmetatable({ raw = "" }, Terminal)
  self.screen = assert(io.popen(table.concat({
    "unset LD_PRELOAD COLUMNS NO_COLOR XDG_STATE_HOME EDITRC TRACELUA_PATH;",
    "cd", cli.quote(arguments.dir or home), "&& exec env", table.concat(env, " "),
    "timeout", PATIENCE, "script -qefc", cli.quote(inner), "/dev/null <", keys,
  }, " ")))
  self.keys = assert(io.open(home .. "/keys", "w"))
  local before, pid, after = self:prompt():match("^(.-)pid (%d+)\n(.*)")
  self.pid, self.opening = pid, before .. after
  return self
end

function Terminal:send(keys) assert(self.keys:write(keys):flush()) end

local function plain(raw) return (raw:gsub("\27%[[%d;?]*%a", ""):gsub("[\r\a]", "")) end

--- Reads until the output ends with `text`. `self.raw` then has all of it, escape sequences too.
function Terminal:expect(text)
  local bytes = {}
  repeat
    local byte = self.screen:read(1)
    if not byte then error(("%q never came after:\n%s"):format(text, table.concat(bytes)), 2) end
    bytes[#bytes + 1] = byte
  until byte == text:sub(-1) and plain("\n" .. table.concat(bytes)):sub(-#text) == text
  self.raw = table.concat(bytes)
  return plain(self.raw)
end

--- What comes before the next prompt.
function Terminal:prompt() return self:expect("\n> "):sub(1, -3) end

--- The answer to an entry, without the echo of its lines.
function Terminal:enter(text)
  self:send(text:gsub("\n", "\r") .. "\r")
  for _ in (text .. "\n"):gmatch("\n") do
    self:expect("\n")
  end
  return self:prompt()
end

local function ticks(pid)
  return tonumber(cli.read("/proc/" .. pid .. "/stat"):match("%) " .. ("%S+ "):rep(11) .. "(%d+)"))
end

--- Waits until the program has computed for a while, and so is well inside what it last began.
function Terminal:await_work()
  local enough = ticks(self.pid) + 5
  repeat
    cli.shell("sleep 0.02")
  until ticks(self.pid) >= enough
end

--- The exit status, and the last of the output.
function Terminal:status()
  local rest = self.screen:read("a")
  local _, _, status = self.screen:close()
  return status, plain(rest)
end

-- At the end of its input, `script` types Ctrl-D.
function Terminal:__close()
  self.keys:close()
  if io.type(self.screen) == "file" then self.screen:close() end
end

return terminal
