-- JUnit XML, which CI systems show as a list of tests.

local unicode = require "tracelua.unicode"

local junit = {}

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }

-- XML has no way to write U+FFFE and U+FFFF.
local function quoted(text)
  return '"' .. unicode.clean(text):gsub('[&<>"]', ENTITIES):gsub("\239\191[\190\191]", "?") .. '"'
end

--- Writes a suite. Each case is { class, name, verdict, detail }. The verdict "failed" is a
--- failure, and any other but "passed" an error: an undecided gate must not look green.
function junit.write(out, suite, cases)
  local lines, counts = {}, { failure = 0, error = 0 }
  for i, case in ipairs(cases) do
    local opening = "  <testcase classname=" .. quoted(case.class) .. " name=" .. quoted(case.name)
    if case.verdict == "passed" then
      lines[i] = opening .. "/>\n"
    else
      local element = case.verdict == "failed" and "failure" or "error"
      counts[element] = counts[element] + 1
      lines[i] = ("%s>\n    <%s type=%s message=%s/>\n  </testcase>\n")
        :format(opening, element, quoted(case.verdict), quoted(case.detail or case.verdict))
    end
  end
  out:write('<?xml version="1.0" encoding="UTF-8"?>\n')
  out:write(('<testsuite name=%s tests="%d" failures="%d" errors="%d">\n')
    :format(quoted(suite), #cases, counts.failure, counts.error))
  out:write(table.concat(lines) .. "</testsuite>\n")
end

return junit
