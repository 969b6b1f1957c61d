-- The entries of earlier sessions. Each is appended to a file as it is entered, so that neither a
-- crash nor a second REPL loses any.

local console = require "tracelua.base.console"
local editor = require "tracelua.editor"
local lfs = require "lfs"
local output = require "tracelua.base.output"
local source = require "tracelua.repl.source"

local history = { SIZE = 2000 }

local path, latest

local function find_path()
  local state, home = os.getenv("XDG_STATE_HOME") or "", os.getenv("HOME") or ""
  if state == "" and home == "" then return nil end
  return (state ~= "" and state or home .. "/.local/state") .. "/traceLua/history"
end

local function shorten(lines)
  local out <close> = output.own(path)
  out:write(table.concat(lines, "\n", #lines - history.SIZE + 1) .. "\n")
  out:commit()
end

local function recall()
  local lines = {}
  for line in io.lines(path) do
    lines[#lines + 1], latest = line, line
    editor.remember(line)
  end
  if #lines > 2 * history.SIZE then shorten(lines) end
end

--- Gives the saved entries to the editor.
function history.load()
  path = find_path()
  if path then pcall(recall) end -- a file that cannot be used is reported when it is written
end

local function append(line)
  for slash in path:gmatch("()/") do
    lfs.mkdir(path:sub(1, slash))
  end
  local file <close>, problem = io.open(path, "a")
  if file and file:write(line .. "\n") and file:flush() then return end
  console.warn("the history is not saved: " .. (problem or path .. " cannot be written"))
  path = nil
end

local function add_line(line)
  if line == latest or not line:find("%S") then return end
  latest = line
  editor.remember(line)
  if path then append(line) end
end

local function fits_one_line(text)
  local tokens = source.tokens(text)
  for _, token in ipairs(tokens) do
    if token.text:find("\n") then return false end
  end
  return not tokens.commented
end

--- Adds an entry: as one line, unless that would change its meaning.
function history.add(text)
  if fits_one_line(text) then text = text:gsub("%s*\n%s*(:?)", { [""] = " ", [":"] = ":" }) end
  for line in text:gmatch("[^\n]+") do
    add_line(line)
  end
end

return history
