-- Lists of words as text for a POSIX shell: the user's, or that of a device.

local shell = {}

--- One word, whatever it holds.
function shell.quote(word)
  if word:find("^[%w_./:,@+-][%w_./:,@+=-]*$") and not word:find("^[%a_][%w_]*=") then
    return word
  end
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

function shell.line(words)
  local quoted = {}
  for i, word in ipairs(words) do
    quoted[i] = shell.quote(word)
  end
  return table.concat(quoted, " ")
end

--- The same for reading: each of `groups`, a list of lists of words, on a line of its own.
function shell.lines(groups)
  local lines = {}
  for i, words in ipairs(groups) do
    lines[i] = shell.line(words)
  end
  return table.concat(lines, " \\\n  ")
end

--- One list with the words of all the lists.
function shell.flatten(groups)
  local all = {}
  for _, words in ipairs(groups) do
    table.move(words, 1, #words, #all + 1, all)
  end
  return all
end

--- The command that ends a printed recording after so many nanoseconds; none for nil.
function shell.sleep(duration)
  if not duration then return nil end
  local seconds = ("%.3f"):format(duration / 1e9):gsub("%.?0*$", "")
  return { "sleep", seconds }
end

return shell
