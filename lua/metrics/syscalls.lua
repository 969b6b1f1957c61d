-- System calls: counts, time and errors, by call and by process.

local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"
local slices = require "tracelua.std.slices"

-- The numbers that ARM and x86 share.
local ERRORS = {
  "EPERM", "ENOENT", "ESRCH", "EINTR", "EIO", "ENXIO", "E2BIG", "ENOEXEC", "EBADF", "ECHILD",
  "EAGAIN", "ENOMEM", "EACCES", "EFAULT", "ENOTBLK", "EBUSY", "EEXIST", "EXDEV", "ENODEV",
  "ENOTDIR", "EISDIR", "EINVAL", "ENFILE", "EMFILE", "ENOTTY", "ETXTBSY", "EFBIG", "ENOSPC",
  "ESPIPE", "EROFS", "EMLINK", "EPIPE", "EDOM", "ERANGE", "EDEADLK", "ENAMETOOLONG", "ENOLCK",
  "ENOSYS", "ENOTEMPTY", "ELOOP",
  [61] = "ENODATA", [95] = "EOPNOTSUPP", [104] = "ECONNRESET", [110] = "ETIMEDOUT",
  [111] = "ECONNREFUSED", [115] = "EINPROGRESS",
}

-- A call that was not seen to return is counted, but has no time. Below -511 are the kernel's own
-- codes for a call that it will restart, which no program sees.
local function calls_of(trace, params)
  local calls = trace.slice:where("name glob 'sys_*' and utid ~= nil")
  if #calls == 0 and not trace.is_window then
    tracelua.inconclusive("system calls were asked for, but none was recorded; the kernel may lack "
      .. "raw_syscalls, or the device may forbid it")
  end
  return slices.intact(trace, filters.apply(trace, calls, params), "system calls"):args("ret")
    :select("utid", "call = sub(name, 5, -1)", "ret", "time = iif(open, nil, dur)",
      "failed = not open and ret < 0 and ret >= -511")
end

local function by(key, calls, params)
  return calls:group_by(key)
    :agg("count = count()", "errors = count() where failed", "time = sum(time)",
      "mean = mean(time)", "max = max(time)")
    :derive("time", "iif(max == nil, nil, time)"):top(params.top, "-" .. params.sort)
end

local function by_error(calls, top)
  return calls:where("failed"):group_by("call", "ret"):agg("count = count()"):top(top, "-count")
    :derive("error", function(row) return ERRORS[-row.ret] or "errno " .. -row.ret end)
    :select("call", "error", "count")
end

local LESS = { { "count", "errors", "time", better = "lower" } }

return metric {
  name = "syscalls", version = "1.1.0", api = 1,
  summary = "System calls: counts, time and errors, by call and process",
  needs = { "syscalls" },
  params = {
    top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD,
    sort = { default = "time", choices = { "time", "count", "errors" }, help = "what to rank by" },
  },
  outputs = {
    { "findings", help = "what stands out" },
    { "count", unit = "count", better = "lower", help = "calls made" },
    { "errors", unit = "count", better = "lower", help = "calls that returned an error" },
    { "time", unit = "ns", help = "from entry to return, sleep included" },
    { "by_call", key = { "call" }, columns = LESS },
    { "by_process", key = { "process_name" }, columns = LESS },
    { "by_error", key = { "call", "error" }, columns = { count = { better = "lower" } } },
  },
  run = function(trace, params)
    local calls = calls_of(trace, params)
    local by_call, by_process = by("call", calls, params), by("upid", calls, params)
    local has_exits = calls:col("time"):max() or trace:has("sys_exit") or trace:has("sys_exit_*")
    if not has_exits then
      tracelua.warn("sys_exit was not recorded, so times and errors are not known")
      return {
        count = #calls,
        by_call = by_call:select("call", "count"),
        by_process = by_process:select("pid", "process_name", "count"),
      }
    end
    local result = calls:agg("count = count()", "errors = count() where failed", "time = sum(time)")
      :to_lua()[1]
    result.by_call = by_call
    result.by_process = by_process:select("pid", "process_name", "count", "errors", "time")
    result.by_error = by_error(calls, params.top)
    result.findings = findings.new(trace)
    local common = result.by_error:where("error not in ('EAGAIN', 'ETIMEDOUT', 'EINTR')")[1]
    if common and common.count >= 100 then
      result.findings:add("{call} failed with {error} {count} times.", common)
    end
    return result
  end,
}
