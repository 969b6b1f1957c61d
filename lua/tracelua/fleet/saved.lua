-- Reading what `-f json` saved: one run a line. Files of every earlier release must stay readable,
-- so keys that are not known are ignored.

local decode = require "tracelua.decode"
local lfs = require "lfs"

local saved = {}

local HEAD, BOM = 64 << 10, "\239\187\191"
local FIRST_KEYS = {
  metric = true, version = true, pack = true, trace = true, slice = true, error = true,
  result = true, quality = true, checks = true, units = true,
}

local function without_bom(text) return text:find("^" .. BOM) and text:sub(#BOM + 1) or text end

-- A log's lines may stand before the first result, but no binary byte, as in a trace.
local function opens_with_results(head)
  for key in ("\n" .. head):match("^[^\0-\8]*"):gmatch('\n[%s%[]*{%s*"(%l+)"%s*:') do
    if FIRST_KEYS[key] then return true end
  end
  return false
end

--- Whether a path holds saved results and not a trace. A pipe cannot be looked into first, so it
--- always does.
function saved.holds_results(path)
  local mode = path == "-" and "pipe" or lfs.attributes(path, "mode")
  if mode ~= "file" then return mode ~= nil and mode ~= "directory" end
  local file <close> = io.open(path, "rb")
  local head = file and file:read(HEAD) or ""
  if head:find("^\255\254{\0") or head:find("^\254\255\0{") then return true end
  return opens_with_results(without_bom(head))
end

-- Why no line of a file that starts with this one can be read.
local function unreadable_form(line)
  if line:find("^\255\254") or line:find("^\254\255") then
    return "it is in UTF-16; save it as UTF-8"
  elseif line:find("^%s*%[%s*$") or line:find("^%s*%[%s*{") then
    return "it is a JSON array; jq -c '.[]' gives one result a line"
  elseif line:find("^%s*{%s*$") then
    return "its JSON is indented; jq -c . gives one result a line"
  elseif line:find("}\r[\r ]*{") then
    return "its lines end in CR alone; save it with LF or CRLF"
  elseif line:find("[\1-\8]") then
    return "it is binary, and a pipe must hold saved results; name a trace by its file"
  end
end

local function is_optional(value, wanted) return value == nil or type(value) == wanted end

local function is_run(run)
  if type(run) ~= "table" or type(run.metric) ~= "string" then return false end
  if not (is_optional(run.version, "string") and is_optional(run.trace, "string")) then
    return false
  end
  if run.error ~= nil then return type(run.error) == "string" end
  local quality = run.quality
  return type(quality) == "table" and type(quality.status) == "string"
    and is_optional(quality.coverage, "number")
end

local function read_run(line)
  local run, problem, is_cut = decode.json(line)
  if is_run(run) then return run end
  if not problem then return nil, "the line is not a saved run, with a metric and its quality" end
  if not is_cut then return nil, "the line is not JSON: " .. problem end
  local trace = decode.json(line:match('"trace": ?(".-[^\\]"),') or "null")
  return nil, "the line is cut short" .. (trace and "; analyse " .. trace .. " again" or "")
end

--- Whether a path is a file whose first line is a saved run.
function saved.starts_with_run(path)
  if lfs.attributes(path, "mode") ~= "file" or not saved.holds_results(path) then return false end
  local file <close> = io.open(path, "rb")
  return file ~= nil and read_run(without_bom(file:read("l") or "")) ~= nil
end

local function read_lines(file, name, take)
  local number, is_first = 0, true
  while true do
    local line, problem = file:read("l")
    if not line then return problem and take(name, nil, problem) end
    number, line = number + 1, without_bom(line)
    if line:find("%S") then
      problem, is_first = is_first and unreadable_form(line), false
      if problem then return take(name, nil, problem) end
      take(name .. ":" .. number, read_run(line))
    end
  end
end

--- Calls `take(place, run)` for each line, or `take(place, nil, why)` for one that cannot be read.
--- A run has the keys of the line, and the place is FILE:LINE.
function saved.each(path, take)
  if path == "-" then return read_lines(io.stdin, "stdin", take) end
  local file <close>, problem = io.open(path, "rb")
  if not file then return take(path, nil, problem:sub(#path + 3)) end
  read_lines(file, path, take)
end

return saved
