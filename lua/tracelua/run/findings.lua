-- A result's findings as plain data: a list of { text, weight }, each perhaps with the `ts`, `dur`,
-- `utid` and `tid` that it is about.

local core = require "tracelua.core"
local shape = require "tracelua.base.shape"

local findings = {}

local function integer(value) return math.type(value) == "integer" and value or nil end

-- A script can put anything in its details, so only what the trace can have is taken.
local function add_place(finding, detail, trace)
  local ts, dur, utid = integer(detail.ts), integer(detail.dur), integer(detail.utid)
  if ts and ts >= trace.whole.start_ts and ts <= trace.whole.end_ts then
    finding.ts = ts
    if dur and dur >= 0 then finding.dur = math.min(dur, trace.whole.end_ts - ts) end
  end
  if utid and utid > 0 and utid < #trace.thread then
    finding.utid, finding.tid = utid, trace.thread[utid + 1].tid
  end
end

-- A sentence without a weight often goes on from the one before, so it stays with that. The first
-- matters by the share of the trace that it lasts.
local function weight_of(finding, detail, before, trace)
  local weight = detail.weight
  if type(weight) ~= "number" or weight ~= weight then
    weight = before and before.weight or (finding.dur or 0) / math.max(trace.dur, 1)
  end
  return math.max(0.0, math.min(weight + 0.0, 1.0))
end

--- Those of an outcome of tracelua.run.runner on that trace, in the metric's own order.
function findings.of(outcome, trace)
  local found = shape.kind(outcome.result) == "object" and outcome.result.findings
  if not found or core.type(trace) ~= "trace" then return {} end
  local details = type(outcome.details) == "table" and outcome.details or {}
  local list = {}
  for _, text in ipairs(type(found) == "table" and found or { found }) do
    if type(text) == "string" then
      local finding = { text = text }
      local detail = type(details[text]) == "table" and details[text] or {}
      add_place(finding, detail, trace)
      finding.weight = weight_of(finding, detail, list[#list], trace)
      list[#list + 1] = finding
    end
  end
  return list
end

return findings
