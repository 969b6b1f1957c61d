-- The copies of a lock's packs. A copy is written aside and renamed into place, and an old one goes
-- only after the lock has stopped naming it: an interrupted command leaves both whole.
--
-- A run reads the lock first and a copy only when it needs it. So it holds a shared lock on the
-- folder of copies until it ends, and while any run does, old copies are left for a later sweep.

local content = require "tracelua.packs.content"
local fail = require "tracelua.base.fail"
local files = require "tracelua.base.files"
local lock = require "tracelua.packs.lock"
local system = require "tracelua.system"

local store = {}

--- The content of a pack's copy. Raises unless it is what the entry pins.
function store.read(pins, name, entry)
  local folder = lock.copy_of(pins, name, entry)
  local sync = "traceLua pack sync" .. (pins.user and " --user" or "")
  if not files.kind(folder) then fail.with(fail.SCRIPT, "it is not installed; run %s", sync) end
  local read, texts = pcall(content.read, folder)
  if read and content.digest(texts) == entry.sha256 then return texts end
  fail.with(fail.SCRIPT, "%s no longer matches the SHA-256 in %s%s; %s restores it",
    folder, lock.FILE, read and "" or (" (%s)"):format(texts), sync)
end

local held = {} -- the folders of copies that this process keeps from being swept, open

--- Reads the lock, and keeps the copies that it names in place until the process ends.
function store.hold(pins)
  if files.kind(pins.store) == "directory" and not held[pins.store] then
    local folder = io.open(pins.store, "r") -- reading a copy will say what is wrong
    if folder then system.lock(folder, "shared") end
    held[pins.store] = folder
  end
  return lock.read(pins)
end

local Store = {}
Store.__index = Store

--- Reads the lock, to change it and its copies; to be held in a <close> variable. It waits for any
--- other command that is doing the same.
function store.open(pins)
  files.make_folder(pins.folder)
  local mutex = files.open(pins.folder, "r")
  system.lock(mutex, "wait") -- a file system without locks leaves us to take our chances
  -- It may have come with a clone, and we are about to write and delete there.
  if files.is_link(pins.store) then fail.usage("%s is a symlink; remove it", pins.store) end
  return setmetatable({ lock = lock.read(pins), mutex = mutex }, Store)
end

--- An empty folder, which lasts until the next call.
function Store:scratch()
  local folder, ignore = self.lock.store .. "/.scratch", self.lock.store .. "/.gitignore"
  if not files.exists(ignore) then files.write(ignore, "*\n") end
  system.temporary_folder(folder)
  files.remove(folder)
  files.make_folder(folder)
  return folder
end

function Store:has(name, entry) return (pcall(store.read, self.lock, name, entry)) end

function Store:put(name, entry, texts)
  if self:has(name, entry) then return end
  local draft, folder = self:scratch(), lock.copy_of(self.lock, name, entry)
  for path, text in pairs(texts) do
    files.write(draft .. "/" .. path, text)
  end
  files.remove(folder)
  files.move(draft, folder)
end

--- Removes the copies that the lock does not name. Those of a damaged entry stay.
function Store:sweep()
  if not files.exists(self.lock.store) then return end
  local copies <close> = files.open(self.lock.store, "r")
  local _, _, code = system.lock(copies, "try")
  if code == system.EWOULDBLOCK then return end
  for _, copy in ipairs(files.names(self.lock.store)) do
    local name = copy:match("^(.+)%-" .. ("%x"):rep(16) .. "$")
    local folder = self.lock.store .. "/" .. copy
    local entry = name and lock.entry(self.lock, name)
    local replaced = entry and lock.copy_of(self.lock, name, entry) ~= folder
    if replaced or name and self.lock.packs[name] == nil then files.remove(folder) end
  end
end

function Store:__close()
  local _ <close> = self.mutex
  local folder = self.lock.store
  files.remove(folder .. "/.scratch")
  system.temporary_folder(nil) -- once the mutex is free, it may be another command's
  if files.exists(folder) and table.concat(files.names(folder, true), "/") == ".gitignore" then
    files.remove(folder)
  end
end

return store
