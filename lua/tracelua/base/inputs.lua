-- From the paths on a command line to the files that they stand for.

local fail = require "tracelua.base.fail"
local lfs = require "lfs"
local protect = require "tracelua.base.protect"
local system = require "tracelua.system"

local inputs = {}

-- `perf record --threads` writes one recording as a folder, and says so in the header of `data`.
local function is_one_recording(folder)
  local FEATURES_AT, FOLDER_FEATURE = 73, 1 << 24
  if not protect.inode_of(folder .. "/data") then return false end
  local file <close> = io.open(folder .. "/data", "rb")
  local header = file and file:read(FEATURES_AT + 7) or ""
  local order = ({ PERFILE2 = "<", ["2ELIFREP"] = ">" })[header:sub(1, 8)]
  if not order or #header < FEATURES_AT + 7 then return false end
  local is_pipe = string.unpack(order .. "i8", header, 9) == 16
  return not is_pipe and string.unpack(order .. "i8", header, FEATURES_AT) & FOLDER_FEATURE ~= 0
end

local function add_folder(files, folder, outputs)
  local listed, entries, handle = pcall(lfs.dir, folder)
  if not listed then return table.insert(files, folder) end -- loading it will say why
  local names = {}
  for name in entries, handle do
    if not name:find("^%.") then names[#names + 1] = name end
  end
  table.sort(names)
  for _, name in ipairs(names) do
    local path = folder:gsub("/*$", "/", 1) .. name
    local mode = lfs.attributes(path, "mode")
    if mode == "directory" and is_one_recording(path) then
      files[#files + 1] = path
    elseif mode == "directory" and lfs.symlinkattributes(path, "mode") ~= "link" then
      add_folder(files, path, outputs)
    elseif (mode == "file" or not mode) and not outputs[protect.inode_of(path)] then
      files[#files + 1] = path
    end
  end
end

--- The files that `paths` name, and whether one of them was a folder. A folder stands for the files
--- below it, sorted, less hidden ones and those that `options` say are to be written.
function inputs.expand(paths, options)
  local outputs, files, any_folder, reads_stdin = {}, {}, false, false
  for _, name in ipairs { "output", "junit" } do
    local file = options[name] and protect.inode_of(options[name])
    if file then outputs[file] = true end
  end
  for _, path in ipairs(paths) do
    if path == "-" and reads_stdin then fail.usage("standard input (-) can be read only once") end
    local is_folder = path ~= "-" and lfs.attributes(path, "mode") == "directory"
    if is_folder and not is_one_recording(path) then
      local before = #files
      add_folder(files, path, outputs)
      if #files == before then fail.with(fail.TRACE, "%s: the folder holds no files", path) end
      any_folder = true
    elseif path:find("^[%a_]+=[^/]*$") and not lfs.attributes(path) then
      fail.usage("there is no file '%s'; to set a parameter, write -p %s", path, path)
    elseif outputs[protect.inode_of(path)] then
      fail.usage("%s is an input, so it cannot be the output too", path)
    else
      files[#files + 1], reads_stdin = path, reads_stdin or path == "-"
    end
  end
  return files, any_folder
end

--- The files with, in place of each archive of several traces, a path for each of those.
function inputs.open_archives(files)
  local paths = {}
  for _, file in ipairs(files) do
    local labels = system.archived(file)
    if labels[2] then
      for _, label in ipairs(labels) do table.insert(paths, file .. "/" .. label) end
    else
      table.insert(paths, file)
    end
  end
  return paths
end

return inputs
