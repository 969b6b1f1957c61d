-- Where a pack comes from: { git, rev } or { folder }, as in its entry in the lock. A relative
-- path there counts from the lock's folder, so that it holds in every checkout of the project.

local content = require "tracelua.packs.content"
local fail = require "tracelua.base.fail"
local files = require "tracelua.base.files"
local git = require "tracelua.packs.git"
local manifest = require "tracelua.packs.manifest"

local source = {}

-- git's own rule, which takes in host:path.
local function is_url(text) return text:find("^[^/]*:") ~= nil end

local function to_store(path, lock)
  if not files.kind(path) then fail.usage("there is no such folder") end
  local real = files.real(path)
  return (lock.user or path:find("^/")) and real or files.relative(real, files.real(lock.folder))
end

local function from_store(path, lock)
  return path:find("^/") and path or lock.folder .. "/" .. path
end

local function is_bare_repository(path)
  return files.kind(path .. "/HEAD") and files.kind(path .. "/objects")
end

--- What FOLDER or URL[#REV] on the command line means.
function source.parse(text, lock)
  if text:find("%c") then fail.usage("it holds a control character") end
  if text:find("^%-") then git.check(text) end
  if files.kind(text) == "directory" and not is_bare_repository(text) then
    return { folder = to_store(text, lock) }
  end
  local url, rev = text:match("^(.*)#(.*)$")
  url = url or text
  git.check(url, rev)
  if is_url(url) then return { git = url, rev = rev } end
  if files.kind(url) == "file" then fail.usage("it is a file; name the pack's folder") end
  return { git = to_store(url, lock):gsub("^[^/.]", "./%0"), rev = rev }
end

--- A source as a user would write it.
function source.say(from)
  if not from.git then return from.folder end
  if from.rev then return from.git .. "#" .. from.rev end
  return from.git
end

local function folder_of(from, rev, lock, scratch)
  if from.git then
    git.check(from.git, rev)
    return git.check_out(is_url(from.git) and from.git or from_store(from.git, lock), rev, scratch)
  end
  return from_store(from.folder, lock)
end

--- Gets a pack, from git at `rev`. Returns its name, its entry for the lock, and its content.
function source.fetch(from, rev, lock, scratch)
  local folder, commit = folder_of(from, rev, lock, scratch)
  local texts = content.read(folder)
  content.check_links(folder)
  local fields = manifest.parse(texts["pack.lua"])
  return fields.name, {
    version = fields.version,
    git = from.git,
    rev = from.rev,
    commit = commit,
    folder = from.folder,
    sha256 = content.digest(texts),
    requires = next(fields.requires) and fields.requires,
    metrics = content.metrics(texts),
  }, texts
end

return source
