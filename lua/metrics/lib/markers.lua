-- Telling a program's markers from the kernel's slices, with which they share a table.

local markers = {}

local KERNEL = {
  "signal_generate", "signal_deliver", "mem.oom_kill", "mem.lmk", "mm_vmscan_direct_reclaim",
}
local KERNEL_CATEGORIES = { "binder", "irq", "workqueue" }

--- The slices that programs and drivers marked out.
function markers.of(trace)
  local slices, names =
    trace.slice:where("category", "~=", KERNEL_CATEGORIES), { table.unpack(KERNEL) }
  if trace:has("sys_enter") or trace:has("sys_enter_*") then
    for _, name in slices:distinct("name"):where("name", "glob", "sys_*"):each("name") do
      names[#names + 1] = name
    end
  end
  local buffers = trace.track:where("type", "glob", "android_*_allocations"):select("track_id = id")
  if #buffers > 0 then slices = slices:join(buffers, { by = "track_id", how = "anti" }) end
  return slices:where("name", "~=", names)
end

--- Names with "#" for each number, so that "frame 1" and "frame 2" are one.
function markers.normalize(slices)
  return slices:derive("name", slices:col("name"):gsub("0x%x+", "#"):gsub("#?%d+", "#"))
end

return markers
