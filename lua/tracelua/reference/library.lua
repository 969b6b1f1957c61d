-- The reference of tracelua.std, read from the library's own comments: a module's first paragraph,
-- and the `---` lines above each public name. Plain `--` lines after those are for maintainers.

local embedded = require "tracelua.embedded"

local library = {}

local function joined(comment) return (comment:gsub("\n%-+ ", " "):gsub("^%-+ ", "")) end

local function entries_of(name, source)
  local entries, doc = {}, {}
  for line in source:gmatch("([^\n]*)\n") do
    local signature = line:match("^function (" .. name .. "%.[%w_]+%b())")
      or line:match("^(" .. name .. "%.[%w_]+) =")
    if signature then
      table.insert(entries, {
        name = signature:match("%.([%w_]+)"), signature = signature, doc = table.concat(doc, " "),
      })
    end
    if line:find("^%-%-%- ") then
      table.insert(doc, line:sub(5))
    elseif not line:find("^%-%-") then
      doc = {}
    end
  end
  return entries
end

--- Each module's `name`, `doc` and `entries`, which have a `name`, a `signature` and a `doc`.
function library.modules()
  local modules = {}
  for i, name in ipairs(embedded.modules("tracelua/std")) do
    local source = embedded.read("tracelua/std/" .. name .. ".lua")
    local doc = joined(source:match("^(.-)\n%-*\n"))
    modules[i] = { name = name, doc = doc, entries = entries_of(name, source) }
  end
  return modules
end

return library
