-- Standard error: errors, warnings and the progress bar. All text is cleaned on its way out, since
-- it may quote a trace.

local style = require "tracelua.base.style"
local system = require "tracelua.system"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local console = { quiet = false }

local PATIENCE, REDRAW_EVERY, BAR = 0.5, 0.1, 24 -- seconds, seconds, cells

local context = style.context(io.stderr)
local bar_is_drawn = false

--- Takes the progress bar away, before anything else is written.
function console.clear()
  if bar_is_drawn then io.stderr:write("\r\27[K") end
  bar_is_drawn = false
end

function console.say(text)
  console.clear()
  io.stderr:write(unicode.clean(text, true) .. "\n")
end

--- The line that console.error would write.
function console.error_text(text)
  return style.paint(context, "red", "traceLua:") .. " " .. unicode.clean(text, true) .. "\n"
end

function console.error(text)
  console.clear()
  io.stderr:write(console.error_text(text))
end

function console.warn(text)
  if console.quiet then return end
  console.clear()
  io.stderr:write(style.paint(context, "yellow", "warning:") .. " " .. unicode.clean(text) .. "\n")
end

--- A function that takes the share done and a label, and draws a bar once the work has lasted half
--- a second. Nil where no one is watching.
function console.progress()
  if console.quiet or not context.terminal or os.getenv("TERM") == "dumb" then return nil end
  local due = system.now() + PATIENCE
  return function(share, label)
    if system.now() < due then return end
    due, bar_is_drawn = system.now() + REDRAW_EVERY, true
    local bar = style.fit(units.bar(share, BAR), BAR)
    local line = ("▕%s▏ %3.0f%%  %s"):format(bar, share * 100, unicode.clean(label))
    io.stderr:write("\r" .. style.cut(line, context.width - 1) .. "\27[K")
  end
end

--- From now on, a table that is slow to build on its first use gets a bar too.
function console.watch_replays()
  local progress
  system.watch_replays(function(share)
    if share == 0 then progress = console.progress() end
    if share == 1 then return console.clear() end
    if progress then progress(share, "building a table") end
  end)
end

return console
