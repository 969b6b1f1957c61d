-- Runs the examples in README.md and docs/.
--
-- Each page has a scratch folder with examples/ and trace.pb (examples/trace.pb) in it, `traceLua`
-- on PATH and a HOME of its own. Its blocks run there in order, so one can use what another made.
--
-- ```lua       runs as a script file, in the sandbox, on trace.pb, and must exit 0.
-- ```console   each "$ " line runs in sh (a trailing \ continues it; a lone `cd DIR` lasts for the
--              page) and must exit 0. The lines below it must be what it prints, stdout and stderr
--              together, at 100 columns. A line "..." stands for any lines, and "..." within a line
--              for any text. With no lines below, the output is not compared.
-- ```repl      a "$ traceLua ARGUMENTS" line opens the REPL on a terminal of 100 columns, for this
--              block and the later ones. Each "> " line is typed there, with the ">> " lines below
--              it, and must not fail unless the page shows that. Output is compared as above.
--
-- Blocks in other languages are not run. A comment on the line above a block changes how it is
-- treated; it holds any of these, separated by ";":
--
--   <!-- test: trace tests/traces/x.pb -->   trace.pb is this file of the project
--   <!-- test: status 5 -->                  the exit status; "status 0 1" gives each command's
--   <!-- test: file busiest.lua -->          a block in any language is saved under that name
--   <!-- test: args -p top=3 --trust -->     further arguments for a lua block
--   <!-- test: elsewhere tests/x_spec.lua --> not run here (adb, installing, a spec or a library);
--                                            the file of the project that tests it must exist

local cli = require "tests.support.cli"
local lfs = require "lfs"
local terminal = require "tests.support.terminal"

local RUN = { lua = true, console = true, repl = true }
local SETTINGS = { trace = true, status = true, file = true, args = true, elsewhere = true }

local function pages_in(folder, pages)
  for _, name in ipairs(cli.names(folder)) do
    local path = folder .. "/" .. name
    if lfs.attributes(path, "mode") == "directory" then pages_in(path, pages) end
    if name:find("%.md$") then pages[#pages + 1] = path end
  end
  return pages
end

local function settings_of(line)
  local settings = {}
  for part in (line:match("^%s*<!%-%- test: (.-) %-%->$") or ""):gmatch("[^;]+") do
    local name, value = part:match("^%s*(%S+)%s*(.-)%s*$")
    assert(SETTINGS[name] and value ~= "", "a wrong test comment: " .. line)
    settings[name] = value
  end
  return settings
end

local function blocks_of(page)
  local blocks, block, previous, number = {}, nil, "", 0
  for line in io.lines(page) do
    number = number + 1
    local indent, language = line:match("^(%s*)```(%S*)")
    if indent and block then
      blocks[#blocks + 1], block = block, nil
    elseif indent then
      block = { line = number, indent = #indent, language = language }
      block.settings = settings_of(previous)
    elseif block then
      block[#block + 1] = line:sub(block.indent + 1)
    end
    previous = line
  end
  return blocks
end

-- Each is { line, and the lines of output that the page shows }.
local function commands_of(block)
  local commands = {}
  for _, line in ipairs(block) do
    local last = commands[#commands]
    if last and #last == 0 and last.line:find("\\$") then
      last.line = last.line .. "\n" .. line
    elseif block.language == "repl" and line:find("^>> ") then
      last.line = last.line .. "\n" .. line:sub(4)
    elseif line:find(block.language == "repl" and "^[$>] " or "^%$ ") then
      commands[#commands + 1] = { line = line:sub(3), typed = line:find("^>") }
    else
      table.insert(assert(last, "a console block starts with a command"), line)
    end
  end
  return commands
end

local function line_matches(shown, printed)
  local pattern = shown:gsub("%s+$", ""):gsub("%p", "%%%0"):gsub("%%%.%%%.%%%.", ".*")
  return printed:find("^" .. pattern .. "%s*$") ~= nil
end

local function lines_match(shown, printed, i, j)
  if not shown[i] then return not table.concat(printed, "", j):find("%S") end
  if shown[i]:find("^%s*%.%.%.$") then
    return lines_match(shown, printed, i + 1, j)
      or j <= #printed and lines_match(shown, printed, i, j + 1)
  end
  return line_matches(shown[i], printed[j] or "") and lines_match(shown, printed, i + 1, j + 1)
end

local function check_output(command, text)
  local printed = {}
  for line in text:gmatch("([^\n]*)\n?") do
    printed[#printed + 1] = line
  end
  if #command == 0 or lines_match(command, printed, 1, 1) then return end
  local shown = table.concat(command, "\n")
  error(("$ %s\nthe page shows:\n%s\nbut it prints:\n%s"):format(command.line, shown, text), 0)
end

local function run(place, line, status)
  local env = { COLUMNS = "100", HOME = place.home, XDG_DATA_HOME = place.home .. "/.local/share" }
  local ran = cli.shell("exec 2>&1\n" .. line, { dir = place.dir, env = env })
  assert.equal(status, ran.status, ("the exit status of: %s\n%s"):format(line, ran.out))
  return ran.out
end

local function run_console(place, block, statuses)
  for i, command in ipairs(commands_of(block)) do
    check_output(command, run(place, command.line, statuses[i] or statuses[#statuses]))
    local folder = command.line:match("^cd ([%w_./-]+)$")
    if folder then place.dir = place.dir .. "/" .. folder end
  end
end

local function close_repl(place)
  local _ <close> = place.repl
  place.repl = nil
end

local function open_repl(place, line)
  local arguments = { dir = place.dir, columns = 100, rows = 100 }
  for word in assert(line:match("^traceLua (.*)")):gmatch("%S+") do
    arguments[#arguments + 1] = word
  end
  close_repl(place)
  place.repl = terminal.open(arguments)
  return place.repl.opening
end

local function run_repl(place, block)
  for _, command in ipairs(commands_of(block)) do
    local printed = command.typed and place.repl:enter(command.line)
      or open_repl(place, command.line)
    check_output(command, printed)
    assert(not printed:find("^error: ") or (command[1] or ""):find("^error: "), printed)
  end
end

local function run_block(place, block)
  local settings, text, statuses = block.settings, table.concat(block, "\n") .. "\n", {}
  if settings.file then cli.write(place.dir .. "/" .. settings.file, text) end

  local trace = cli.read(settings.trace or cli.TRACE)
  cli.write(place.dir .. "/trace.pb", trace)
  for status in (settings.status or "0"):gmatch("%d+") do
    statuses[#statuses + 1] = tonumber(status)
  end
  if block.language == "console" then run_console(place, block, statuses) end
  if block.language == "repl" then run_repl(place, block) end
  if block.language == "lua" then
    local script = settings.file or cli.write(place.home .. "/example.lua", text)
    local line = ("traceLua %s %s trace.pb"):format(settings.args or "", cli.quote(script))
    run(place, line, statuses[1])
  end
end

for _, page in ipairs(pages_in("docs", { lfs.attributes("README.md") and "README.md" or nil })) do
  describe(page, function()
    local place

    lazy_setup(function()
      place = { dir = cli.folder(), home = cli.folder() }
      run(place, "cp -R " .. cli.quote(cli.ROOT .. "/examples") .. " .", 0)
    end)

    lazy_teardown(function() close_repl(place) end)

    local unsaved = {} -- blocks that are not run here, but that the next one finds as files
    for _, block in ipairs(blocks_of(page)) do
      if block.settings.elsewhere then
        -- No spec is declared, since nothing is run here. A wrong path fails the whole page.
        assert(lfs.attributes(block.settings.elsewhere))
        if block.settings.file then table.insert(unsaved, block) end
      elseif RUN[block.language] or block.settings.file then
        local before = unsaved
        unsaved = {}
        it("runs the example at line " .. block.line, function()
          for _, file in ipairs(before) do
            cli.write(place.dir .. "/" .. file.settings.file, table.concat(file, "\n") .. "\n")
          end
          run_block(place, block)
        end)
      end
    end
  end)
end

describe("the comparison of shown and printed output", function()
  it("allows only what the page elides", function()
    assert.is_true(lines_match({ "a", "...", "d ... f" }, { "a", "b", "c", "d e f", "" }, 1, 1))
    assert.is_false(lines_match({ "a" }, { "a", "b" }, 1, 1))
    assert.is_false(lines_match({ "a", "b" }, { "a" }, 1, 1))
    assert.is_false(lines_match({ "...", "1.5" }, { "a", "125" }, 1, 1))
  end)
end)
