-- tracelua-fleet with real Dask processes, all of them on 127.0.0.1.

local background = require "tests.support.background"
local cli = require "tests.support.cli"
local fleet = require "tests.support.fleet"
local lfs = require "lfs"
local scripts = require "tests.support.scripts"

local DRIVER = ("%s/scripts/tracelua-fleet --program %s ")
  :format(cli.quote(cli.ROOT), cli.quote(cli.PROGRAM))
local ON_LOOPBACK = " --host 127.0.0.1 --dashboard-address 127.0.0.1:0 --no-dashboard "
  .. "--scheduler-file scheduler.json "

local HAS_DASK = cli.shell([[/usr/bin/python3 -c 'import importlib.util as u, sys
sys.exit(not u.find_spec("distributed"))']]).status == 0

local function with_dask(name, body)
  if not (HAS_DASK or os.getenv("CI")) then return pending(name .. ": Dask is not here") end
  it(name, function()
    assert(HAS_DASK, "python3-distributed is not installed")
    body()
  end)
end

-- Trace N lasts N µs. The metric notes each in `ran`, and from the 60th and the 130th on waits for
-- as long as a file exists, so that a spec knows what is in flight when it kills a process.
local PACK = {
  ["packs/team/pack.lua"] = 'return { name = "team", version = "2.0.0", api = 1 }',
  ["packs/team/lib/hold.lua"] = [[
    return function(number)
      local hold = number >= 130 and "late" or number >= 60 and "early" or "none"
      os.execute(("echo %d >> ran; while [ -e %s ]; do echo > held-%d; sleep 0.1; done")
        :format(number, hold, number))
    end]],
  ["packs/team/metrics/span.lua"] = [[
    return metric { name = "span", version = "1.0.0", run = function(trace)
      if trace.format ~= "perfetto" then require("team.hold")(trace.dur // 1000) end
      assert(trace.dur ~= 33000, "a bug in the metric")
      return { dur = trace.dur, cpu_time = tracelua.run("cpu", trace).cpu_time }
    end }]],
}

local function lines_of(path)
  local lines = {}
  for line in (lfs.attributes(path) and cli.read(path) or ""):gmatch("[^\n]*\n") do
    lines[#lines + 1] = line
  end
  table.sort(lines)
  return lines
end

local function folder_with(numbers)
  local dir = cli.folder(PACK)
  for _, number in ipairs(numbers) do
    cli.write(("%s/in/%03d"):format(dir, number), fleet.trace(number))
  end
  return dir
end

local function await_held(dir, from, count)
  background.await(count .. " held traces", function()
    local held = 0
    for _, name in ipairs(cli.names(dir)) do
      if (tonumber(name:match("^held%-(%d+)")) or 0) >= from then held = held + 1 end
    end
    return held >= count
  end)
end

local function drive(dir, arguments)
  return background.start("driver", dir,
    "env TRACELUA_PATH=packs " .. DRIVER .. "team/span --trust -o out.jsonl " .. arguments)
end

local function local_lines(dir, paths)
  cli.shell("TRACELUA_PATH=packs traceLua team/span --trust -f json -o local.jsonl " .. paths,
    { dir = dir })
  return lines_of(dir .. "/local.jsonl")
end

local function start_scheduler(dir, options)
  local line = "/usr/bin/dask scheduler --port 0" .. ON_LOOPBACK .. (options or "")
  local process = background.start("scheduler", dir, line)
  return process, background.await("the scheduler", function()
    return table.concat(lines_of(dir .. "/scheduler.json")):match('"(%a+://127%.0%.0%.1:%d+)"')
  end)
end

local function start_worker(name, dir, environment, options)
  return background.start(name, dir, ("env %s /usr/bin/dask worker --no-nanny --nthreads 1 %s%s%s")
    :format(environment or "", "--local-directory " .. name, ON_LOOPBACK, options or ""))
end

-- How a port that a process of this spec listens on treats clients with various credentials.
local function ask_identity(dir, port, own_credentials)
  local ran = cli.shell(("%s/tests/fleet/ask-identity %s %s")
    :format(cli.quote(cli.ROOT), port, own_credentials or ""), { dir = dir })
  assert.equal(0, ran.status, ran.err)
  return ran.out
end

local function assert_only_loopback(process, least)
  local listeners = process:listeners()
  assert.is_true(#listeners >= least, "too few listeners were seen")
  for _, address in ipairs(listeners) do
    assert.equal("127.0.0.1", address)
  end
end

describe("tracelua-fleet #slow", function()
  after_each(background.kill_all)

  with_dask("listens only on loopback without a scheduler, and resumes after SIGTERM", function()
    local dir, paths = folder_with { 1, 2, 60 }, [[-- in "-a 'b\" \$c" ]] .. "'caf\195'"
    cli.write(dir .. "/-a 'b\" $c", fleet.trace(3))
    cli.write(dir .. "/caf\195", fleet.trace(4))
    cli.write(dir .. "/early", "")
    local driver = drive(dir, "-j 2 " .. paths)
    await_held(dir, 60, 1)
    assert_only_loopback(driver, 2) -- the scheduler and the worker
    background.await("four lines", function() return lines_of(dir .. "/out.jsonl")[4] end)
    local status, said = drive(dir, paths):finish()
    assert.equal(2, status)
    cli.assert_says("another tracelua-fleet is writing out.jsonl", said)

    assert.equal(130, (driver:kill("TERM")))
    os.remove(dir .. "/early")
    assert.equal(0, (drive(dir, paths):finish()))
    assert.same(local_lines(dir, paths), lines_of(dir .. "/out.jsonl"))
  end)

  with_dask("turns away from its own cluster a client without its credentials", function()
    local dir = folder_with { 60 }
    cli.write(dir .. "/early", "")
    local driver = drive(dir, "in")
    await_held(dir, 60, 1)
    local _, ports = driver:listeners()
    assert.equal(2, #ports) -- the scheduler and the worker, and no HTTP server
    local expected = "plain: refused\nanonymous: refused\nforeign: refused\n"
    for _, port in ipairs(ports) do
      assert.equal(expected, ask_identity(dir, port))
    end
    os.remove(dir .. "/early")
    assert.equal(0, (driver:finish()))
  end)

  with_dask("uses a cluster that is set up with TLS as in the manual", function()
    local dir = folder_with { 1, 2 }
    local manual = cli.read(cli.ROOT .. "/docs/fleet.md")
    local made = cli.shell((manual:match("%$ (%(umask 077.-%))\n")), { dir = dir })
    assert.equal(0, made.status, made.err)
    local tls = " --tls-ca-file cluster.pem --tls-cert cluster.pem --tls-key cluster.key "
    local _, address = start_scheduler(dir, "--protocol tls" .. tls)
    start_worker("only", dir, "", tls)

    local status, said = drive(dir, "in --scheduler " .. address):finish()
    assert.equal(2, status, said)
    cli.assert_says("needs --tls-ca-file", said)
    assert.equal("plain: refused\nanonymous: refused\nforeign: refused\nown: answered\n",
      ask_identity(dir, address:match("%d+$"), "cluster.pem cluster.key"))
    status, said = drive(dir, "in --scheduler " .. address .. tls):finish()
    assert.equal(0, status, said)
    assert.same(local_lines(dir, "in"), lines_of(dir .. "/out.jsonl"))
  end)

  with_dask("does again only the traces that have changed, and keeps one that is gone", function()
    local dir = folder_with { 1, 2, 3 }
    local paths = "in/001 in/002 in/003"
    assert.equal(0, (drive(dir, paths):finish()))
    cli.shell("cp -p in/002 old", { dir = dir })
    cli.write(dir .. "/in/002", fleet.trace(9)) -- of the same size, and given its old date
    cli.shell("touch -r old in/002", { dir = dir })
    local expected = local_lines(dir, paths)
    cli.shell("rm ran in/003", { dir = dir })
    for _ = 1, 2 do
      assert.equal(0, (drive(dir, paths):finish()))
      assert.same(expected, lines_of(dir .. "/out.jsonl"))
      assert.equal("9\n", cli.read(dir .. "/ran"))
    end
  end)

  with_dask("gives each of 200 traces one line, though a worker and the driver die", function()
    local numbers = {}
    for number = 1, 200 do
      numbers[number] = number
    end
    local dir = folder_with(numbers)
    for name, text in pairs {
      ["in/007"] = "", ["in/077"] = ("\0\255junk"):rep(99), ["in/150"] = cli.read(scripts.LOSSY),
      ["in/177"] = cli.read(scripts.LOSSY):sub(1, -50), early = "", late = "",
    } do
      cli.write(dir .. "/" .. name, text)
    end
    local workers = { start_worker("first", dir), start_worker("second", dir) }
    local scheduler, address = start_scheduler(dir)
    local driver = drive(dir, "in --scheduler " .. address)

    await_held(dir, 60, 2)
    for _, process in ipairs { scheduler, table.unpack(workers) } do
      assert_only_loopback(process, 2)
    end
    workers[1]:kill()
    os.remove(dir .. "/early")
    await_held(dir, 130, 1)
    driver:kill()
    local text = cli.read(dir .. "/out.jsonl")
    cli.write(dir .. "/out.jsonl", text:sub(1, -10))
    local done = lines_of(dir .. "/out.jsonl")
    assert.is_true(#done > 100 and #done < 150, #done)

    os.remove(dir .. "/ran")
    os.remove(dir .. "/late")
    local status, said = drive(dir, "in --scheduler " .. address):finish()
    assert.equal(0, status, said)
    cli.assert_says(("out.jsonl:%d is cut short"):format(#done + 1), said)
    cli.assert_says("200 traces are in out.jsonl: 195 complete, 1 damaged, 3 failed, 1 lossy", said)
    local again = "\n" .. cli.read(dir .. "/ran")
    for _, line in ipairs(done) do
      assert.is_nil(again:find("\n" .. line:match('"in/0*(%d+)"') .. "\n"), line)
    end
    assert.equal(200, #lines_of(dir .. "/out.jsonl"))
    assert.same(local_lines(dir, "in"), lines_of(dir .. "/out.jsonl"))
  end)

  with_dask("ends with a message when its scheduler dies", function()
    local dir = folder_with { 60 }
    cli.write(dir .. "/early", "")
    start_worker("only", dir)
    local scheduler, address = start_scheduler(dir)
    local driver = drive(dir, "in --scheduler " .. address)
    await_held(dir, 60, 1)
    scheduler:kill()
    local status, said = driver:finish()
    os.remove(dir .. "/early")
    assert.equal(4, status)
    cli.assert_says("the scheduler was lost; run this again to resume", said)
  end)

  with_dask("refuses a worker that has another version", function()
    local dir = folder_with { 1 }
    cli.write(dir .. "/shim", '#!/bin/sh\n[ "$OLD" ] && exec echo traceLua 0.0.1\nexec '
      .. cli.quote(cli.PROGRAM) .. ' "$@"\n')
    cli.shell("chmod +x shim", { dir = dir })
    start_worker("old", dir, "OLD=1")
    local _, address = start_scheduler(dir)
    local status, said = drive(dir, "in --program ./shim --scheduler " .. address):finish()
    assert.equal(2, status)
    assert.matches("the worker tcp://127.0.0.1:%d+ has traceLua 0.0.1, and this is traceLua", said)
  end)

  with_dask("gives a trace whose process dies the line that a local run does", function()
    local dir = folder_with { 1, 2 }
    cli.write(dir .. "/packs/team/lib/hold.lua",
      'return function(number) if number == 2 then os.execute("kill -9 $PPID") end end')
    assert.equal(0, (drive(dir, "in"):finish()))
    cli.assert_says("its process was ended", cli.read(dir .. "/out.jsonl"))
    assert.same(local_lines(dir, "in"), lines_of(dir .. "/out.jsonl"))
  end)
end)

describe("tracelua-fleet, before it needs a cluster", function()
  local DONE = fleet.line("a", "{}") .. fleet.line("./b", "{}")

  local function run(saved, arguments, dir)
    dir = dir or fleet.folder { a = "", b = "", out = saved }
    local ran = cli.shell(DRIVER .. "probe.lua a b -o out " .. (arguments or ""), { dir = dir })
    return ran.status, ran.err, cli.read(dir .. "/out"), dir
  end

  it("finds everything done, however the file was saved", function()
    for _, saved in ipairs { "\u{FEFF}" .. DONE:gsub("\n", "\r\n\r\n"), DONE:sub(1, -2) } do
      local status, said, left = run(saved)
      assert.same({ 0, (saved:gsub("}$", "}\n")) }, { status, left })
      cli.assert_says("2 of 2 traces are in out: 2 complete", said)
    end
  end)

  it("leaves alone a file that is not its own", function()
    for saved, cause in pairs {
      ["my notes"] = "out:1 is not a result",
      [DONE:sub(1, 20) .. "\n" .. DONE] = "out:1 is not a result",
      [DONE:gsub("1%.0%.0", "0.9.0")] = "out:1 is from probe 0.9.0, and this is probe 1.0.0",
    } do
      local status, said, left = run(saved)
      assert.same({ 2, saved }, { status, left })
      cli.assert_says(cause, said)
    end
  end)

  it("does not resume with other parameters", function()
    local _, _, _, dir = run(DONE, "-p scale=2")
    assert.equal(0, (run(DONE, "-p scale=2 --timeout 1h", dir)))
    local status, said = run(DONE, "-p scale=3", dir)
    assert.equal(2, status)
    cli.assert_says("begun with other options", said)
  end)

  it("matches the options of saved lines by value, and names one that differs", function()
    local dir = fleet.folder { a = fleet.trace(1), b = fleet.trace(2) }
    cli.shell("traceLua probe.lua -f json -o out --to 1s a b", { dir = dir })
    assert.equal(0, (run(nil, "--to 1s", dir)))
    assert.equal(0, (run(nil, "--to 1000ms -p scale=1", dir)))
    for options, cause in pairs {
      ["--to 2s"] = "--to was 1000000000, and is 2000000000 now",
      ["--to 1s -p scale=2"] = "the parameter 'scale' was 1, and is 2 now",
    } do
      local status, said = run(nil, options, dir)
      assert.equal(2, status)
      cli.assert_says(cause, said)
    end
  end)

  it("does not resume once a pack's library has changed", function()
    local dir = folder_with { 1 }
    local function resume()
      return cli.shell("TRACELUA_PATH=packs " .. DRIVER .. "team/span --trust -o local.jsonl in",
        { dir = dir })
    end
    local_lines(dir, "in")
    cli.write(dir .. "/packs/team/lib/unused.lua", "return 1")
    assert.equal(0, resume().status)
    cli.write(dir .. "/packs/team/lib/hold.lua", "return function() end")
    local ran = resume()
    assert.equal(2, ran.status)
    cli.assert_says("used team.hold, which has changed in the pack 'team'", ran.err)
  end)

  it("refuses TLS options that would go unused, and a read-only output", function()
    assert.equal(2, (run(DONE, "--tls-ca-file a --tls-cert a")))
    assert.equal(2, (run(DONE, "--tls-ca-file a --tls-cert a --scheduler tcp://127.0.0.1:0")))
    local _, _, _, dir = run(DONE)
    cli.shell("chmod a-w out", { dir = dir })
    assert.equal(2, (run(DONE, "", dir)))
  end)

  it("says so if the output has lines of other traces", function()
    local _, said = run(DONE .. fleet.line("elsewhere/a", "{}"))
    cli.assert_says("also has lines of traces that were not named here: 1", said)
  end)

  it("needs an output that can be resumed", function()
    for _, output in ipairs { "-", ".", "/dev/null", "no/folder", "a" } do
      assert.equal(2, (run("", "-o " .. output)))
    end
  end)

  it("has traceLua check the parameters", function()
    local status, said = run("", "-p scael=2")
    assert.equal(2, status)
    cli.assert_says("did you mean 'scale'?", said)
  end)
end)

describe("a bundle", function()
  local dir = cli.folder(PACK)
  cli.write(dir .. "/a.lua", 'require "team.hold" return { ("\255é"):byte(1, -1) }')
  cli.shell("TRACELUA_PATH=packs traceLua bundle a.lua -o a.json", { dir = dir })

  it("keeps each byte of its script, and has the packs' modules", function()
    local line = cli.json { "--bundle", "a.json", scripts.TINY, dir = dir }
    assert.same({ 255, 195, 169 }, line.result)
  end)

  -- These files are never to be rewritten: they stand for those that users have kept.
  it("of release 0.1.0 still runs", function()
    cli.write(dir .. "/trace", fleet.trace(5))
    for _, name in ipairs { "cpu", "pack" } do
      local path = ("%s/tests/fleet/bundle-%s-0.1.0.json"):format(cli.ROOT, name)
      assert.equal(5000, cli.json({ "--bundle", path, "trace", dir = dir }).result.cpu_time)
    end
  end)

  it("of a built-in metric of release 0.1.0 runs today's, whose modules it needs", function()
    local lossy = cli.ROOT .. "/tests/traces/overrun.pftrace"
    local kept = cli.json { "--bundle", cli.ROOT .. "/tests/fleet/bundle-cpu-0.1.0.json", lossy }
    local today = cli.json { "cpu", lossy }
    assert.same({ today.version, today.result, today.quality },
      { kept.version, kept.result, kept.quality })
  end)

  it("of an earlier version runs, unless a driver sent it", function()
    local earlier = cli.read(dir .. "/a.json"):gsub('"tracelua":"[^"]*"', '"tracelua":"0.0.9"')
    cli.write(dir .. "/earlier.json", earlier)
    cli.write(dir .. "/sent.json", '{"same_version":true,' .. earlier:sub(2))
    assert.equal(0, cli.run({ "--bundle", "earlier.json", scripts.TINY, dir = dir }).status)
    assert.equal(2, cli.run({ "--bundle", "sent.json", scripts.TINY, dir = dir }).status)
  end)

  it("of a later version is refused", function()
    cli.write(dir .. "/b.json", (cli.read(dir .. "/a.json"):gsub('"tracelua":"', "%09.")))
    local ran = cli.run { "--bundle", "b.json", scripts.TINY, dir = dir }
    assert.equal(2, ran.status)
    cli.assert_says("the bundle is for traceLua 9.", ran.err)
  end)
end)
