-- The last packet of a Perfetto trace that `export` wrote. It holds the size of all before it, so a
-- file to which another trace was joined no longer counts as an export.

local protobuf = require "tracelua.protobuf"

local seal = {}

--- The packet that follows `size` bytes. Its own length is always the same.
function seal.after(size)
  return protobuf.packet {
    trusted_packet_sequence_id = protobuf.KERNEL_SEQUENCE, export_facts = { sealed_size = size },
  }
end

--- Whether the file is one export, and nothing else.
function seal.is_on(path)
  local file <close> = io.open(path, "rb")
  local size = file and file:seek("end", -#seal.after(0))
  return size ~= nil and file:read("a") == seal.after(size)
end

return seal
