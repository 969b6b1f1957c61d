-- A flame figure has `frames`: a list of { name, depth, start, share, text }, parents before their
-- children and the widest first. `start` and `share` are parts of the whole, and `text` is the
-- value. The frame of depth 0 stands for all. With the option `base`, a frame also has `growth`,
-- from -1 (gone) to 1 (new), and `delta`, which is text.

local columns = require "tracelua.plot.columns"
local units = require "tracelua.base.units"

local DEEPEST = 256

-- Stacks that share a start: a frame's children are found only if it is wide enough to draw. Each
-- stack is { text, value, base, at }, where `value` includes `base`, and `at` is the position of
-- its next frame.
local function children_of(parent)
  local children, by_name = {}, {}
  for _, stack in ipairs(parent.stacks) do
    local name, after = stack.text:match("^;*([^;]+)()", stack.at)
    if name then
      local child = by_name[name] or { name = name, value = 0, base = 0, stacks = {} }
      if not by_name[name] then by_name[name], children[#children + 1] = child, child end
      child.value, stack.at = child.value + stack.value, after
      child.base = child.base + stack.base
      child.stacks[#child.stacks + 1] = stack
    end
  end
  table.sort(children, function(a, b)
    if a.value ~= b.value then return a.value > b.value end
    return a.name < b.name
  end)
  return children
end

local function add_stacks(root, rows, is_base)
  rows = columns.finite(rows, "value"):where("value", ">", 0)
  local sums = columns.in_floats(rows, "value"):group_by("stack"):agg("value = sum(value)")
  for _, text, value in sums:each("stack", "value") do
    local base = is_base and value or 0
    root.stacks[#root.stacks + 1] = { text = text or "", value = value, base = base, at = 1 }
    root.value, root.base = root.value + value, root.base + base
  end
end

local function root_of(data, options)
  local rows = columns.pick(data, { stack = options.stack, value = options.value })
  if not options.value then rows = rows:derive("value", 1) end
  local root = { name = "all", value = 0, base = 0, stacks = {} }
  add_stacks(root, rows, false)
  if options.base then
    add_stacks(root, columns.pick(data, { stack = options.stack, value = options.base }), true)
  end
  return root
end

local function describe_change(frame, node, unit)
  local base, head = node.base, node.value - node.base
  local sign = "±"
  if head > base then sign = "+" end
  if head < base then sign = "-" end
  frame.growth = (head - base) / node.value
  frame.delta = sign .. units.format(math.abs(head - base), unit)
  frame.text = ("%s → %s"):format(units.format(base, unit), units.format(head, unit))
end

return function(data, options, note, cells)
  local root, frames, too_deep = root_of(data, options), {}, false
  if root.value == 0 then return nil end
  local unit = options.unit or options.value and columns.unit(data, options.value)
  local function add(node, depth, start)
    frames[#frames + 1] = {
      name = node.name, depth = depth, start = start / root.value, share = node.value / root.value,
      text = units.format(node.value, unit),
    }
    if options.base then describe_change(frames[#frames], node, unit) end
    for _, child in ipairs(children_of(node)) do
      if child.value / root.value * cells < 1 then break end
      if depth < DEEPEST then add(child, depth + 1, start) else too_deep = true end
      start = start + child.value
    end
  end
  add(root, 0, 0)
  if too_deep then note("Frames deeper than %d are left out.", DEEPEST) end
  if options.base then
    note("A frame is as wide as base and head together. Red grew, and blue shrank.")
  end
  return { frames = frames }
end
