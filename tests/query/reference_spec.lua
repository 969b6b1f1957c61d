local tracelua = require "tracelua" -- first: it lets `require` find the rest
local cli = require "tests.support.cli"
local core = require "tracelua.core"
local reference = require "tracelua.reference"

local MODULES = { tracelua = tracelua, plot = require "tracelua.plot" }

local function sorted(list)
  table.sort(list)
  return list
end

local function real_names(section)
  local names = {}
  if section.class then
    local methods, fields = core.methods(section.name)
    return table.move(fields, 1, #fields, #methods + 1, methods)
  end
  for name in pairs(MODULES[section.name]) do names[#names + 1] = name end
  return names
end

describe("the reference", function()
  local env = setmetatable({ tracelua = tracelua, plot = MODULES.plot }, { __index = _G })
  setup(function() env.trace = tracelua.load("examples/trace.pb") end)

  for _, section in ipairs(reference) do
    if section.class or MODULES[section.name] then
      it("names all that is public in " .. section.name, function()
        local documented = {}
        for _, entry in ipairs(section.entries) do
          if not entry.in_scripts then table.insert(documented, entry.name) end
        end
        assert.same(sorted(real_names(section)), sorted(documented))
      end)

      for _, entry in ipairs(section.entries) do
        it(("has a working example of %s.%s"):format(section.name, entry.name), function()
          assert.is_string(entry.doc)
          assert.is_string(entry.params and entry.returns or entry.type)
          assert.matches(entry.name, entry.example, 1, true)
          if entry.in_scripts then return end
          assert.is_not_nil(assert(load("return " .. entry.example, "=example", "t", env))())
        end)
      end
    end
  end

  it("names all that a script has beside Lua's own", function()
    local documented = { tracelua = true, plot = true, _ENV = true }
    for _, section in ipairs(reference) do
      for _, entry in ipairs(section.entries) do
        documented[section.globals and entry.name or section.name .. "." .. entry.name] = true
      end
    end
    local dir = cli.folder { ["names.lua"] = [[
      local names = {}
      for name in pairs(_G) do names[#names + 1] = name end
      for name in pairs(tracelua) do names[#names + 1] = "tracelua." .. name end
      return names]] }
    local names = cli.json({ "names.lua", cli.TRACE, dir = dir }).result
    assert.is_true(#names > 30)
    for _, name in ipairs(names) do
      assert(documented[name] or _G[name], name .. " is not in the reference")
    end
  end)

  it("has only examples that work in the REPL", function()
    local lines = {}
    for _, section in ipairs(reference) do
      for _, entry in ipairs(section.entries) do
        lines[#lines + 1] = entry.example
      end
    end
    local ran = cli.run { "-q", "-f", "json", cli.TRACE, dir = cli.ROOT,
      stdin = "local _ = " .. table.concat(lines, "\nlocal _ = ") }
    assert.equal(0, ran.status, ran.err)
  end)

  it("is what the generated pages say; `make docs` rewrites them", function()
    local folder = cli.folder()
    local line = "LUA_CPATH=%s/?.so lua5.4 scripts/docs.lua %s"
    assert(os.execute(line:format(cli.quote(cli.BUILD), cli.quote(folder))))
    assert.same({ "api.md", "library.md", "tables.md" }, cli.names(folder))
    for _, name in ipairs(cli.names(folder)) do
      assert(cli.read(folder .. "/" .. name) == cli.read("docs/" .. name), name .. " is stale")
    end
  end)
end)
