-- Getting the files of one commit, with the git program.

local fail = require "tracelua.base.fail"
local files = require "tracelua.base.files"
local program = require "tracelua.program"

local git = {}

local NOT_FOUND = 127

-- Run from a hook, we inherit variables that point at the user's own repository.
local COMMAND = {
  "env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE", "-u", "GIT_COMMON_DIR",
  "-u", "GIT_OBJECT_DIRECTORY", "-u", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "git", "-c", "protocol.ext.allow=never", "-c", "core.hooksPath=/dev/null",
  "-c", "core.fsmonitor=false", "-c", "core.symlinks=true", "-c", "submodule.recurse=false",
}

-- The bytes as committed, whatever the pack's .gitattributes and the user's settings ask for.
local AS_COMMITTED = "* -text -eol -ident -filter -working-tree-encoding\n"

local function text_of(file) return file:seek("set") and file:read("a") end

-- The first line that it printed, or nil and its complaint.
local function run(scratch, ...)
  local words = { table.unpack(COMMAND) }
  table.move({ ... }, 1, select("#", ...), #words + 1, words)
  local out <close> = files.open(scratch .. "/out", "w+")
  local err <close> = files.open(scratch .. "/err", "w+")
  local status, problem = program.run(words, out, err)
  if status == 0 then return text_of(out):match("[^\n]*") end
  if status == NOT_FOUND then fail.with(fail.SCRIPT, "git is needed, and is not installed") end
  return nil, problem or text_of(err):gsub("%s+$", ""):gsub("%s*\n%s*", " ")
end

local function must(done, problem) return done or fail.with(fail.SCRIPT, "git: %s", problem) end

--- Raises unless git would take the URL and the revision as just that, and they can be shared.
function git.check(url, rev)
  if url:find("^%-") then fail.usage("a URL cannot start with '-'") end
  if url:find("^[%w+.-]*::") then fail.usage("a URL cannot name a helper program") end
  if rev and rev:find("^%-") then fail.usage("a revision cannot start with '-'") end
  if rev and not rev:find("^[^:%s+][^:%s]*$") then fail.usage("'%s' is not a revision", rev) end
  if url:find("^%a[%w+.-]*://[^/@]*:[^/@]*@") then
    fail.usage("the lock would hold its password; use one of git's credential helpers")
  end
end

-- A clone lacks what no branch or tag leads to, such as a review's ref or a rewritten commit.
local function resolve(scratch, repository, url, rev)
  local function commit(name)
    return run(scratch, repository, "rev-parse", "--verify", "--quiet", name .. "^{commit}")
  end
  local found = commit(rev or "HEAD")
  if found then return found end
  if not rev then
    fail.with(fail.SCRIPT, "its default branch has no commit; name a branch or tag, as in URL#main")
  end
  if run(scratch, repository, "fetch", "--quiet", "--", url, rev) then
    found = commit("FETCH_HEAD")
  end
  if not found then fail.with(fail.SCRIPT, "it has no branch, tag or commit '%s'", rev) end
  return found
end

--- Puts the files of `rev` (by default the default branch) into a folder under `scratch`, which is
--- empty. Returns that folder and the commit.
function git.check_out(url, rev, scratch)
  git.check(url, rev)
  local clone, tree = scratch .. "/clone", scratch .. "/tree"
  must(run(scratch, "clone", "--quiet", "--bare", "--template=", "--", url, clone))
  local repository = "--git-dir=" .. clone
  local commit = resolve(scratch, repository, url, rev)
  files.write(clone .. "/info/attributes", AS_COMMITTED)
  files.make_folder(tree)
  must(run(scratch, repository, "--work-tree=" .. tree, "read-tree", "--reset", "-u", commit))
  return tree, commit
end

return git
