-- From lines to entries: a dot command, or Lua that is as long as it needs to be.

local editor = require "tracelua.editor"
local history = require "tracelua.repl.history"
local source = require "tracelua.repl.source"

local input = {}

local Input = {}
Input.__index = Input

local PROMPT, MORE = "> ", ">> "
local PASTE_MILLISECONDS = 20 -- for which the rest of a paste may lag

--- `complete(text)` is as for editor.read, and gets the whole entry up to the cursor.
function input.open(complete)
  local self = { complete = complete, lines = 0, interactive = editor.open(history.SIZE) }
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
  return (line:gsub("\r$", ""):gsub("^\239\187\191", ""))
end

local function starts_with_method(text)
  local first = source.tokens(text)[1]
  return first and first.text == ":"
end

-- Nothing is waited for, so a line that was typed runs at once.
local function chain_goes_on()
  local ahead = editor.ahead(PASTE_MILLISECONDS)
  return starts_with_method(ahead:sub(1, 1000))
end

local function is_unfinished(text)
  local kind, _, unfinished = source.check(text, "=")
  if unfinished then return true end
  return chain_goes_on() and (kind ~= nil or source.tokens(text)[1] ~= nil)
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

--- The next { text, line, command, argument }, where the last two are a dot command's. Nil at the
--- end. An entry that starts with `:` goes on from the last value.
function Input:entry()
  local text = self:line()
  if text == nil then return nil end
  if not text or not text:find("%S") then return self:entry() end
  local entry = { text = text, line = self.lines }
  entry.command, entry.argument = text:match("^%s*%.(%a%S*)%s*(.-)%s*$")
  if not entry.command then
    entry.text = self:finish(starts_with_method(text) and text:gsub("^%s*", "_", 1) or text)
  end
  if not entry.text then return self:entry() end
  if self.interactive then history.add(entry.text) end
  return entry
end

return input
