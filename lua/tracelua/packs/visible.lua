-- The packs that can be used from here. Of two with one name, the first of these hides the other:
-- the one being written, the project's lock, TRACELUA_PATH, the user's lock.
--
-- A pack is { name, scope, source, metrics }. `visible.load` adds `texts` and its manifest's
-- version, summary and requires, or else `problem`. One from a lock also has its `entry`.

local content = require "tracelua.packs.content"
local fail = require "tracelua.base.fail"
local files = require "tracelua.base.files"
local lock = require "tracelua.packs.lock"
local manifest = require "tracelua.packs.manifest"
local names = require "tracelua.base.names"
local source = require "tracelua.packs.source"
local store = require "tracelua.packs.store"
local versions = require "tracelua.packs.versions"

local visible = {}

local function problem_of(step, ...)
  local done, caught = pcall(step, ...)
  return not done and select(2, fail.explain(caught)) or nil
end

local function fill(pack, texts)
  pack.metrics = content.metrics(texts)
  local fields = manifest.parse(texts["pack.lua"])
  pack.texts, pack.version, pack.summary = texts, fields.version, fields.summary
  pack.requires = fields.requires
  return fields.name
end

-- Only its manifest knows its name. A broken one goes by its folder's.
local function from_folder(folder, scope)
  local pack = { name = files.last_name(folder), scope = scope, source = folder, metrics = {} }
  pack.problem = problem_of(function() pack.name = fill(pack, content.read(folder)) end)
  return pack
end

local function add_locked(list, pins)
  for _, name in ipairs(names.of(store.hold(pins).packs)) do
    local entry, problem = lock.entry(pins, name)
    local pack = { name = name, scope = pins.user and "user" or "project", problem = problem }
    pack.pins, pack.entry, pack.metrics = pins, entry, entry and entry.metrics or {}
    if entry then
      pack.version, pack.source = entry.version, source.say(entry)
    end
    list[#list + 1] = pack
  end
end

local function is_pack(folder) return files.kind(folder .. "/pack.lua") ~= nil end

local function add_path(list, folder)
  if is_pack(folder) then return table.insert(list, from_folder(files.real(folder), "path")) end
  for _, name in ipairs(files.names(folder)) do
    local path = folder .. "/" .. name
    if is_pack(path) then list[#list + 1] = from_folder(path, "path") end
  end
end

local found, own -- what `search` found; the pack that `work_on` chose

local function search()
  local here = not own and files.above("pack.lua")
  local list, problems = { own or here and from_folder(here, "local") or nil }, {}
  -- Without the project's lock, there is no telling which of the others it would have hidden.
  problems[1] = problem_of(add_locked, list, lock.of_project())
  if problems[1] then return list, problems end
  for folder in (os.getenv("TRACELUA_PATH") or ""):gmatch("[^:]+") do
    local problem = problem_of(add_path, list, folder)
    problems[#problems + 1] = problem and "TRACELUA_PATH: " .. problem
  end
  local user = lock.of_user()
  problems[#problems + 1] = user and problem_of(add_locked, list, user)
  return list, problems
end

--- Every pack, with `hidden` set on those that are, and what went wrong in looking for them.
function visible.all()
  if found then return found.list, found.problems end
  local list, problems = search()
  found = { list = list, problems = problems, by_name = {} }
  for _, pack in ipairs(list) do
    pack.hidden = found.by_name[pack.name]
    found.by_name[pack.name] = pack.hidden or pack
  end
  return list, problems
end

function visible.named(name) return visible.all() and found.by_name[name] end

--- Makes the pack in a folder the one being written, in place of any around the current folder.
function visible.work_on(folder)
  own, found = from_folder(files.real(folder), "local"), nil
  return own
end

local function read_copy(pack)
  local name = fill(pack, store.read(pack.pins, pack.name, pack.entry))
  if name ~= pack.name then fail.with(fail.SCRIPT, "the lock pins the pack '%s' there", name) end
end

--- Reads a pack and what it requires, once. Returns it, with `problem` if it must not run.
function visible.load(pack)
  if not pack or pack.problem or pack.loaded then return pack end
  pack.loaded = true
  if pack.entry then pack.problem = problem_of(read_copy, pack) end
  for _, name in ipairs(names.of(pack.requires or {})) do
    pack.problem = pack.problem
      or versions.unmet(name, pack.requires[name], visible.load(visible.named(name)))
  end
  return pack
end

return visible
