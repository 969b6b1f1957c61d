-- scripts/check-layers, which `make lint` runs on the project.

local cli = require "tests.support.cli"

local function check(files)
  local script = cli.quote(cli.ROOT .. "/scripts/check-layers")
  return cli.shell(script .. " c lua", { dir = cli.folder(files) })
end

local function include(path) return ('#include "%s"\n'):format(path) end

describe("check-layers", function()
  it("accepts layers, and cycles among the files of one folder", function()
    local ran = check {
      ["c/low/a.c"] = include "c/low/b.h",
      ["c/low/b.c"] = include "c/low/a.h",
      ["c/high/c.c"] = include "c/low/a.h",
      ["lua/low/a.lua"] = '-- not require "high"\nrequire "lfs"',
      ["lua/high/init.lua"] = 'require "low.a"',
    }
    assert.same({ 0, "" }, { ran.status, ran.err })
  end)

  it("names each step of a cycle between nested folders", function()
    local ran = check {
      ["c/top/x/a.c"] = include "c/top/y/b.h",
      ["c/top/y/deep/b.c"] = "\n" .. include "c/top/loose.h",
      ["c/top/loose.c"] = include "c/top/x/a.h",
      ["lua/a.lua"] = "",
    }
    assert.equal(1, ran.status)
    cli.assert_says("c/top/x/ is in a cycle:\n  c/top/x/a.c:1 uses c/top/y/b.h\n"
      .. "  c/top/y/deep/b.c:2 uses c/top/loose.h\n  c/top/loose.c:1 uses c/top/x/a.h", ran.err)
  end)

  it("follows a require inside a function, and one whose name is computed", function()
    local ran = check {
      ["c/a.c"] = "",
      ["lua/x/init.lua"] = 'return function(name) return require("y." .. name) end',
      ["lua/y/a.lua"] = 'return function() return require("x") end',
    }
    assert.equal(1, ran.status)
    cli.assert_says("lua/x/ is in a cycle", ran.err)
  end)
end)
