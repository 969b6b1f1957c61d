-- System calls: counts, time and errors, by call and by process.

local findings = require "metrics.lib.findings"
local gaps = require "metrics.lib.gaps"
local rows = require "metrics.lib.rows"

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
-- Below these are the kernel's own codes for a call that it will restart, which no program sees.
local LAST_ERROR = -511

-- A call that was not seen to return is counted, but has no time.
local function calls_of(trace, params)
  local calls = trace.slice:where("name", "glob", "sys_*"):where("utid", ">=", 0)
  if #calls == 0 and not trace.is_window then
    tracelua.inconclusive("system calls were asked for, but none was recorded; the kernel may lack "
      .. "raw_syscalls, or the device may forbid it")
  end
  calls = gaps.whole_slices(trace, rows.chosen(calls, trace, params), "system calls")
  calls = calls:derive("call", calls:col("name"):gsub("^sys_", ""))
  local returned = calls:where { open = false }:args("ret")
  local failed = returned:where("ret", "<", 0):where("ret", ">=", LAST_ERROR)
  return calls, returned, failed
end

local function by(key, calls, returned, failed, params)
  local function sums(t, ...) return t:group_by(key):agg(...) end
  local all = sums(calls, "count = count()"):concat(sums(failed, "errors = count()"))
    :concat(sums(returned, "time = sum(dur)", "mean = mean(dur)", "max = max(dur)"))
  all = sums(all, "count = sum(count)", "errors = sum(errors)", "time = max(time)",
    "mean = max(mean)", "max = max(max)")
  return rows.top(all, params.sort, params)
end

local function notable(trace, errors)
  local list, add = findings.new(trace)
  local first = errors:where("error", "~=", { "EAGAIN", "ETIMEDOUT", "EINTR" })[1]
  if first and first.count >= 100 then add("{call} failed with {error} {count} times.", first) end
  return findings.any(list)
end

local LESS = { better = "lower" }
local COLUMNS = { count = LESS, errors = LESS, time = LESS }

return metric {
  name = "syscalls", version = "1.1.0", api = 1,
  summary = "System calls: counts, time and errors, by call and process",
  needs = { "syscalls" },
  params = {
    top = rows.TOP, process = rows.PROCESS, thread = rows.THREAD,
    sort = { default = "time", choices = { "time", "count", "errors" }, help = "what to rank by" },
  },
  outputs = {
    findings = { help = "what stands out" },
    count = { unit = "count", better = "lower", help = "calls made" },
    errors = { unit = "count", better = "lower", help = "calls that returned an error" },
    time = { unit = "ns", help = "from entry to return, sleep included" },
    by_call = { key = { "call" }, columns = COLUMNS },
    by_process = { key = { "process_name" }, columns = COLUMNS },
    by_error = { key = { "call", "error" }, columns = { count = LESS } },
  },
  order = { "findings", "count", "errors", "time", "by_call", "by_process", "by_error" },
  run = function(trace, params)
    local calls, returned, failed = calls_of(trace, params)
    local errors = rows.top(failed:group_by("call", "ret"):agg("count = count()"), "count", params)
      :derive("error", function(row) return ERRORS[-row.ret] or "errno " .. -row.ret end)
      :select("call", "error", "count")
    local result = {
      findings = notable(trace, errors),
      count = #calls,
      by_call = by("call", calls, returned, failed, params),
      by_process = by("upid", calls, returned, failed, params)
        :select("pid", "process_name", "count", "errors", "time"),
    }
    if #returned == 0 and not trace:has("sys_exit") and not trace:has("sys_exit_*") then
      tracelua.warn("sys_exit was not recorded, so times and errors are not known")
      result.by_call = result.by_call:select("call", "count")
      result.by_process = result.by_process:select("pid", "process_name", "count")
    else
      result.errors, result.time, result.by_error = #failed, returned:col("dur"):sum(), errors
    end
    return result
  end,
}
