-- Pages in headless Chromium. They are local files, and the browser is kept off the network.

local cli = require "tests.support.cli"
local support = require "tests.pictures.support"

local it_in_chromium = support.needing("chromium", it, pending)

-- Chromium's sandbox does not start as root, or in most containers. With ^NOTFOUND every host fails
-- before the resolver, which would otherwise open a socket to test for IPv6.
local CHROMIUM = table.concat({
  "HOME=$PWD TMPDIR=$PWD timeout 120 chromium --headless --no-sandbox --disable-gpu",
  "--user-data-dir=profile --no-first-run --disable-extensions --disable-sync --no-proxy-server",
  "--disable-background-networking --disable-component-update --disable-domain-reliability",
  "--host-resolver-rules='MAP * ^NOTFOUND' --window-size=1100,800 --dump-dom",
}, " ")
local DARK = "--blink-settings=preferredColorScheme=0"

local TAGS = " article header h1 h2 h3 h4 p small span a nav section ul li i dl dt dd div pre table"
  .. " thead tbody tr th td button figure figcaption svg g rect line path circle text footer"
  .. " noscript input canvas kbd code b "

-- What probe.js saw on the page that the arguments write.
local function seen_in(arguments, flags)
  local ran = cli.run(arguments)
  assert.equal(0, ran.status, ran.err)
  local probe = "<script>" .. cli.read("tests/pictures/probe.js") .. "</script>"
  local dir = cli.folder { ["page.html"] = ran.out .. probe }
  ran = cli.shell(('%s %s "file://$PWD/page.html"'):format(CHROMIUM, flags or ""), { dir = dir })
  local seen = assert(ran.out:match("<body>SEEN ([^<]*)"), ran.err)
  seen = seen:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end)
  seen = cli.decode(seen)[1]

  assert.same({ 0, 0, 0, {} }, { seen.pwned, seen.loaded, seen.brokenLinks, seen.errors })
  for _, tag in ipairs(seen.tags) do
    cli.assert_says(" " .. tag .. " ", TAGS)
  end
  assert.is_nil((" " .. table.concat(seen.attributes, " ")):find(" on"))
  seen.kinds = {}
  for _, chart in ipairs(seen.charts) do
    assert.is_true(chart.drawn > 0 and chart.tips[1] ~= nil and chart.tips[1] ~= "", chart.kind)
    seen.kinds[chart.kind] = chart
  end
  return seen
end

local function assert_sorts_by_time(seen, count)
  for i = 1, count do -- as text, "9.00 ms" would come before "12.0 ms"
    assert.equal(#support.NAMES + 1 - i, tonumber(seen.byTime[i]:match("^[%d.]+")))
    assert.equal(seen.byTime[i], seen.byTimeAgain[count + 1 - i])
  end
end

describe("in a browser", function()
  it_in_chromium("the example's report leads from a finding to its thread and time", function()
    local seen = seen_in({ "report", cli.TRACE }, DARK)
    assert.matches("^%s*trace.pb.-complete%s*Findings.-OOM killer ended", seen.text)
    assert.is_true(seen.kinds.line.drawn > 0)
    assert.equal("rgb(14, 17, 22)", seen.background)

    local kill = cli.eval('trace.kill:select("tid", "thread_name", tracelua.expr("at = ts - $1", '
      .. "trace.start_ts))")[1]
    local whole, clicked, zoomed, panned = table.unpack(seen.timeline)
    local function length(view) return view.to - view.from end
    assert.same({ 0, cli.eval("trace.dur"), "CPU 0" }, { whole.from, whole.to, whole.first })
    assert.equal(("%s (%d)"):format(kill.thread_name, kill.tid), clicked.first)
    assert.is_true(clicked.from < kill.at and kill.at < clicked.to and length(clicked) < 1e9)
    assert.is_true(whole.painted > 100 and clicked.painted > 100)
    assert.near(length(clicked) / 2, length(zoomed), 1)
    assert.is_true(zoomed.from > clicked.from and zoomed.to < clicked.to)
    assert.near(length(zoomed), length(panned), 1)
    assert.is_true(panned.from > zoomed.from)
  end)

  it_in_chromium("a report on hostile names runs none, and sorts on a click", function()
    local seen = seen_in { "report", support.hostile_trace() }
    assert.equal("rgb(244, 245, 247)", seen.background)
    cli.assert_says("Linux 6.1.0<script>pwned=1</script>", seen.text)
    assert_sorts_by_time(seen, 10)
    cli.assert_says("<script>pwned=1</script> (101)", seen.text)
    assert.equal("3000000 ns", seen.cellTip)
    assert.same({ "two\\nlines\\x0d", "日本語のスレッド" }, { table.unpack(seen.byName, 9) })
  end)

  it_in_chromium("every kind of plot shows hostile names as text", function()
    local seen = seen_in { "-f", "html", "-e", support.EVERYWHERE, support.hostile_trace() }
    assert_sorts_by_time(seen, #support.NAMES)
    assert.same({ 100, 100, 0 }, seen.zoomed)
    assert.is_table(seen.kinds.histogram)
    for _, kind in ipairs { "bar", "flame", "line", "timeline" } do
      for _, name in ipairs(support.NAMES) do
        cli.assert_says(name.shown:match("^[^;]*"), table.concat(seen.kinds[kind].tips, "\n"))
      end
    end
  end)
end)
