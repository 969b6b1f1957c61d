-- Paths, files and folders. What fails raises, and names the path.

local fail = require "tracelua.base.fail"
local lfs = require "lfs"
local output = require "tracelua.base.output"
local system = require "tracelua.system"

local files = {}

local function check(action, path, done, problem)
  if done then return done end
  problem = tostring(problem):match("[^:]*$"):gsub("^ ", "")
  fail.with(fail.SCRIPT, "cannot %s %s: %s", action, path, problem)
end

--- "file", "directory" or another of LuaFileSystem's modes, with links followed; nil for nothing.
function files.kind(path) return (lfs.attributes(path, "mode")) end

--- Whether anything has that name, be it a link that leads nowhere.
function files.exists(path) return lfs.symlinkattributes(path, "mode") ~= nil end

function files.is_link(path) return lfs.symlinkattributes(path, "mode") == "link" end

--- The absolute path, without links, of something that exists.
function files.real(path) return check("find", path, system.real_path(path)) end

function files.last_name(path) return path:match("([^/]*)/*$") end

--- The way from one real path to another.
function files.relative(path, from)
  local up = ""
  path, from = path .. "/", from:gsub("/?$", "/", 1)
  while path:sub(1, #from) ~= from do
    up, from = up .. "../", from:match("^(.*/).+")
  end
  local way = (up .. path:sub(#from + 1)):sub(1, -2)
  return way == "" and "." or way
end

--- The nearest folder, from the current one up, that holds `name`; or nil.
function files.above(name)
  local folder = lfs.currentdir()
  while folder and not files.exists(folder .. "/" .. name) do
    folder = folder:match("^(.*)/")
  end
  return folder == "" and "/" or folder
end

--- The sorted names in a folder; those that start with a dot only if `hidden` asks for them.
function files.names(folder, hidden)
  local listed, entries, handle = pcall(lfs.dir, folder)
  check("list", folder, listed, entries)
  local names = {}
  for name in entries, handle do
    if not name:find(hidden and "^%.%.?$" or "^%.") then names[#names + 1] = name end
  end
  table.sort(names)
  return names
end

function files.open(path, mode) return check("open", path, io.open(path, mode)) end

function files.read(path)
  local file <close> = files.open(path, "rb")
  return check("read", path, file:read("a"))
end

--- Makes a folder, and those that lead to it.
function files.make_folder(path)
  if files.kind(path) == "directory" then return end
  local parent = path:match("^(.*[^/])/+[^/]+/*$")
  if parent then files.make_folder(parent) end
  local made, problem = lfs.mkdir(path)
  check("make the folder", path, made or files.kind(path) == "directory", problem)
end

--- Writes a file whole or not at all, and the folders that lead to it.
function files.write(path, text)
  files.make_folder(path:match("^(.*/)") or ".")
  local out <close> = output.own(path)
  out:write(text)
  out:commit()
end

function files.move(from, to) check("write", to, os.rename(from, to)) end

--- Removes a file or a folder, if it is there. A link goes, and what it leads to stays.
function files.remove(path)
  local kind = lfs.symlinkattributes(path, "mode")
  for _, name in ipairs(kind == "directory" and files.names(path, true) or {}) do
    files.remove(path .. "/" .. name)
  end
  if kind then check("remove", path, os.remove(path)) end
end

return files
