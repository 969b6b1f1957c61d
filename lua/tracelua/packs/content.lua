-- A pack's content: the files that can run, as a map from path to text. It is read once, so what
-- was checked against the lock is what runs.

local fail = require "tracelua.base.fail"
local files = require "tracelua.base.files"
local lfs = require "lfs"
local names = require "tracelua.base.names"
local system = require "tracelua.system"

local content = {}

local MOST_BYTES, MOST_ENTRIES = 64 << 20, 100000
local CODE = { "pack.lua", "metrics", "lib" }

local function refuse(...) fail.with(fail.SCRIPT, ...) end

local function check_link(root, path)
  local full = root .. "/" .. path
  if not files.is_link(full) then return end
  local target, written = system.real_path(full), lfs.symlinkattributes(full, "target")
  if not target then refuse("%s is a symlink to %s, which is not in the pack", path, written) end
  if (target .. "/"):sub(1, #root + 1) ~= root .. "/" then
    refuse("%s is a symlink that leaves the pack, to %s", path, written)
  end
end

local function add_file(walk, path)
  local file = lfs.attributes(walk.root .. "/" .. path)
  if file.mode ~= "file" then refuse("%s is a %s, not a file", path, file.mode) end
  if not (path == "pack.lua" or path:find("^metrics/[%w_-]+%.lua$")
    or path:find("^lib/[%w_/-]+%.lua$")) then
    refuse("%s could not be named: write metrics/NAME.lua or lib/NAME.lua, with letters, digits, "
      .. "_ and -", path)
  end
  walk.bytes = walk.bytes + file.size
  if walk.bytes > MOST_BYTES then refuse("with %s, it has over %d MiB", path, MOST_BYTES >> 20) end
  walk.texts[path] = files.read(walk.root .. "/" .. path)
end

local function add(walk, path)
  local full = walk.root .. "/" .. path
  check_link(walk.root, path)
  walk.entries = walk.entries + 1
  if walk.entries > MOST_ENTRIES then refuse("it has over %d files", MOST_ENTRIES) end
  local kind = files.kind(full)
  if kind ~= "directory" then return kind and path:find("%.lua$") and add_file(walk, path) end
  local real = files.real(full)
  if walk.inside[real] then refuse("%s is a symlink to a folder that holds it", path) end
  walk.inside[real] = true
  for _, name in ipairs(files.names(full)) do
    add(walk, path .. "/" .. name)
  end
  walk.inside[real] = nil
end

--- The content of the pack in a folder. Raises if it cannot be a pack's.
function content.read(folder)
  local root = files.real(folder)
  local walk = { root = root, texts = {}, bytes = 0, entries = 0, inside = { [root] = true } }
  for _, path in ipairs(CODE) do
    add(walk, path)
  end
  if not walk.texts["pack.lua"] then refuse("it has no pack.lua") end
  return walk.texts
end

local function check_links(root, prefix)
  for _, name in ipairs(files.names(root .. "/" .. prefix)) do
    local path = prefix .. name
    check_link(root, path)
    if lfs.symlinkattributes(root .. "/" .. path, "mode") == "directory" then
      check_links(root, path .. "/")
    end
  end
end

--- Raises if a symlink leaves the pack, even from beside its content.
function content.check_links(folder) check_links(files.real(folder), "") end

--- The SHA-256 of what sha256sum prints for the files, in the order of their paths' bytes. Locks
--- hold this, so it and the choice of files must never change within a format of the lock.
function content.digest(texts)
  local lines = {}
  for i, path in ipairs(names.of(texts)) do
    lines[i] = ("%s  %s\n"):format(system.sha256(texts[path]), path)
  end
  return system.sha256(table.concat(lines))
end

--- The sorted names of its metrics.
function content.metrics(texts)
  local list = {}
  for _, path in ipairs(names.of(texts)) do
    list[#list + 1] = path:match("^metrics/(.*)%.lua$")
  end
  return list
end

return content
