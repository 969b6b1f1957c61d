-- Reading what `-f json` saved: one run a line. Files of every earlier release must stay readable,
-- so keys that are not known are ignored. A file or a pipe may be compressed with gzip.

local bom = require "tracelua.base.bom"
local decode = require "tracelua.decode"
local gzip = require "tracelua.gzip"
local lfs = require "lfs"
local system = require "tracelua.system"

local saved = {}

local FIRST_KEYS = {
  metric = true, version = true, pack = true, trace = true, slice = true, error = true,
  result = true, quality = true, checks = true, units = true, cut = true, libraries = true,
  settings = true,
}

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
  local file <close> = gzip.open(path)
  local head = file and file:read() or ""
  if bom.is_utf16(head) and head:find("^..\0?{") then return true end
  return opens_with_results(bom.strip(head))
end

-- Why no line of a file that starts with this one can be read.
local function unreadable_form(line)
  if bom.is_utf16(line) then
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

local function is_optional_map(value, key_type, item_type)
  if type(value) ~= "table" then return value == nil end
  for key, item in pairs(value) do
    if type(key) ~= key_type then return false end
    if item_type and type(item) ~= item_type then return false end
  end
  return true
end

local function has_valid_provenance(run)
  if not is_optional_map(run.pack, "string") then return false end
  if run.pack and type(run.pack.name) ~= "string" then return false end
  if not is_optional_map(run.cut, "number", "string") then return false end
  if not is_optional_map(run.libraries, "string", "string") then return false end
  if not is_optional_map(run.settings, "string") then return false end
  return not run.settings or is_optional_map(run.settings.params, "string")
end

local function is_run(run)
  if type(run) ~= "table" or type(run.metric) ~= "string" then return false end
  if not (is_optional(run.version, "string") and is_optional(run.trace, "string")) then
    return false
  end
  if not has_valid_provenance(run) then return false end
  if run.error ~= nil then return type(run.error) == "string" end
  local quality = run.quality
  return type(quality) == "table" and type(quality.status) == "string"
    and is_optional(quality.coverage, "number")
end

-- The result as the line spells it. Where a tool has reordered the keys, the whole line stands in.
local function result_text(line)
  local _, start = line:find('"result":', 1, true)
  local stop = start and line:match('^.*(),%s*"quality"%s*:', start)
  if stop then return line:sub(start + 1, stop - 1) end
  return line:match("^%s*(.*})")
end

local function read_run(line)
  local run, problem, is_cut = decode.json(line)
  if is_run(run) then
    run.digest = system.hash(result_text(line))
    return run
  end
  if not problem then return nil, "the line is not a saved run, with a metric and its quality" end
  if not is_cut then return nil, "the line is not JSON: " .. problem end
  local trace = decode.json(line:match('"trace": ?(".-[^\\]"),') or "null")
  return nil, "the line is cut short" .. (trace and "; analyse " .. trace .. " again" or "")
end

-- A function that gives the next line, nothing at the end, or nil and a message.
local function line_reader(file)
  local block, at, failure = "", 1, nil
  return function()
    local pieces = {}
    while block do
      local stop = block:find("\n", at, true)
      pieces[#pieces + 1] = block:sub(at, stop and stop - 1)
      if stop then
        at = stop + 1
        return table.concat(pieces)
      end
      block, failure = file:read()
      at = 1
    end
    local last = table.concat(pieces)
    if last ~= "" and not failure then return last end
    return nil, failure
  end
end

--- Whether a path is a file whose first line is a saved run.
function saved.starts_with_run(path)
  if lfs.attributes(path, "mode") ~= "file" or not saved.holds_results(path) then return false end
  local file <close> = gzip.open(path)
  return file ~= nil and read_run(bom.strip(line_reader(file)() or "")) ~= nil
end

local function read_lines(file, name, take)
  local next_line, number, is_first = line_reader(file), 0, true
  while true do
    local line, problem = next_line()
    if not line then return problem and take(name, nil, problem) end
    number, line = number + 1, bom.strip(line)
    if line:find("%S") then
      problem, is_first = is_first and unreadable_form(line), false
      if problem then return take(name, nil, problem) end
      take(name .. ":" .. number, read_run(line))
    end
  end
end

--- Calls `take(place, run)` for each line, or `take(place, nil, why)` for one that cannot be read.
--- A run has the keys of the line and a `digest` of its result. The place is FILE:LINE.
function saved.each(path, take)
  local name = path == "-" and "stdin" or path
  local file <close>, problem = gzip.open(path)
  if not file then return take(name, nil, problem) end
  read_lines(file, name, take)
end

return saved
