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

print('#include "runtime/modules/embedded.h"\n\nconst tl_embedded_file tl_embedded_files[] = {')
for _, file in ipairs(files) do
  print(("{%s, TL_EMBEDDED_TEXT(\n%s), TL_EMBEDDED_TEXT(\n%s)},")
    :format(literal(file.name), literal(file.text), literal(compiled(file))))
end
print(("{0},\n};\nconst size_t tl_embedded_count = %d;"):format(#files))
