-- tests/public-names.txt lists the names of every release so far, and none of them may disappear.
-- A new name needs no entry until it is released: `make public-names` then rewrites the list.

local function released_names()
  local names = {}
  for line in io.lines("tests/public-names.txt") do
    local owner, rest = line:match("^(%S+)(.*)")
    for name in rest:gmatch("%S+") do names[#names + 1] = owner .. " " .. name end
  end
  return names
end

describe("the released names", function()
  it("all still exist", function()
    local exists, missing = {}, {}
    for _, name in ipairs(require "tests.support.public_names") do exists[name] = true end
    local released = released_names()
    for _, name in ipairs(released) do
      if not exists[name] then missing[#missing + 1] = name end
    end
    assert.is_true(#released > 0)
    assert.equal("", table.concat(missing, "\n"))
  end)
end)
