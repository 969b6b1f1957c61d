-- tests/public-names.txt only grows: add a new name to it, and never take a released one out.

local function absent(names, from)
  local is_there, missing = {}, {}
  for _, name in ipairs(from) do is_there[name] = true end
  for _, name in ipairs(names) do
    if not is_there[name] then missing[#missing + 1] = name end
  end
  return table.concat(missing, "\n")
end

describe("the public names", function()
  local listed, real = {}, nil

  lazy_setup(function()
    real = require "tests.support.public_names"
    for line in io.lines("tests/public-names.txt") do
      local owner, names = line:match("^(%S+)(.*)")
      for name in names:gmatch("%S+") do listed[#listed + 1] = owner .. " " .. name end
    end
  end)

  it("all still exist", function() assert.equal("", absent(listed, real)) end)

  it("are all listed", function() assert.equal("", absent(real, listed)) end)
end)
