-- Programs as people build them, under the real `perf record`, with `perf report` as the judge.

local cli = require "tests.support.cli"

local SOURCES = cli.ROOT .. "/tests/perf/programs/"
local ROW = "\n *([%d.]+)%% *| *([%d.]+)%% *|([^|\n]*)|%[.%] ([^|\n]*)"
local TOLERANCE = 0.005

local function shell(line, dir)
  return cli.shell(line, { dir = dir, env = { HOME = dir, DEBUGINFOD_URLS = "", LC_ALL = "C" } })
end

local function sh(line, dir)
  local ran = shell(line, dir)
  assert(ran.status == 0, line .. ": " .. ran.err)
  return ran.out
end

local function trimmed(text) return text:match("^%s*(.-)%s*$") end

-- Adds a row to those of its name, of which overloads have several.
local function add(functions, name, self, total)
  functions[name] = functions[name] or { self = {}, total = {} }
  for kind, share in pairs { self = self, total = total } do
    table.insert(functions[name][kind], share)
    table.sort(functions[name][kind], function(a, b) return a > b end)
  end
end

-- What perf has names for. It calls some stubs a bare "@plt" or `_init`, or by the name of another.
local function reported(dir)
  local functions = {}
  local report = "perf report -i perf.data --stdio --no-inline -g none -t '|' --sort dso,symbol"
  for total, self, _, name in sh(report, dir):gmatch(ROW) do
    name = trimmed(name)
    local is_stub = name:find("@plt$") or name == "_init"
    if not name:find("^0x") and not name:find("^%x+$") and not is_stub then
      add(functions, name, self / 100, total / 100)
    end
  end
  return functions
end

local function ranked(dir)
  local line = cli.json { "-p", "top=0", "hotspots", "perf.data", dir = dir, env = { HOME = dir } }
  local functions = {}
  for _, row in ipairs(line.result.by_symbol) do
    add(functions, (row.symbol:gsub("|", ".")), row.self, row.total)
  end
  return functions, line
end

-- perf's unwinder gives up in a function's epilogue, and at compiled JavaScript. A total may be
-- larger than perf's, but only by the share of the stacks that perf did not follow to their start.
local function slack(method, expected)
  if method == "fp" then return 0 end
  local unfinished = 1
  for name, shares in pairs(expected) do
    if name:find("^__libc_start_main") then unfinished = unfinished - shares.total[1] end
  end
  return math.max(unfinished, 0)
end

-- `landmark` is part of a name that perf must know, so that the comparison is not of nothing.
local function assert_agree(method, expected, found, landmark)
  local seen, allowed = false, { self = 0, total = slack(method, expected) }
  for name, shares in pairs(expected) do
    seen = seen or name:find(landmark, 1, true)
    for kind, list in pairs(shares) do
      for i, share in ipairs(list) do
        local own = found[name] and found[name][kind][i] or 0
        if own > share then own = math.max(own - allowed[kind], share) end
        assert.near(share, own, TOLERANCE, ("%s of %s"):format(kind, name))
      end
    end
  end
  assert(seen, "perf has no " .. landmark)
end

local function recorded(dir, method, command)
  sh(("perf record -o perf.data -e cpu-clock:u -F 4000 -m 8M --call-graph %s %s >/dev/null")
    :format(method, command), dir)
  return dir
end

local scratch = cli.folder()
local trial = shell("perf record -o perf.data -e cpu-clock:u -m 8M true", scratch)

-- A spec, or a pending one if this machine cannot run it.
local function it_with(tool, name, body)
  name = name .. " #slow"
  if trial.status ~= 0 then return pending(name .. ": perf may not record here") end
  if cli.shell(tool .. " --version", { env = { HOME = os.getenv("HOME") } }).status ~= 0 then
    return pending(("%s: %s is not installed"):format(name, tool))
  end
  it(name, body)
end

local built = {}

