-- Streams for protobuf.merge, made from tables. See runtime/modules/protobuf/template.h.

local protobuf = require "tracelua.protobuf"

local streams = {}

--- The sequence of all packets but those of samples, which have the ones above it.
streams.SEQUENCE = protobuf.KERNEL_SEQUENCE

--- The value of `sequence_flags` in a sequence's first packet.
streams.CLEARS_STATE = 1

--- The table's columns, by name.
function streams.columns(rows)
  return setmetatable({}, { __index = function(_, name) return rows:col(name) end })
end

--- Adds a stream with a packet for each row. `template_of` gets the columns.
function streams.packets(list, rows, template_of)
  if #rows == 0 then return end
  local message = template_of(streams.columns(rows))
  message.timestamp = rows:col("ts")
  message.trusted_packet_sequence_id = message.trusted_packet_sequence_id or streams.SEQUENCE
  local order = rows:has("order") and rows:col("order") or nil
  list[#list + 1] = { ts = rows:col("ts"), order = order, message = message }
end

--- The same for what later packets refer to. These have no time, and go before all that have one.
function streams.definitions(list, rows, template_of)
  if #rows == 0 then return end
  local message = template_of(streams.columns(rows))
  message.trusted_packet_sequence_id = message.trusted_packet_sequence_id or streams.SEQUENCE
  list[#list + 1] = { ts = rows:derive("ts", -1):col("ts"), message = message }
end

--- The same with a kernel event for each row, on its `cpu`. The template's `pid` is the emitter.
function streams.events(list, rows, template_of)
  if #rows == 0 then return end
  local message = template_of(streams.columns(rows))
  message.timestamp, message.pid = rows:col("ts"), message.pid or 0
  list[#list + 1] = { ts = rows:col("ts"), cpu = rows:col("cpu"), message = message }
end

return streams
