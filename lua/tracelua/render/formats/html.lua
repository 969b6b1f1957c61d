-- The html format: one page that needs no other file. Its style and script are in render/html.

local embedded = require "tracelua.embedded"
local markup = require "tracelua.render.html.markup"
local outline = require "tracelua.render.outline"
local timeline = require "tracelua.render.html.timeline"
local units = require "tracelua.base.units"
local write_parts = require "tracelua.render.html.parts"

local format = { shows_errors = true, shows_checks = true, shows_timeline = true }

-- The policy keeps the page from loading anything, wherever it is opened.
local HEAD = [[
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>?</title>
]]

-- The shading of lost data, which shows over a plot's colours too.
local PATTERNS = [[
<svg class="patterns" aria-hidden="true"><pattern id="lost" width="6" height="6"
  patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><rect width="6" height="6"/><path
  d="M0 0v6"/></pattern></svg>
]]

function format.head(out, context)
  markup.writer(out)(HEAD, context.title or "traceLua")
  out:write("<style>\n" .. embedded.read("tracelua/render/html/page.css"))
  out:write((context.timeline and timeline.style() or "") .. "</style>\n</head>\n")
  out:write("<body>\n" .. PATTERNS .. "<main>\n")
end

function format.tail(out, context)
  markup.writer(out)("<footer>traceLua ?</footer>\n</main>\n", embedded.version)
  out:write("<script>\n" .. embedded.read("tracelua/render/html/page.js") .. "</script>\n")
  if context.timeline then timeline.write_scripts(out, context.timeline) end
  out:write("</body>\n</html>\n")
end

local function write_sentences(put, class, sentences)
  if not (sentences and sentences[1]) then return end
  put('<ul class="?">', class)
  for _, sentence in ipairs(sentences) do
    put("<li>?n</li>", sentence)
  end
  put("</ul>\n")
end

local function write_header(put, level, name, remark, quality)
  put("<header><h?>?</h?><p>?</p>", level, name, level, remark)
  if quality then
    put('<span class="badge ?">?</span>', quality.status,
      quality.status .. outline.coverage(quality))
  end
  put("</header>\n")
end

local function write_outcome(put, record)
  write_sentences(put, "warnings", record.quality and record.quality.warnings)
  for _, check in ipairs(record.checks or {}) do
    put('<p><span class="badge ?">?</span> <code>?</code> ?</p>\n',
      check.verdict, check.verdict, check.check, check.detail or "")
  end
  if record.error then return put('<pre class="error">\n?n</pre>\n', record.error) end
  if record.result == nil then return end
  write_parts(put, outline.of(record.result, record.declaration), { origin = record.origin }, 3)
end

local function anchor(name) return "metric-" .. name:gsub("[^%w_-]", ".") end

-- In a report, the opening has described the trace.
function format.record(out, record, context)
  local put = markup.writer(out)
  if context.in_report then
    put('<article id="?">', anchor(record.metric))
    write_header(put, 2, record.metric, record.declaration and record.declaration.summary or "")
  else
    put("<article>")
    local subjects = table.concat(outline.subjects(record), " · ")
    write_header(put, 2, record.metric or "", subjects, record.quality)
  end
  write_outcome(put, record)
  put("</article>\n")
end

-- One that has a time or a thread leads there in the timeline.
local function write_findings(put, findings, has_timeline)
  if not findings[1] then return put('<p class="note">No metric found anything notable.</p>\n') end
  put('<ul class="findings">')
  for i, finding in ipairs(findings) do
    put('<li><a href="#?">?</a>', anchor(finding.metric), finding.metric)
    if has_timeline and (finding.ts or finding.utid) then
      put('<span><a href="#timeline" data-finding="?">?n</a></span></li>\n', i - 1, finding.text)
    else
      put("<span>?n</span></li>\n", finding.text)
    end
  end
  put("</ul>\n")
end

function format.opening(out, report, context)
  local put = markup.writer(out)
  local overview, facts = report.overview, {}
  for i, fact in ipairs(report.facts) do
    facts[i] = units.format(fact.value, fact.unit) .. (fact.noun and " " .. fact.noun or "")
  end
  put('<article class="overview">')
  local subjects = outline.subjects(overview)
  subjects[1] = subjects[1]:match("[^/]*$")
  write_header(put, 1, table.concat(subjects, " · "), table.concat(facts, " · "), overview.quality)
  write_sentences(put, "warnings", overview.quality.warnings)
  put("<h2>Findings</h2>\n")
  write_findings(put, report.findings, context.timeline ~= nil)
  if context.timeline then timeline.write_frame(out) end
  put("</article>\n<nav>")
  for _, record in ipairs(report.records) do
    put('<a href="#?" class="?">?</a>', anchor(record.metric), record.error and "failed" or "",
      record.metric)
  end
  put("</nav>\n")
end

function format.closing(out, report)
  local put = markup.writer(out)
  if not report.left_out[1] then return end
  put('<article class="left-out">')
  write_header(put, 2, "Left out", "Metrics that have nothing to say about this trace")
  write_parts(put, outline.of(report.left_out, { order = { "metric", "reason" } }), {}, 3)
  put("</article>\n")
end

return format
