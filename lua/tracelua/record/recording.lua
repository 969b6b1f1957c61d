-- What a recorder must enable for each name that a metric may list in `needs` or `uses`, or give to
-- tracelua.missing. Each subject of the parser declares its own; see tl_recipe. Any other name is
-- taken for a kernel event.
--
--   events   the kernel's, as group/name
--   config   a list of { source, block, lines }: what Perfetto's data sources need besides
--   note     what a Perfetto config cannot say
--   within   for a topic, such as "psi": the table that holds it
--   tracks   globs, by column of `track`, that show that the topic was recorded
--   also     a further event that shows so

local core = require "tracelua.core"

local function split(text, separator)
  local parts = {}
  for part in (text or ""):gmatch("[^" .. separator .. "]+") do
    parts[#parts + 1] = part
  end
  return parts
end

local function globs_by_column(text)
  local globs = {}
  for _, line in ipairs(split(text, "\n")) do
    local column, glob = line:match("(.-)=(.*)")
    globs[column] = globs[column] or {}
    table.insert(globs[column], glob)
  end
  return globs
end

local recipes = {}
for _, recipe in ipairs(core.recipes()) do
  recipe.events = split(recipe.events, " ")
  recipe.tracks = globs_by_column(recipe.tracks)
  for _, config in ipairs(recipe.config) do
    config.lines = split(config.lines, "\n")
  end
  recipes[recipe.name] = recipe
end
return recipes
