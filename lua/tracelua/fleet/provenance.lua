-- What produced a result, as its saved line records it, so that runs which cannot be compared are
-- never mixed, and a row that `top` cut off is never taken for one that did not exist.

local names = require "tracelua.names"
local params = require "tracelua.params"
local shape = require "tracelua.shape"
local system = require "tracelua.system"

local provenance = {}

--- The keys of `settings` that stand for options. Limits and -j change no result. Nor are --symfs
--- and --kallsyms here, since two builds that are compared have each their own.
provenance.OPTIONS = { "from", "to", "during", "each", "with" }

local DIGEST_LENGTH = 16

-- A checkout with CRLF holds the same code.
local function digest(source)
  return system.sha256((source:gsub("\r\n", "\n"))):sub(1, DIGEST_LENGTH)
end

--- The version of a script's pack and a digest of its text, such as "1.2.0 9f86d081884c7d65".
function provenance.fingerprint(script)
  return script.pack.version .. " " .. digest(script.source)
end

--- The fingerprints of the modules and metrics of packs that a run loaded, by name; or nil.
function provenance.libraries(loaded)
  local fingerprints = {}
  for name, script in pairs(loaded or {}) do
    fingerprints[name] = provenance.fingerprint(script)
  end
  return next(fingerprints) and fingerprints
end

--- The value of each parameter, defaults included, and of each of OPTIONS that is in force.
--- `plan.with` lists the scripts of --with, which are known by their text.
function provenance.settings(plan, declaration)
  local options = plan.options
  local settings = { to = options.to, during = options.during, each = options.each }
  if options.from ~= 0 then settings.from = options.from end

  local values
  if declaration then
    values = params.bind(declaration, options.param or {})
  else
    values = params.guess(options.param or {})
  end
  if values and next(values) then settings.params = values end

  for i, script in ipairs(plan.with or {}) do
    settings.with = settings.with or {}
    settings.with[i] = digest(script.source)
  end
  return settings
end

--- Whether a metric has a numeric parameter `top`, which by convention limits its tables' rows.
function provenance.has_top(declaration)
  local top = declaration and declaration.params and declaration.params.top
  return top ~= nil and (top.type == "integer" or top.type == "number")
end

local function row_count(value)
  local kind = shape.kind(value)
  if kind == "table" or kind == "list" then return #value end
  return 0
end

--- The sorted names of the keyed tables that `top` may have cut, or nil if there are none.
---
--- They are those that have at least `top` rows. That asks nothing of how the metric ranks and cuts
--- (by head, by top, for each group, or in a Lua list), and needs no second run. It errs on the
--- safe side, for a table that is that long by itself.
function provenance.cut_tables(result, declaration, top)
  if not provenance.has_top(declaration) or type(result) ~= "table" then return nil end
  if not top or top <= 0 then return nil end
  local cut = {}
  for _, name in ipairs(names.of(declaration.outputs)) do
    if declaration.outputs[name].key and row_count(result[name]) >= math.floor(top) then
      cut[#cut + 1] = name
    end
  end
  return cut[1] and cut
end

--- Gives a result's record its `settings`, `libraries` and `cut`. `loaded` is the runner's.
function provenance.add(record, plan, loaded)
  local settings = provenance.settings(plan, record.declaration)
  local top = settings.params and settings.params.top
  record.settings = settings
  record.libraries = provenance.libraries(loaded)
  record.cut = provenance.cut_tables(record.result, record.declaration, top)
end

return provenance
