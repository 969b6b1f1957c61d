-- Names from a trace stay text in every format. browser_spec.lua does the same for HTML.

local cli = require "tests.support.cli"
local support = require "tests.pictures.support"

local NAMES = support.NAMES
local it_with_cmark = support.needing("cmark-gfm", it, pending)

describe("hostile names", function()
  local trace

  setup(function() trace = support.hostile_trace() end)

  local function shown(format, code)
    local ran = cli.run { "-f", format, "-e", code or support.EVERYWHERE, trace }
    assert.equal(0, ran.status, ran.err)
    return ran.out
  end

  for _, format in ipairs { "table", "markdown", "html", "csv", "json" } do
    it("leave valid UTF-8 without controls in " .. format, function()
      local text = shown(format)
      assert.is_number(utf8.len(text))
      assert.is_nil(text:find("[\0-\9\11-\31\127]") or text:find("\u{202e}"))
    end)
  end

  -- wc knows the widths of characters independently of us.
  local function widths_of(text, pattern)
    local dir, widths = cli.folder(), {}
    for start in text:gmatch(pattern) do
      cli.write(("%s/%02d"):format(dir, #widths), start)
      widths[#widths + 1] = 0
    end
    local counted = cli.shell("LC_ALL=C.UTF-8 wc -L *", { dir = dir }).out
    for width, at in counted:gmatch("(%d+) (%d%d)\n") do
      widths[at + 1] = tonumber(width)
    end
    return widths
  end

  for what, case in pairs {
    table = { "table", 'runs:select("thread_name", "dur")', "([^\n]* ms)\n" },
    markdown = { "markdown", 'runs:select("thread_name", "dur")', "([^\n]* ms |)\n" },
    bars = { "table", "plot.bar(runs, { label = 'thread_name' })", "([^\n]* ms) " },
    lanes = { "table", "plot.timeline(runs, { lane = 'thread_name' })", "([^\n]*) │" },
    lines = { "table", "plot.line(runs, { by = 'thread_name', top = 0 })", "([^\n]* ms) ┤" },
  } do
    it("keep the columns of " .. what .. " aligned", function()
      local code = 'local runs = trace.sched:where("utid", "~=", 0) return ' .. case[2]
      local widths = widths_of(shown(case[1], code), case[3])
      assert.equal(#NAMES, #widths)
      for _, width in ipairs(widths) do
        assert.equal(widths[1], width)
      end
    end)
  end

  it("are no formula in CSV, in a cell or a header", function()
    local text = shown("csv")
    assert.is_nil(text:find('[,\n]"?[=@]'))
    cli.assert_says("\nrows,'=cmd|' /C calc'!A0,6000000\n", text)
    cli.assert_says(",'=cmd|' /C calc'!A0,\"two\nlines\\x0d\",", text)
  end)

  it("are whole in JSON", function()
    local bars = cli.decode(shown("json"))[1].result.bar.data
    for i, name in ipairs(NAMES) do
      assert.equal(name.raw:gsub("[\xff\xc0]", "\u{fffd}"), bars[i].thread_name)
    end
  end)

  local function rendered(markdown)
    local line = "cmark-gfm --unsafe -e table -e autolink -e strikethrough -e tasklist"
    return cli.shell(line, { stdin = markdown }).out
  end

  local function text_of(html)
    local entities = { lt = "<", gt = ">", amp = "&", quot = '"' }
    return (html:gsub("</?code>", ""):gsub("&(%a+);", entities))
  end

  it_with_cmark("read as themselves in rendered Markdown", function()
    local html = rendered(shown("markdown"))
    for tag in html:gmatch("<(%w+)") do
      cli.assert_says(" " .. tag .. " ", " h4 table thead tbody tr th td ul li pre code ")
    end
    cli.assert_says("<code>@team</code> <code>#12</code>", html)
    for _, name in ipairs(NAMES) do
      cli.assert_says("<td>" .. name.shown .. "</td>", text_of(html))
      cli.assert_says("<li>" .. name.shown .. "</li>", text_of(html))
    end
  end)

  it_with_cmark("do so whatever signs they are made of", function()
    math.randomseed(3)
    local signs = { "www.", "a", "1", "1.", "b", " ", "://", "x@y.z" }
    for sign in ("\\`*_[]()<>|&~$#@:!-+=.;"):gmatch(".") do
      signs[#signs + 1] = sign
    end
    local list, cells, expected = {}, {}, {}
    for i = 1, 1000 do
      list[i] = ""
      for _ = 1, math.random(6) do
        list[i] = list[i] .. signs[math.random(#signs)]
      end
      list[i] = list[i]:match("^ *(.-) *$"):gsub("^$", "a")
      cells[(i - 1) // 100 + 1] = cells[(i - 1) // 100 + 1] or {}
      table.insert(cells[#cells], { text = list[i] })
      expected[i], expected[i + 1000] = list[i], list[i]
    end
    local seen = {}
    local html = rendered(support.shown("markdown", { a = list, b = cells }))
    for _, inner in html:gmatch("<([lt][id])>(.-)</%1>") do
      assert.is_nil(inner:gsub("</?code>", ""):find("<"), inner)
      seen[#seen + 1] = text_of(inner)
    end
    assert.same(expected, seen)
  end)
end)
