local cli = require "tests.support.cli"
local tracelua = require "tracelua"

local BUILT_IN = "any boolean fun function integer nil number self string table userdata"

describe("the annotations", function()
  local text, defined

  lazy_setup(function()
    text, defined = cli.run { "annotations" }.out, {}
    assert(load(text, "=annotations", "t", defined))()
  end)

  it("have each function that a script finds in tracelua and plot", function()
    for name, kind in pairs(cli.eval("local t = {} for k, v in pairs(tracelua) do "
      .. "t[k] = type(v) end return t")) do
      assert(kind == "function" and defined.tracelua[name] or text:find("@field " .. name), name)
    end
    for name in pairs(require "tracelua.plot") do
      assert.is_function(defined.plot[name], name)
    end
    assert.is_function(defined.metric)
  end)

  it("have each method", function()
    for _, class in ipairs { "Trace", "Table", "Groups", "Column" } do
      for _, method in ipairs((require("tracelua.core").methods(class:lower()))) do
        cli.assert_says(("function %s:%s("):format(class, method), text)
      end
    end
  end)

  it("have each table and column of a trace", function()
    local trace = tracelua.trace {}
    for _, name in ipairs(trace:tables()) do
      cli.assert_says(("@field %s tracelua.Table.%s "):format(name, name), text)
      local fields = text:match("@class tracelua%.Row%." .. name .. ":(.-)\n\n")
      for _, column in ipairs(trace[name]:columns()) do
        cli.assert_says("@field " .. column .. " ", fields)
      end
    end
  end)

  it("name no type that they do not define", function()
    local known, count = {}, 0
    for name in BUILT_IN:gmatch("%S+") do known[name] = true end
    for name in text:gmatch("@class ([%w_.]+)") do known[name] = true end
    for line in text:gmatch("\n%-%-%-@([^\n#]+)") do
      local types = line:match("^return (.*)") or line:match("^field %S+ (.*)")
        or line:match("^param %S+ (.*)") or line:match("^overload (.*)") or ""
      for name in types:gsub('".-"', ""):gsub("[%w_]+%??:", ""):gmatch("%a[%w_.]*") do
        assert(known[name], name .. " in " .. line)
        count = count + 1
      end
    end
    assert.is_true(count > 300)
  end)
end)
