local cli = require "tests.support.cli"
local library = require "tracelua" and require "tracelua.reference.library"

describe("tracelua.std", function()
  it("documents every public name", function()
    local documented, names = {}, {}
    for i, module in ipairs(library.modules()) do
      names[i], documented[module.name] = module.name, {}
      for _, entry in ipairs(module.entries) do
        assert(entry.doc ~= "", entry.signature .. " has no `---` comment")
        documented[module.name][entry.name] = true
      end
    end
    assert.is_true(documented.ranking.share)
    assert.same(documented, cli.eval(([[(function()
      local public = {}
      for name in (%q):gmatch("%%S+") do
        public[name] = {}
        for key in pairs(require("tracelua.std." .. name)) do public[name][key] = true end
      end
      return public
    end)()]]):format(table.concat(names, " "))))
  end)

  it("has help in the REPL", function()
    local ran = cli.run { cli.TRACE, stdin = 'help("std.ranking")\n' }
    cli.assert_says("ranking.of(rows, column, n)\n  The `n` rows", ran.out)
  end)
end)
