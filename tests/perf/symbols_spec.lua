-- Symbols, without perf: programs are built here, and binutils says where their functions are.

local cli = require "tests.support.cli"
local perf = require "tests.support.perf"

local BUILD_ID, OTHER_ID = ("a1"):rep(20), ("b2"):rep(20)
local BASE, RECORDED = 0x7F0000000000, "/on/the/device/app"

local SOURCE = [[
#include <unistd.h>
static int hidden(void) { return getpid(); }
int method(int) __asm__("_ZN6shapes6Circle4areaEi");
int method(int r) { return r * hidden(); }
int rusty(void) __asm__("_ZN4core3fmt5write17h0123456789abcdefE");
int rusty(void) { return 4; }
int real(void) { return 5; }
int __inner(void) __attribute__((alias("real")));
int weaker(void) __attribute__((weak, alias("real")));
int main(void) { return method(2); }
]]

local function sh(line, dir)
  local ran = cli.shell(line, { dir = dir })
  assert(ran.status == 0, ran.err)
  return ran.out
end

-- The folder of a new program `app`, and the offset in the file of each label of its code.
local function build(flags)
  local dir, offsets = cli.folder { ["app.c"] = SOURCE }, {}
  sh(("cc %s -Wl,--build-id=0x%s app.c -o app"):format(flags, BUILD_ID), dir)
  local listing = sh("LC_ALL=C objdump -dF app", dir)
  for name, offset in listing:gmatch("\n%x+ <([^>]+)> %(File Offset: (%w+)%):") do
    offsets[name] = tonumber(offset)
  end
  return dir, offsets
end

-- A trace with a sample just inside each of those places.
local function sampled(places, mapping, options)
  local w = perf.writer():mmap {
    start = BASE, len = 1 << 24, offset = 0x100, name = mapping.name, build_id = mapping.own_id,
  }
  if mapping.listed_id then w:build_id(mapping.name, mapping.listed_id) end
  for ts, offset in ipairs(places) do w:sample { ts = ts, ip = BASE + offset - 0x100 + 1 } end
  return perf.load(w:file(), options)
end

