-- Evaluating a pack.lua. This runs inside a box.

local guest = require "tracelua.guest"

local manifest = {}

--- A manifest is data, so it gets no globals, and no string methods, whose loops cannot be stopped.
function manifest.evaluate(script)
  local chunk, problem = guest.compile(script, {})
  if not chunk then return { error = problem } end
  getmetatable("").__index = nil
  local ran, value = pcall(chunk)
  return ran and { result = value } or { error = value }
end

return manifest
