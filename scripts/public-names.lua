-- Prints today's public names in the form of tests/public-names.txt: an owner, then its names.

local WIDTH = 100

local line, line_owner
for _, entry in ipairs(require "tests.support.public_names") do
  local owner, name = entry:match("^(%S+) (.*)")
  if owner == line_owner and #line + 1 + #name <= WIDTH then
    line = line .. " " .. name
  else
    if line then print(line) end
    line, line_owner = entry, owner
  end
end
print(line)
