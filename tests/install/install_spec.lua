-- `make install`, into a scratch folder. .ci/installed tries the .deb and the rock, as root.

local cli = require "tests.support.cli"
local packs = require "tests.support.packs"

if cli.SANITIZED then return end -- a stock interpreter cannot load that flavour's module unaided

local function make(target, root)
  local line = "unset MAKEFLAGS MAKELEVEL; make -s %s PREFIX=/opt/t DESTDIR=%s"
  packs.sh(cli.ROOT, line:format(target, cli.quote(root)))
end

describe("an installation", function()
  local root, prefix, work

  lazy_setup(function()
    root = cli.folder() .. "/with space"
    make("install", root)
    prefix = root .. "/opt/t"
    work = cli.folder { ["my.pb"] = cli.read(packs.TRACE), ["mydir/x"] = "" }
  end)

  local function sh(line)
    return packs.sh(work, ("P=%s; PATH=$P/bin:/usr/bin:/bin; %s"):format(cli.quote(prefix), line))
  end

  it("has the command, the module and the scripts", function()
    cli.assert_says('"cpu_time":100000', sh("traceLua -f json metrics/cpu.lua my.pb"))
    assert.equal("2", sh([[LUA_CPATH_5_4="$P/lib/lua/5.4/?.so" \
      lua5.4 -e 'print(#require("tracelua").load("my.pb").sched)']]))
    assert.equal(packs.sh(cli.ROOT .. "/scripts", "ls | sed -n /^tracelua-/p"),
      sh('find "$P/bin" -name "tracelua-*" -perm -555 -printf "%f\\n" | sort'))
    cli.assert_says("--tls-cert", sh("tracelua-fleet --help"))
    cli.assert_says("0 failures", sh('traceLua test "$P/share/doc/tracelua/examples/scheduling"'))
  end)

  it("has a manual page without faults, with all that --help has", function()
    local page = sh('groff -man -ww -Tascii -P-cbou -rLL=300n "$P/share/man/man1/traceLua.1" 2>&1')
    assert.is_nil(page:find("troff:"))
    local listed = cli.run { "--help" }.out:match("\nCommands[^\n]*(.-)\n\n")
    local commands = { "run" }
    for name in listed:gmatch("\n  (%a+)") do
      commands[#commands + 1] = name
      cli.assert_says("traceLua " .. name .. " ", page)
    end
    assert.is_true(#commands > 8)
    for _, name in ipairs(commands) do
      for flag in cli.run { name, "--help" }.out:match("\nOptions:.*"):gmatch("%-%-[%a-]+") do
        cli.assert_says(flag, page)
      end
    end
  end)

  -- What is typed, and the one word that completes it.
  local TYPED = {
    { "desc", "describe" }, { "overr", "overrun" }, { "describe overr", "overrun" },
    { "cpu my.", "my.pb" }, { "cpu --max-m", "--max-memory" }, { "-f mark", "markdown" },
    { "pack sy", "sync" }, { "pack add --us", "--user" }, { "pack add my", "mydir" },
    { "compare cpu --base my.", "my.pb" }, { "--symfs my", "mydir" },
    { "-p top=3 overr", "overrun" }, { "--format=js", "json" },
    { "cpu overr" }, { "list --max-r" }, { "--timeout my." }, { "-e 1 overr" },
  }

  it("completes in bash", function()
    local script = [[source "$1"; shift
      for line; do
        read -ra COMP_WORDS <<<"traceLua ${line//=/ = }"
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        $(complete -p traceLua | cut -d' ' -f3) traceLua "${COMP_WORDS[-1]}"
        echo "$line: ${COMPREPLY[*]}"
      done]]
    local words, expected = {}, {}
    for i, case in ipairs(TYPED) do
      words[i], expected[i] = cli.quote(case[1]), case[1] .. ": " .. (case[2] or "")
    end
    assert.equal(table.concat(expected, "\n"),
      sh(('bash -c %s - "$P/share/bash-completion/completions/traceLua" %s')
        :format(cli.quote(script), table.concat(words, " "))))
  end)

  it("completes in zsh", function()
    local words, expected = {}, {}
    for i, case in ipairs(TYPED) do
      words[i] = cli.quote("traceLua " .. case[1])
      expected[i] = "traceLua " .. (case[2] and case[1]:gsub("[^ =]*$", case[2], 1) or case[1])
    end
    local lines = sh(('timeout 120 zsh %s "$P/share/zsh/site-functions" %s')
      :format(cli.quote(cli.ROOT .. "/tests/install/tab.zsh"), table.concat(words, " ")))
    assert.equal(table.concat(expected, "\n"), (lines:gsub("[ /=]\n", "\n")))
  end)

  it("is removed by uninstall, which leaves what is not its own", function()
    cli.write(prefix .. "/share/doc/tracelua/notes", "")
    make("uninstall", root)
    assert.equal("./opt/t/share/doc/tracelua/notes", packs.sh(root, "find . ! -type d"))
  end)
end)
