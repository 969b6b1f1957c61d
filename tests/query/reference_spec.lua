local core = require "tracelua.core"
local reference = require "tracelua.reference"
local tracelua = require "tracelua"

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
  for name in pairs(tracelua) do names[#names + 1] = name end
  return names
end

describe("the reference", function()
  local env = setmetatable({ tracelua = tracelua }, { __index = _G })
  setup(function() env.trace = tracelua.load("examples/trace.pb") end)

  for _, section in ipairs(reference) do
    if section.class or section.name == "tracelua" then
      it("names all that is public in " .. section.name, function()
        local documented = {}
        for i, entry in ipairs(section.entries) do documented[i] = entry.name end
        assert.same(sorted(real_names(section)), sorted(documented))
      end)

      for _, entry in ipairs(section.entries) do
        it(("has a working example of %s.%s"):format(section.name, entry.name), function()
          assert.is_string(entry.doc)
          assert.is_string(entry.params and entry.returns or entry.type)
          assert.matches(entry.name, entry.example, 1, true)
          assert.is_not_nil(assert(load("return " .. entry.example, "=example", "t", env))())
        end)
      end
    end
  end
end)
