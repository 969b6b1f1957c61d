-- A metric that is run only for its findings may skip the rest of its work.

local cli = require "tests.support.cli"

describe("a metric that is run for its findings", function()
  local SCRIPT = [[
    local found = {}
    for _, entry in ipairs(tracelua.metrics(trace)) do
      if entry.available and entry.name ~= "summary" then
        if params.how == "brief" then
          found[entry.name] = tracelua.findings(entry.name, trace) or false
        else
          local ran, result = pcall(tracelua.run, entry.name, trace)
          found[entry.name] = ran and (result.findings or {})
        end
      end
    end
    return found
  ]]

  it("gives the findings, warnings and quality of a whole run #slow", function()
    local script = cli.write(cli.folder() .. "/all.lua", SCRIPT)
    for _, trace in ipairs { cli.TRACE, cli.ROOT .. "/examples/android.pb" } do
      local whole = cli.json { script, trace, "-p", "how=whole" }
      local brief = cli.json { script, trace, "-p", "how=brief" }
      assert.is_truthy(next(whole.result))
      assert.same(whole.result, brief.result)
      assert.same(whole.quality, brief.quality)
    end
  end)

  it("is told so, but not a metric that it runs", function()
    local function telling(name, more)
      return ([[return metric { name = "%s", run = function(trace, _, brief)
        return { findings = { "%s " .. tostring(brief), %s } } end }]]):format(name, name, more)
    end
    local dir = cli.folder {
      ["outer.lua"] = telling("outer", 'tracelua.run("./inner.lua", trace).findings[1]'),
      ["inner.lua"] = telling("inner", ""),
    }
    local ran = cli.json { "--trust", "-e", 'tracelua.findings("./outer.lua", trace)', cli.TRACE,
      dir = dir }
    assert.same({ "outer true", "inner false" }, ran.result)
  end)
end)
