-- From lines to entries: a dot command, or Lua that is as long as it needs to be.

local bom = require "tracelua.base.bom"
local editor = require "tracelua.editor"
local history = require "tracelua.repl.history"
local source = require "tracelua.repl.source"

local input = {}

local Input = {}
Input.__index = Input

local PROMPT, MORE = "> ", ">> "
local PASTE_MILLISECONDS = 20 -- for which the rest of a paste may lag
local LOOK_AHEAD = 1000 -- bytes

--- `complete(text)` is as for editor.read, and gets the whole entry up to the cursor.
function input.open(complete)
  local self = { complete = complete, lines = 0, receiver = "_" }
  self.interactive = editor.open(history.SIZE)
  if self.interactive then history.load() end
  return setmetatable(self, Input)
end

function Input:line(so_far)
  local line = editor.read(so_far and MORE or PROMPT, function(text)
    return self.complete(so_far and so_far .. "\n" .. text or text)
  end)
  if not line then
    if self.interactive then io.stderr:write(line == false and "^C\n" or "\n") end
    return line
  end
  self.lines = self.lines + 1
  return (bom.strip(line):gsub("\r$", ""))
end

local function starts_with_method(text)
  local first = source.tokens(text)[1]
  return first and first.text == ":"
end

-- Only a line that is already there can go on with a chain, so one that was typed runs at once.
local function is_unfinished(text)
  if select(3, source.check(text, "=")) then return true end
  if not source.tokens(text)[1] then return false end
  return starts_with_method(editor.ahead(PASTE_MILLISECONDS):sub(1, LOOK_AHEAD))
end

function Input:finish(text)
  while is_unfinished(text) do
    local line = self:line(text)
    if line == false or (line == nil and self.interactive) then return nil end
    if line == nil then break end
    text = text .. "\n" .. line
  end
  return text
end

-- What a line that starts with `:` goes on from, after this entry: the variable that it assigned,
-- as it would in a file, or else the last value.
local function receiver_after(text)
  local name = text:gsub("^%s*local%s", ""):match("^%s*([%a_][%w_]*)%s*=[^=]")
  return name and name .. " = " .. name or "_"
end

function Input:take(text)
  local entry = { text = text, line = self.lines }
  entry.command, entry.argument = text:match("^%s*%.(%a%S*)%s*(.-)%s*$")
  if not entry.command then
    entry.text = self:finish(starts_with_method(text) and text:gsub("^%s*", self.receiver) or text)
  end
  if not entry.text then return nil end
  if source.tokens(entry.text)[1] then self.receiver = receiver_after(entry.text) end
  if self.interactive then history.add(entry.text) end
  return entry
end

--- The next { text, line, command, argument }, where the last two are a dot command's. Nil at the
--- end.
function Input:entry()
  local text = self:line()
  if text == nil then return nil end
  local entry = text and text:find("%S") and self:take(text)
  if entry then return entry end
  return self:entry()
end

return input
