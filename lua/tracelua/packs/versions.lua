-- Versions of packs, and what one pack may ask of another's.

local versions = {}

local function numbers(text)
  local list = {}
  for digits in text:match("^[%d.]*"):gmatch("%d+") do
    list[#list + 1] = tonumber(digits)
  end
  return list
end

--- Whether it is MAJOR.MINOR.PATCH, perhaps with a suffix such as -rc1, which is never compared.
function versions.is_version(text)
  if type(text) ~= "string" then return false end
  return (text:find("^%d+%.%d+%.%d+$") or text:find("^%d+%.%d+%.%d+[-+][%w.+-]+$")) ~= nil
end

local function parse(wanted)
  local least = wanted:match("^>= *(.*)")
  local rest, parts = ((least or wanted) .. "."):gsub("%d+%.", "")
  if rest == "" and parts <= 3 then return numbers(least or wanted), least ~= nil end
end

--- Whether it is "*" (any), "1.2" (that or a later 1.x) or ">= 1.2" (that or any later).
--- Below 1.0 each minor version may break its users, so "0.4" is that or a later 0.4.x.
function versions.is_range(wanted)
  return wanted == "*" or type(wanted) == "string" and parse(wanted) ~= nil
end

function versions.satisfies(version, wanted)
  if wanted == "*" then return true end
  local has, least, any_major = numbers(version), parse(wanted)
  if not any_major then
    if has[1] ~= least[1] then return false end
    if least[1] == 0 and least[2] and has[2] ~= least[2] then return false end
  end
  for i, number in ipairs(least) do
    if has[i] ~= number then return has[i] > number end
  end
  return true
end

--- Why `found`, a pack or nil, is not the pack `name` that another requires; nil if it is.
function versions.unmet(name, wanted, found)
  local asked = "it requires " .. (wanted == "*" and name or name .. " " .. wanted)
  if not found then return asked .. ", which is missing" end
  if found.problem then return ("%s, which is refused: %s"):format(asked, found.problem) end
  if not versions.satisfies(found.version, wanted) then
    return ("%s, not %s"):format(asked, found.version)
  end
end

return versions
