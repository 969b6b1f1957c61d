-- tracelua.lock: which packs a project uses, exactly. docs/packs.md defines the format, and
-- tests/packs/format-1 holds a sample that every release must open.
--
-- A lock is { folder, path, store, packs, user }. `packs` maps a name to its entry as it is in the
-- file, with any fields that a later release added. `store` is where the copies are.

local fail = require "tracelua.base.fail"
local files = require "tracelua.base.files"
local lfs = require "lfs"
local lock_json = require "tracelua.packs.lock_json"
local manifest = require "tracelua.packs.manifest"
local versions = require "tracelua.packs.versions"

local lock = { FILE = "tracelua.lock" }

local FORMAT = 1

local function at(folder, store, user)
  local path = folder .. "/" .. lock.FILE
  return { folder = folder, path = path, store = folder .. store, user = user }
end

--- The nearest lock from the current folder up, yet to be read; else the one to start here.
function lock.of_project()
  return at(files.above(lock.FILE) or lfs.currentdir() or ".", "/.tracelua")
end

--- The user's lock, yet to be read; nil for a user without a home.
function lock.of_user()
  local data, home = os.getenv("XDG_DATA_HOME") or "", os.getenv("HOME") or ""
  if not data:find("^/") and home == "" then return nil end
  return at((data:find("^/") and data or home .. "/.local/share") .. "/tracelua", "/packs", true)
end

local function parse(text, wrong)
  if ("\n" .. text):find("\n<<<<<<< ") then wrong("it holds a merge conflict; resolve that") end
  local document, problem = lock_json.decode(text)
  if problem then wrong("it is not JSON: %s", problem) end
  local format = lock_json.is_object(document) and document.format
  if math.type(format) ~= "integer" or format < 1 then
    wrong('it has no "format"')
  elseif format > FORMAT then
    wrong("it is in format %d, and this traceLua reads format %d: upgrade traceLua",
      format, FORMAT)
  elseif not lock_json.is_object(document.packs) then
    wrong('it has no "packs"')
  end
  return document
end

--- Fills in `packs`, which is empty if there is no file. Raises if the file is unusable.
function lock.read(self)
  local function wrong(text, ...) fail.with(fail.SCRIPT, "%s: " .. text, self.path, ...) end
  local kind = files.kind(self.path)
  if kind ~= "file" and files.exists(self.path) then wrong("it is not a file") end
  if kind then
    self.document = parse(files.read(self.path), wrong)
  else
    self.document = { format = FORMAT, packs = lock_json.new_object() }
  end
  self.packs = self.document.packs
  return self
end

local function is_hex(value, length)
  return type(value) == "string" and #value == length and not value:find("[^0-9a-f]")
end

local function is_text(value) return type(value) == "string" and value:find("^[^%c]+$") ~= nil end

local function each_is(check, value)
  if type(value) ~= "table" then return value == nil end
  for _, item in pairs(value) do
    if not check(item) then return false end
  end
  return true
end

local function wrong_field(entry)
  if type(entry) ~= "table" or not versions.is_version(entry.version) then return "version" end
  if not is_hex(entry.sha256, 64) then return "sha256" end
  if not each_is(versions.is_range, entry.requires) then return "requires" end
  if not each_is(is_text, entry.metrics) then return "metrics" end
  if entry.git == nil then
    if not is_text(entry.folder) then return 'git" or "folder' end
    return nil
  end
  if not is_text(entry.git) then return "git" end
  if not (entry.rev == nil or is_text(entry.rev)) then return "rev" end
  if not (is_hex(entry.commit, 40) or is_hex(entry.commit, 64)) then return "commit" end
  return nil
end

--- The entry of a pack that is in the lock, or nil and what is wrong with it.
function lock.entry(self, name)
  local problem, field = manifest.name_problem(name), wrong_field(self.packs[name])
  if problem then return nil, ("in %s, %s"):format(self.path, problem) end
  if field then return nil, ('its entry in %s has no valid "%s"'):format(self.path, field) end
  return self.packs[name]
end

--- Where the copy of a pack is. Each content has a folder of its own, so that writing the lock is
--- the one step that changes which copy is in use.
function lock.copy_of(self, name, entry)
  return ("%s/%s-%s"):format(self.store, name, entry.sha256:sub(1, 16))
end

--- Replaces the file, in one step.
function lock.write(self) files.write(self.path, lock_json.encode(self.document)) end

return lock
