-- Packs, git repositories and machines for specs. Everything is a folder in the scratch space.

local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

local packs = { TRACE = scripts.TINY }

function packs.manifest(name, version, more)
  return ("return { name = %q, version = %q, api = 1, %s }"):format(name, version, more or "")
end

--- A metric whose run function has that body, after the code `head`.
function packs.metric(body, head) return (head or "") .. "\n" .. scripts.metric("", body) end

--- A folder with version 1.0.0 of a pack, whose metric `probe` gives `number`; and `files`.
function packs.folder(name, number, files)
  local all = {
    ["pack.lua"] = packs.manifest(name, "1.0.0"),
    ["lib/number.lua"] = "return " .. number,
    ["metrics/probe.lua"] = packs.metric(("return require '%s.number'"):format(name)),
  }
  for path, text in pairs(files or {}) do
    all[path] = text
  end
  return cli.folder(all)
end

--- Runs a line of sh in a folder, with an identity for git and none of its settings; must succeed.
function packs.sh(dir, line)
  local env = { GIT_CONFIG_GLOBAL = "/dev/null", GIT_CONFIG_NOSYSTEM = "1" }
  for _, who in ipairs { "AUTHOR", "COMMITTER" } do
    env["GIT_" .. who .. "_NAME"], env["GIT_" .. who .. "_EMAIL"] = "A Team", "team@example.com"
  end
  local ran = cli.shell("set -e; " .. line, { dir = dir, env = env })
  assert(ran.status == 0, line .. ": " .. ran.out .. ran.err)
  return (ran.out:gsub("\n$", ""))
end

--- Commits all that is in a folder, which becomes a repository. Returns its URL and the commit.
function packs.commit(dir)
  local line = "git init -q -b main 2>&-; git add -A; git commit -qm change; git rev-parse HEAD"
  return "file://" .. dir, packs.sh(dir, line)
end

local Machine = {}
Machine.__index = Machine

--- A user with a home of their own, at work in `dir`, by default a new folder.
function packs.machine(dir)
  return setmetatable({ dir = dir or cli.folder(), env = { HOME = cli.folder() } }, Machine)
end

--- Runs the binary there, and gives what cli.run does. The status must be `status`, or 0.
function Machine:run(arguments)
  arguments.dir, arguments.env = arguments.dir or self.dir, self.env
  local ran, status = cli.run(arguments), arguments.status or 0
  if ran.status ~= status then
    error(("exit status %d, not %d: %s%s"):format(ran.status, status, ran.out, ran.err), 2)
  end
  return ran
end

function Machine:pack(...) return self:run { "pack", ... }.err end

--- The message of a command that must end with that status.
function Machine:refusal(status, ...) return self:run { status = status, ... }.err end

function Machine:json(...) return cli.decode(self:run { "-f", "json", ... }.out)[1] end

function Machine:result(metric) return self:json(metric, packs.TRACE).result end

function Machine:lock() return cli.read(self.dir .. "/tracelua.lock") end

--- The folder of the project's one copy of a pack.
function Machine:copy(name) return packs.sh(self.dir, "ls -d $PWD/.tracelua/" .. name .. "-*") end

return packs
