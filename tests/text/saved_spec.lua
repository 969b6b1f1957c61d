-- Text as people save it, and the wrappings of atrace and systrace.

local ftrace = require "tests.support.ftrace"
local line, switch, ts = ftrace.line, ftrace.switch, ftrace.ts

local CLEAN = "# tracer: nop\n#\n" .. switch(0, 0, 1, 2)
  .. line("t2", 2, 0, 1, "tracing_mark_write: B|2|é 😀 </script> x")
  .. line("t2", 2, 0, 2, "tracing_mark_write: C|2|queue|3")
  .. line("t2", 2, 0, 4, "tracing_mark_write: E|2") .. switch(0, 9, 2, 1, "D")

local function crlf(text) return (text:gsub("\n", "\r\n")) end
local function utf16(order, text)
  return ftrace.output("iconv -f UTF-8 -t UTF-16" .. order, "\u{FEFF}" .. text)
end

local BLOCK = '  <script class="trace-data" type="application/text">\n'
local PAGE = "<!DOCTYPE html>\n<script>\n" .. ("x"):rep(1100000) .. "\nconst tag = '" .. BLOCK
  .. switch(0, 5, 8, 9) .. "</script>\n" .. BLOCK .. "PROCESS DUMP\n  </script>\n" .. BLOCK

describe("text gives the same rows", function()
  for how, text in pairs {
    ["clean"] = CLEAN,
    ["with CRLF"] = crlf(CLEAN),
    ["with CR CR LF"] = crlf(crlf(CLEAN)),
    ["with a byte order mark"] = "\u{FEFF}" .. CLEAN,
    ["in UTF-16 from PowerShell"] = utf16("LE", crlf(CLEAN)),
    ["in big-endian UTF-16"] = utf16("BE", CLEAN),
    ["below a prompt"] = "board:/ # cat trace\n" .. CLEAN,
    ["among blank lines"] = "\n" .. CLEAN:gsub("\n", "\n\n  \n"),
    ["padded by a terminal"] = CLEAN:gsub("\n", "   \n"),
    ["from atrace"] = "capturing trace... done\nTRACE:\n" .. CLEAN,
    ["from atrace -z"] = "TRACE:\n" .. ftrace.zlib(CLEAN),
    ["from atrace -z through adb shell"] = crlf("TRACE:\n" .. ftrace.zlib(CLEAN)) .. "board:/ # ",
    ["in a systrace page"] = PAGE .. CLEAN .. "  </script>\n" .. BLOCK .. "{}  </script>\n</html>",
    ["in a page with CRLF"] = crlf(PAGE .. CLEAN .. "  </script>\n"),
    ["in a page that ends its block on an event's line"] = PAGE .. CLEAN:sub(1, -2) .. "</script>",
    ["in an old systrace page"] = '<html>\n<script>\n  var linuxPerfData = "\\\n'
      .. CLEAN:gsub("\n", "\\n\\\n")
      .. '  dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\\n";\n  </script>\n',
  } do
    it(how, function()
      local trace = ftrace.load(text)
      assert.same({ status = "complete", coverage = 1, warnings = {} }, trace.quality)
      assert.same({ 5, ts(0), ts(9) }, { #trace.ftrace_event, trace.start_ts, trace.end_ts })
      assert.same({ 9000, "t2", "D" },
        ftrace.rows(trace.sched, "dur", "thread_name", "end_state")[1])
      assert.same({ { 3000, "é 😀 </script> x" } }, ftrace.rows(trace.slice, "dur", "name"))
      assert.same({ { "queue", 3 } }, ftrace.rows(trace.counter, "name", "value"))
    end)
  end
end)

describe("a wrapping that is cut", function()
  for why, text in pairs {
    ["the page is cut at line"] = PAGE .. CLEAN:sub(1, -20),
    ["compressed stream is cut"] = ("TRACE:\n" .. ftrace.zlib(CLEAN)):sub(1, -20),
    ["UTF-16 text is cut"] = utf16("LE", CLEAN):sub(1, -20),
  } do
    it("keeps what came before, and says that " .. why, function()
      local trace = ftrace.load(text)
      assert.same({ 4, "damaged" }, { #trace.ftrace_event, trace.quality.status })
      ftrace.assert_warns(why, trace)
    end)
  end
end)

it("a process is named by a page's list, and else for its main thread", function()
  local list = "PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\n"
    .. "u0_a7   2  1 160444 9264 poll  0 S com.example.maps  app_process64\n"
    .. "u0_a8  77  1 160444 9264 poll  0 S com.example.idle  app_process64\n"
    .. "USER PID TID CMD\nu0_a7 2 3 a b c d e f g\n  </script>\n"
  local function processes(text)
    return ftrace.rows(ftrace.load(text).process:where("pid", ">", 0), "pid", "name")
  end
  assert.same({ { 2, "com.example.maps" } },
    processes(BLOCK .. list .. BLOCK .. CLEAN .. "</script>\n"))
  assert.same({ { 2, "t2" } }, processes(CLEAN))
end)

it("a second compressed recording does not vanish in silence", function()
  ftrace.assert_warns("a second recording", ftrace.load(("TRACE:\n" .. ftrace.zlib(CLEAN)):rep(2)))
end)

describe("text without events is refused with the cause:", function()
  for why, text in pairs {
    ["was tracing_on 1?"] = "# tracer: nop\n#\n",
    ["funcgraph-cpu"] = "# tracer: function_graph\n" .. ("  0.541 us    |  kfree();\n"):rep(2),
    ["a tracer that is not read"] = "# tracer: mmiotrace\n" .. line("a", 1, 0, 0, "R 4 0.1 1 0xfb"),
    ["HTML page"] = "<!doctype html>\n<p>Sign in</p>\n",
    ["PowerShell"] = utf16("LE", "\n\4\8\1"),
    ["CR alone"] = CLEAN:gsub("\n", "\r"),
  } do
    it(why, function() ftrace.assert_refused(why, text) end)
  end
end)
