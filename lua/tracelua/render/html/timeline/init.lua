-- The timeline of a report as HTML: its frame, its data (see tracelua.timeline) and its scripts.

local embedded = require "tracelua.embedded"

local timeline = {}

local FOLDER = "tracelua/render/html/timeline/"

-- They share one scope, and each uses only those before it.
local SCRIPTS = { "words", "model", "paint", "rows", "choice", "view", "input" }

local FRAME = [[
<noscript><p class="note">The timeline needs JavaScript.</p></noscript>
<section id="timeline" tabindex="0" aria-label="Timeline" hidden>
<div class="tools"><h2>Timeline</h2><span class="range"></span>
<input class="search" type="search" placeholder="Find a thread or counter"
  aria-label="Find a thread, process or counter">
<button data-action="busiest" title="List the threads that are busiest in this time (B)"
  >Busiest here</button>
<button data-action="zoom-out" title="Zoom out (S)" aria-label="Zoom out">−</button>
<button data-action="zoom-in" title="Zoom in (W)" aria-label="Zoom in">+</button>
<button data-action="whole" title="Show the whole trace (0)">All</button></div>
<p class="chosen" aria-live="polite"></p>
<div class="board">
<div class="head"><small>Whole trace</small><canvas class="map"></canvas>
<small></small><canvas class="ruler"></canvas></div>
<div class="list"></div>
</div>
<ul class="legend"><li class="c3"><i></i>Running</li><li class="c1"><i></i>Runnable</li>
<li class="c2"><i></i>Blocked</li><li class="asleep"><i></i>Asleep</li>
<li class="gap"><i></i>Data lost</li><li class="suspend"><i></i>Suspended</li></ul>
<p class="note"><span class="detail"></span> <span class="remarks"></span></p>
<p class="note">The wheel or <kbd>W</kbd> <kbd>S</kbd> zooms, and dragging or <kbd>A</kbd>
<kbd>D</kbd> pans. <kbd>N</kbd> <kbd>P</kbd> go to the next and the previous finding. A click on a
CPU's run pins its thread.</p>
</section>
]]

--- Writes the frame, which stays hidden until the scripts have run.
function timeline.write_frame(out)
  out:write(FRAME)
end

--- The rules for the page's style element.
function timeline.style() return embedded.read(FOLDER .. "style.css") end

--- Writes the data and the scripts, which must come after all that they refer to.
function timeline.write_scripts(out, texts)
  out:write('<script type="application/json" id="timeline-data">')
  for _, text in ipairs(texts) do
    out:write(text)
  end
  out:write('</script>\n<script>\n"use strict";\n(() => {\n')
  for _, name in ipairs(SCRIPTS) do
    out:write(embedded.read(FOLDER .. name .. ".js"))
  end
  out:write("})();\n</script>\n")
end

return timeline
