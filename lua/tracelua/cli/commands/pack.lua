-- traceLua pack: the packs of metrics that a project or a user has.

local changes = require "tracelua.packs.change"
local console = require "tracelua.base.console"
local fail = require "tracelua.base.fail"
local files = require "tracelua.base.files"
local lock = require "tracelua.packs.lock"
local names = require "tracelua.base.names"
local session = require "tracelua.analysis.session"
local store = require "tracelua.packs.store"
local visible = require "tracelua.packs.visible"

local command = {
  summary = "Add, list, update, remove or restore packs of metrics.",
  usage = { "[OPTIONS] ACTION ..." },
  actions = {
    { "add", "FOLDER|GIT_URL[#REV]...", "install packs, and pin them in tracelua.lock" },
    { "list", "", "show every pack that is seen from here, and whether it can run" },
    { "update", "[PACK...]", "pin what their folders, branches or tags hold now" },
    { "remove", "PACK...", "take packs out of tracelua.lock, and delete their copies" },
    { "sync", "[PACK...]", "install exactly what tracelua.lock pins" },
  },
  options = {
    { name = "user", help = "the user's packs, which are seen from every folder" },
    "format", "output",
  },
  examples = {
    { "traceLua pack add https://git.example/scheduling.git#v1.0.0", "then commit tracelua.lock" },
    { "traceLua pack sync", "on another machine" },
  },
}

local COLUMNS = { "name", "version", "scope", "status", "metrics", "source", "commit" }

local function status_of(pack, problem)
  if pack.hidden then return "hidden" end
  if problem then return "refused" end
  return "ok"
end

local function row_of(pack)
  local problem = not pack.hidden and visible.load(pack).problem
  if problem then console.warn(("the pack '%s' is refused: %s"):format(pack.name, problem)) end
  return {
    name = pack.name,
    version = pack.version,
    scope = pack.scope,
    status = status_of(pack, problem),
    metrics = table.concat(pack.metrics, " "),
    source = pack.source,
    commit = pack.entry and pack.entry.commit,
  }
end

local function list(options, words)
  if words[1] then fail.usage("pack list takes no arguments") end
  local rows, all, problems = {}, visible.all()
  for _, problem in ipairs(problems) do
    console.warn(problem)
  end
  for _, pack in ipairs(all) do
    if pack.scope == "user" or not options.user then rows[#rows + 1] = row_of(pack) end
  end
  return session.show(options, "packs", rows, { order = COLUMNS })
end

local function lock_for(action, options)
  local pins = lock.of_project()
  if options.user then pins = lock.of_user() or fail.usage("--user needs HOME to be set") end
  if action == "add" or files.kind(pins.path) then return pins end
  fail.usage("there is no %s; traceLua pack add makes one",
    options.user and pins.path or lock.FILE .. " in this folder or above it")
end

local function change(action, options, words)
  if not words[1] and action == "add" then fail.usage("name a pack's folder or git URL") end
  if not words[1] and action == "remove" then fail.usage("name a pack; pack list shows them") end
  local copies <close> = store.open(lock_for(action, options))
  local lines, refusals = changes[action](copies, words)
  for _, line in ipairs(options.quiet and {} or lines) do
    console.say(line)
  end
  local status = fail.DONE
  for _, refusal in ipairs(refusals) do
    console.error(refusal.message)
    status = fail.worse(status, refusal.status)
  end
  return status
end

function command.main(options, words)
  local action, known = table.remove(words, 1), {}
  if action == "list" then return list(options, words) end
  for i, row in ipairs(command.actions) do
    if row[1] == action then return change(action, options, words) end
    known[i] = row[1]
  end
  if not action then fail.usage("say what to do: pack %s", names.join(known, "or")) end
  fail.usage("pack has %s", names.unknown("action", action, known))
end

return command
