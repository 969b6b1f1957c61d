-- The public API: what `require "tracelua"` gives, and what scripts see as `tracelua`.
-- lua/tracelua/reference documents each name.

local core = require "tracelua.core"

local tracelua = {
  version = core.version,
  null = core.null,
  table = core.table,
  duration = core.duration,
  expr = core.expr,
  type = core.type,
}

function tracelua.trace(spec) return require("tracelua.script.fixture")(spec) end

function tracelua.load(path, options)
  local trace, problem = core.load(path, options)
  return trace or error(("%s: %s"):format(path, problem), 2)
end

function tracelua.format(value, unit, origin)
  return require("tracelua.base.units").format(value, unit, origin)
end

function tracelua.nearest(name, names)
  local list = {}
  for i = 1, #names do
    list[#list + 1] = type(names[i]) == "string" and not names[i]:find("\0") and names[i] or nil
  end
  return core.nearest((name:gsub("[*?]", "")), list)
end

-- Inside a script, tracelua.guest.api replaces this.
function tracelua.run(name, trace, params)
  return require("tracelua.run.runner").result(name, trace, params)
end

return tracelua