describe("symbols of an ELF file", function()
  for _, flags in ipairs { "-pie -fPIE", "-no-pie", "-shared -fPIC -Wl,-z,now" } do
    it("are found, and demangled, in one linked with " .. flags, function()
      local dir, at = build(flags)
      local trace = sampled({
        at.hidden, at._ZN6shapes6Circle4areaEi, at._ZN4core3fmt5write17h0123456789abcdefE,
        at.real or at.__inner, at["getpid@plt"], 1 << 23,
      }, { name = dir .. "/app", listed_id = BUILD_ID })
      assert.same({
        { "hidden" }, { "shapes::Circle::area" }, { "core::fmt::write" }, { "real" },
        { "getpid@plt" }, { false },
      }, perf.cells(trace.sample, "symbol"))
      assert.same({ { BUILD_ID, "found" } }, perf.cells(trace.dso, "build_id", "status"))

      sh("objcopy --only-keep-debug app", dir)
      trace = sampled({ at.hidden }, { name = dir .. "/app", listed_id = BUILD_ID })
      assert.equal("hidden", trace.sample[1].symbol)
    end)
  end

  local dir, at = build("")
  local unresolved = ("app+0x%x"):format(at.hidden + 1)

  local function outcome(mapping, symfs)
    local trace = sampled({ at.hidden }, mapping, { symfs = symfs })
    return { trace.sample[1].location, trace.dso[1].status }
  end

  local function symfs(commands)
    local root = cli.folder()
    sh(("app=%s/app; mkdir -p on/the/device; %s"):format(cli.quote(dir), commands), root)
    return root
  end

  it("are used only if the build id matches; the mapping's own outranks the list", function()
    local name = dir .. "/app"
    assert.same({ unresolved, "another build" }, outcome { name = name, listed_id = OTHER_ID })
    assert.same({ unresolved, "another build" },
      outcome { name = name, own_id = OTHER_ID, listed_id = BUILD_ID })
    assert.same({ "hidden", "found" }, outcome { name = name, own_id = BUILD_ID })
  end)

  it("are marked as unchecked if the recording has no build id", function()
    assert.same({ "hidden", "unchecked" }, outcome { name = dir .. "/app" })
    assert.same({ unresolved, "not found" }, outcome({ name = RECORDED }, symfs("cp $app .")))
  end)

  it("are not taken on trust from a file that is newer than the recording", function()
    local root = symfs("cp $app .; touch -d '+1 hour' app")
    assert.same({ unresolved, "modified since" }, outcome { name = root .. "/app" })
    assert.same({ "hidden", "unchecked" }, outcome({ name = "/app" }, root))
    assert.same({ "hidden", "found" }, outcome { name = root .. "/app", listed_id = BUILD_ID })
  end)

  it("follow a debug link without build ids only if its checksum matches", function()
    local linked = "objcopy -R .note.gnu.build-id $app full; "
      .. "objcopy --only-keep-debug full app.sym; "
      .. "objcopy --strip-all --add-gnu-debuglink=app.sym full app"
    assert.equal("hidden", outcome({ name = "/app" }, symfs(linked))[1])
    assert.equal(unresolved, outcome({ name = "/app" }, symfs(linked .. "; echo >>app.sym"))[1])
  end)

  local STRIPPED = "strip $app -o on/the/device/app; "
  local CACHED, DEBUG = ".build-id/a1/" .. BUILD_ID:sub(3), "objcopy --only-keep-debug $app "
  for place, commands in pairs {
    ["at the recorded path"] = "cp $app on/the/device",
    ["by their name alone"] = "cp $app .",
    ["in perf's cache"] = ("mkdir -p %s; cp $app %s/elf"):format(CACHED, CACHED),
    ["in a debug file beside it"] = STRIPPED .. DEBUG .. "on/the/device/app.debug",
    ["in a lone debug file"] = DEBUG .. "on/the/device/app",
    ["in a debug package"] = STRIPPED .. "mkdir -p usr/lib/debug/.build-id/a1; " .. DEBUG
      .. "usr/lib/debug/" .. CACHED .. ".debug",
  } do
    it("are found under --symfs " .. place, function()
      assert.same({ "hidden", "found" },
        outcome({ name = RECORDED, listed_id = BUILD_ID }, symfs(commands)))
    end)
  end

  for status, commands in pairs {
    stripped = STRIPPED,
    ["not found"] = "mkfifo on/the/device/app; echo text >app",
    ["another build"] = "head -c 300 $app >on/the/device/app",
  } do
    it("give way to the file and offset when it is " .. status, function()
      assert.same({ unresolved, status },
        outcome({ name = RECORDED, listed_id = BUILD_ID }, symfs(commands)))
    end)
  end

  it("reach a sandboxed script that did not declare its needs", function()
    local script = cli.folder { ["top.lua"] = 'return #trace.sample:where { symbol = "swap" }' }
    local example = cli.ROOT .. "/examples/profile"
    local line = cli.json { "--symfs", example, script .. "/top.lua", example .. "/perf.data" }
    assert.equal(264, line.result) -- as in `perf report -n`
  end)
end)

