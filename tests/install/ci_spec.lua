local cli = require "tests.support.cli"

describe("a step of .ci/run", function()
  local function verdict(command)
    local script = ("logs=%s; . .ci/step; step demo %s"):format(cli.quote(cli.folder()), command)
    return cli.shell("bash -c " .. cli.quote(script), { dir = cli.ROOT }).out
  end

  it("is ok only if it ran and passed", function()
    assert.matches("^ok +demo", verdict("true"))
    assert.matches("^FAILED +demo", verdict("false"))
    assert.equal("SKIPPED demo: no cases\n", verdict("echo skipped: no cases"))
  end)
end)
