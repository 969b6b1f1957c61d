-- Writes the C source that holds the program's Lua files and assets.
--   lua5.4 scripts/embed.lua lua/FILE... > embedded.c
-- A file is named by its path below lua/.

local files = {}
for i, path in ipairs(arg) do
  local file <close> = assert(io.open(path, "rb"))
  files[i] = { name = path:gsub("^lua/", ""), text = assert(file:read("a")) }
end
table.sort(files, function(a, b) return a.name < b.name end)

local function literal(text)
  local escaped = text:gsub('[%c"\\?\128-\255]', function(byte)
    return byte == "\n" and '\\n"\n"' or ("\\%03o"):format(byte:byte())
  end)
  return '"' .. escaped .. '"'
end

-- Compiling here shortens the program's start. A file that does not compile gets its error
-- when it is loaded.
local function compiled(file)
  local chunk = file.name:find("%.lua$") and load(file.text, "@" .. file.name, "t")
  return chunk and string.dump(chunk) or file.text
end

-- Prints one array with a field of every file, and returns where each lies in it. A run reads some
-- names and code and hardly any text, so keeping the three apart spares it page faults.
local function gather(field)
  local places, at = {}, 0
  print(("static const char %ss[] ="):format(field))
  for i, file in ipairs(files) do
    print(literal(file[field] .. "\0"))
    places[i], at = ("%ss + %d"):format(field, at), at + #file[field] + 1
  end
  print(";")
  return places
end

for _, file in ipairs(files) do
  file.code = compiled(file)
end

print('#include "runtime/modules/embedded.h"')
local names, texts, codes = gather("name"), gather("text"), gather("code")
print("const tl_embedded_file tl_embedded_files[] = {")
for i, file in ipairs(files) do
  print(("{%s, {%s, %d}, {%s, %d}},"):format(names[i], texts[i], #file.text, codes[i], #file.code))
end
print(("{0},\n};\nconst size_t tl_embedded_count = %d;"):format(#files))