-- A new folder with the program `app`. A compiler may keep its own files in the real home folder.
local function program(command)
  if not built[command] then
    local dir = cli.folder()
    local ran = cli.shell(command .. " -o app", { dir = dir, env = { HOME = os.getenv("HOME") } })
    assert(ran.status == 0, ran.err)
    built[command] = dir .. "/app"
  end
  local dir = cli.folder()
  sh("cp " .. cli.quote(built[command]) .. " app", dir)
  return dir
end

local C = "cc -O2 " .. cli.quote(SOURCES .. "sort.c")

describe("hotspots agrees with perf report", function()
  for _, language in ipairs {
    { "C", "cc", C, "descend" },
    { "C++", "c++", "c++ -O2 " .. cli.quote(SOURCES .. "shapes.cpp"), "shapes::grow" },
    { "Rust", "rustc", "rustc -O " .. cli.quote(SOURCES .. "words.rs"), "words::checksum" },
  } do
    local name, tool, command, landmark = table.unpack(language)
    for _, method in ipairs { "fp", "dwarf" } do
      it_with(tool, ("on %s, recorded with %s"):format(name, method), function()
        local dir = recorded(program(command), method, "./app")
        local found = ranked(dir)
        assert_agree(method, reported(dir), found, landmark)
        if method == "dwarf" then assert.is_true(found.main.total[1] > 0.9) end
      end)
    end
  end

  for _, method in ipairs { "fp", "dwarf" } do
    it_with("node", "on JavaScript, recorded with " .. method, function()
      local dir = recorded(cli.folder(), method, "sh -c 'echo $$ >pid; exec node --perf-basic-prof "
        .. '"$0"\' ' .. cli.quote(SOURCES .. "primes.js"))
      finally(function() os.remove(("/tmp/perf-%d.map"):format(cli.read(dir .. "/pid"))) end)
      assert_agree(method, reported(dir), ranked(dir), "Prime")
    end)
  end

  it_with("cc", "on a stripped program with a debug file", function()
    local dir = program(C)
    sh("objcopy --only-keep-debug app app.sym; objcopy -S --add-gnu-debuglink=app.sym app", dir)
    recorded(dir, "dwarf", "./app")
    assert_agree("dwarf", reported(dir), ranked(dir), "descend")
  end)

  it_with("cc", "on a stripped program without one", function()
    local dir = program(C)
    sh("strip app", dir)
    local found, line = ranked(recorded(dir, "dwarf", "./app"))
    assert_agree("dwarf", reported(dir), found, "strto")
    cli.assert_says("app: it is stripped", table.concat(line.quality.warnings))
  end)

  it_with("cc", "on a recording without build ids, in the kernel and the vdso too", function()
    local dir = program(C)
    local recording = "perf record -z -o perf.data -e cpu-clock -F 4000 -m 8M --call-graph dwarf"
    sh(recording .. " ./app", dir)
    assert_agree("dwarf", reported(dir), ranked(dir), "descend")
    local statuses = {}
    for _, row in ipairs(cli.json({ "-e", "trace.dso", "perf.data", dir = dir }).result) do
      statuses[row.dso] = row.status
    end
    assert.equal("unchecked", statuses["[vdso]"])
    if sh("perf report -i perf.data --stdio -g none", dir):find("%[k%] [%a_]") then
      assert.equal("found", statuses["[kernel.kallsyms]"])
    end
  end)

  it_with("cc", "on a program that was rebuilt afterwards", function()
    local dir = recorded(program(C), "dwarf", "./app")
    local expected = reported(dir)
    sh("rm app; " .. C .. " -O0 -o app", dir)
    assert_agree("dwarf", expected, ranked(dir), "descend")
    sh("rm -r .debug", dir)
    local found, line = ranked(dir)
    assert.is_nil(found.descend)
    cli.assert_says("another build", table.concat(line.quality.warnings))
  end)
end)
