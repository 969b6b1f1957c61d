-- Runs the binary under test, of the flavour that `make specs` names.
--
--   local cli = require "tests.support.cli"
--   local ran = cli.run { "-f", "json", "cpu", cli.TRACE }   -- { status, out, err }
--   cli.json { "cpu", cli.TRACE }.result.cpu_time            -- the decoded line
--   cli.eval("#trace.sched", path)                           -- the result of -e
--   local dir = cli.folder { ["a.lua"] = "return 1" }        -- removed when the specs end
--   cli.run { "a.lua", "-", dir = dir, stdin = bytes, env = { COLUMNS = "40" } }

local dkjson = require "dkjson"
local lfs = require "lfs"

local cli = { ROOT = lfs.currentdir() }

cli.BUILD = cli.ROOT .. "/" .. (os.getenv("TRACELUA_BUILD") or "build")
cli.PROGRAM = cli.BUILD .. "/traceLua"
cli.TRACE = cli.ROOT .. "/examples/trace.pb"
cli.SANITIZED = cli.BUILD:find("san$") ~= nil

--- One word for the shell, whatever it holds.
function cli.quote(word) return "'" .. tostring(word):gsub("'", [['\'']]) .. "'" end

function cli.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

local function make_folders(path)
  for slash in path:gmatch("()/") do
    lfs.mkdir(path:sub(1, slash))
  end
end

--- Writes a file, and the folders that lead to it. Returns its path.
function cli.write(path, text)
  make_folders(path)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
  return path
end

--- The sorted names in a folder, hidden ones too.
function cli.names(folder)
  local names = {}
  for name in lfs.dir(folder) do
    if name ~= "." and name ~= ".." then names[#names + 1] = name end
  end
  table.sort(names)
  return names
end

-- The shell behind this pipe waits for it to close, so the scratch folder goes however we end.
local scratch = os.tmpname()
assert(os.remove(scratch) and lfs.mkdir(scratch))
cli.janitor = io.popen("unset LD_PRELOAD; trap '' INT; read _; rm -rf " .. cli.quote(scratch), "w")

local folders = 0

--- A new folder, with `files` (a map from relative path to text) in it.
function cli.folder(files)
  folders = folders + 1
  local folder = scratch .. "/" .. folders
  assert(lfs.mkdir(folder))
  for name, text in pairs(files or {}) do
    cli.write(folder .. "/" .. name, text)
  end
  return folder
end

local empty = cli.folder()

--- Runs a line of sh, with the binary's folder first on PATH, and gives { status, out, err }; a
--- signal gives 128 and its number. `options` may have dir (else an empty folder), stdin and env.
function cli.shell(line, options)
  options = options or {}
  local setup = {
    "unset LD_PRELOAD COLUMNS NO_COLOR TRACELUA_PATH TRACELUA_THREADS",
    "export XDG_DATA_HOME= HOME=" .. cli.quote(empty), -- where the user's own packs would be
    "export TERM=xterm PATH=" .. cli.quote(cli.BUILD) .. ':"$PATH"',
    "cd " .. cli.quote(options.dir or empty),
  }
  for name, value in pairs(options.env or {}) do
    setup[#setup + 1] = ("export %s=%s"):format(name, cli.quote(value))
  end
  local stdin = cli.write(scratch .. "/stdin", options.stdin or "")
  local pipe = assert(io.popen(("exec <%s 2>%s; %s || exit 99\n%s")
    :format(cli.quote(stdin), cli.quote(scratch .. "/err"), table.concat(setup, " && "), line)))
  local out = pipe:read("a")
  local _, how, code = pipe:close()
  local status = how == "signal" and 128 + code or code
  return { status = status, out = out, err = cli.read(scratch .. "/err") }
end

--- The shell's line that runs the binary with these arguments.
function cli.line(arguments)
  local words = { cli.quote(cli.PROGRAM) }
  for i, argument in ipairs(arguments) do
    words[i + 1] = cli.quote(argument)
  end
  return table.concat(words, " ")
end

--- Runs the binary. The list is its arguments, and the named fields are as for cli.shell. With
--- `terminal = COLUMNS` it runs on a terminal of that width, and all its text is in `out`.
function cli.run(arguments)
  local line = "exec " .. cli.line(arguments)
  if not arguments.terminal then return cli.shell(line, arguments) end
  line = ("stty cols %d -onlcr; %s"):format(arguments.terminal, line)
  return cli.shell("SHELL=/bin/sh script -qec " .. cli.quote(line) .. " /dev/null", arguments)
end

--- The values of JSON lines. A null is nil.
function cli.decode(text)
  local values = {}
  for line in text:gmatch("[^\n]+") do
    local value, stop, problem = dkjson.decode(line, 1, nil, nil, nil)
    assert(not problem and stop > #line, "not JSON: " .. line)
    values[#values + 1] = value
  end
  return values
end

--- Runs with -q -f json, and gives the first line decoded, then what cli.run gave with all `lines`.
--- Raises unless the exit status is `arguments.status`, or 0.
function cli.json(arguments)
  local all = { "-q", "-f", "json", table.unpack(arguments) }
  all.dir, all.stdin, all.env = arguments.dir, arguments.stdin, arguments.env
  local ran = cli.run(all)
  if ran.status ~= (arguments.status or 0) then
    error(("exit status %d, not %d: %s"):format(ran.status, arguments.status or 0, ran.err), 2)
  end
  ran.lines = cli.decode(ran.out)
  return ran.lines[1], ran
end

--- Asserts that `text` holds `part`, taken literally.
function cli.assert_says(part, text)
  if not text:find(part, 1, true) then error(("expected %q in:\n%s"):format(part, text), 2) end
end

--- The result of -e on a trace, by default the example.
function cli.eval(code, trace) return cli.json({ "-e", code, trace or cli.TRACE }).result end

return cli
