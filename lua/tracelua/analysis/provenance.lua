-- What produced a result, as its saved line records it, so that runs which cannot be compared are
-- never mixed, and a row that `top` cut off is never taken for one that did not exist.

local cuts = require "tracelua.analysis.cuts"
local names = require "tracelua.base.names"
local params = require "tracelua.script.params"
local system = require "tracelua.system"

local provenance = {}

--- The keys of `settings` that stand for options. Limits and -j change no result. Nor are --symfs
--- and --kallsyms here, since two builds that are compared have each their own.
provenance.OPTIONS = { "from", "to", "absolute", "during", "each", "with", "recorded", "machine" }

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
  if options.from or options.to then settings.absolute = options.absolute end
  if options.machine ~= 0 then settings.machine = options.machine end
  if options.recorded then
    local declared = {}
    for _, name in ipairs(options.recorded) do
      declared[name] = true
    end
    settings.recorded = names.of(declared)
  end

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

-- What the metric loaded, and what the scripts of --with did.
local function all_loaded(plan, loaded)
  local lists, all = { loaded }, {}
  for _, script in ipairs(plan.with or {}) do
    table.insert(lists, script.loaded or {})
  end
  for _, list in ipairs(lists) do
    for name, library in pairs(list) do
      all[name] = library
    end
  end
  return all
end

--- Gives a result's record its `settings`, `libraries` and `cut`. `loaded` is the runner's.
function provenance.add(record, plan, loaded)
  local settings = provenance.settings(plan, record.declaration)
  local top = settings.params and settings.params.top
  record.settings = settings
  record.libraries = provenance.libraries(all_loaded(plan, loaded))
  record.cut = cuts.full_tables(record.result, record.declaration, top)
end

return provenance