describe("symbols of compiled code", function()
  local MAP = "1000 100 old\r\n0x1200 0x10 int a.B.c(int, long)\nnonsense\n1080 10 JS:*new a.js:1\n"
  local function names(pid, symfs)
    local w = perf.writer():mmap { pid = pid, start = 0x1000, len = 0x1000, name = "//anon" }
    for ts, ip in ipairs { 0x1000, 0x1085, 0x1090, 0x120F, 0x1210 } do
      w:sample { ts = ts, pid = pid, ip = ip }
    end
    local trace = perf.load(w:file(), { symfs = symfs })
    return perf.cells(trace.sample, "symbol"), trace.dso[1].status
  end

  it("come from the process's map, in which the latest line counts", function()
    assert.same(
      { { "old" }, { "JS:*new a.js:1" }, { "old" }, { "int a.B.c(int, long)" }, { false } },
      (names(7, cli.folder { ["tmp/perf-7.map"] = MAP })))
  end)

  it("come from /tmp only if the map is the user's or root's", function()
    local pid = (1 << 30) + tonumber(sh("echo $$")) -- which no process has
    assert.equal("no map", select(2, names(pid)))
    local path = cli.write(("/tmp/perf-%d.map"):format(pid), MAP)
    finally(function() os.remove(path) end)
    assert.equal("found", select(2, names(pid)))
    if cli.shell("chown 12345 " .. path).status ~= 0 then return pending("needs root") end
    assert.equal("another user's map", select(2, names(pid)))
    assert.equal("another user's map", select(2, names(pid, "/")))
  end)

  it("come from KSYMBOL records, for as long as the code is there", function()
    local w, at = perf.writer(), 0xFFFFFFFFC0000000
    for i, flags in ipairs { 0, 1, 0 } do
      w:timed(17, w:pack("i8I4I2I2c8", at, 0x40, 1, flags, "bpf_" .. i), { ts = 10 * i })
        :sample { ts = 10 * i + 1, ip = at + 8, misc = perf.KERNEL }
    end
    assert.same({ { "bpf_1" }, { false }, { "bpf_3" } },
      perf.cells(perf.load((w:file())).sample, "symbol"))
  end)
end)

describe("symbols of the kernel", function()
  local TEXT, MODULE = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000
  local recording = perf.writer():build_id("[kernel.kallsyms]", OTHER_ID)
    :mmap { pid = -1, start = TEXT, len = 0x9000, offset = TEXT, name = "[kernel.kallsyms]_text" }
    :mmap { pid = -1, start = MODULE, len = 0x1000, name = "/lib/modules/ext4.ko" }
    :sample { ts = 1, ip = TEXT + 0x110, misc = perf.KERNEL }
    :sample { ts = 2, ip = MODULE + 0x10, misc = perf.KERNEL }
    :sample { ts = 3, ip = TEXT + 0x110, misc = 4 }:file()

  local function load(text)
    local lines = ("%x T _text\n%x t schedule\n%x t idle\n%x t ext4_read\t[ext4]\n")
      :format(text, text + 0x100, text + 0x200, MODULE)
    return perf.load(recording, { kallsyms = perf.save(lines) })
  end

  it("come from a kallsyms file, but not for a guest", function()
    assert.same({ { "schedule" }, { "ext4_read" }, { false } },
      perf.cells(load(TEXT).sample, "symbol"))
  end)

  it("move with the kernel if the file is of another boot", function()
    local trace = load(TEXT + 0x2000000)
    assert.same({ { "schedule" }, { false }, { false } }, perf.cells(trace.sample, "symbol"))
    cli.assert_says("another boot", perf.warnings(trace))
  end)

  it("come from perf's cache, by the kernel's build id", function()
    local cache = cli.folder {
      [".build-id/b2/" .. OTHER_ID:sub(3) .. "/kallsyms"] =
        ("%x T _text\n%x t schedule\n%x t idle\n"):format(TEXT, TEXT + 0x100, TEXT + 0x200),
    }
    assert.equal("schedule", perf.load(recording, { symfs = cache }).sample[1].symbol)
  end)

  it("come with their lines from a vmlinux of that build, wherever the kernel was put", function()
    local dir = cli.folder {
      ["k.c"] = "void _text(void) {}\n__attribute__((aligned(256)))\nvoid schedule(void) {\n"
        .. '  __asm__(".rept 64\\nnop\\n.endr");\n}\n',
    }
    sh("cc -g -nostdlib -static -Wl,-e,_text,--build-id=0x" .. OTHER_ID .. " k.c -o vmlinux", dir)
    assert.same({ "schedule", 4 },
      perf.cells(perf.load(recording, { symfs = dir }).sample, "symbol", "line")[1])
  end)

  it("never come from a running kernel of another build", function()
    assert.same({ { "no kallsyms" }, { "no kallsyms" } },
      perf.cells(perf.load(recording).dso, "status"))
  end)

  it("are refused from a file whose addresses are hidden", function()
    local hidden = perf.save("0000000000000000 T _text\n")
    local line = cli.json { "--kallsyms", hidden, "hotspots", perf.save(recording), status = 3 }
    cli.assert_says("as root", line.error)
  end)
end)
