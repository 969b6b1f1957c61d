-- Bytes and packets by interface, TCP's retransmissions, and dropped packets.

local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

local DIRECTIONS = { { "tx", "net_dev_xmit" }, { "rx", "netif_receive_skb" } }

local function packets_of(trace, direction, event)
  local rows = trace:events(event)
  if #rows == 0 then rows = rows:select("ts", "name = ''", "len = 0") end
  if not (rows:has("name") and rows:has("len")) then
    tracelua.inconclusive("%s lacks the fields name and len", event)
  end
  return rows:derive("size", "len", { unit = "bytes" })
    :select("interface = name", "size", tracelua.expr("direction = $1", direction))
end

-- A direction that was not recorded has no keys and no columns.
local function add_traffic(trace, result)
  local packets, sums = nil, {}
  for _, way in ipairs(DIRECTIONS) do
    local direction, event = way[1], way[2]
    if trace:has(event) then
      local own = packets_of(trace, direction, event)
      packets = packets and packets:concat(own) or own
      result[direction .. "_packets"], result[direction .. "_bytes"] = #own, own:col("size"):sum()
      table.insert(sums, (("@_packets = count() where direction == '@'"):gsub("@", direction)))
      table.insert(sums, (("@_bytes = sum(size) where direction == '@'"):gsub("@", direction)))
    end
  end
  if packets then
    result.by_interface = packets:group_by("interface"):agg(sums):sort("interface")
  end
end

-- A trace.dat has a number that changes with the kernel, so the name is in the text alone.
local function drop_reasons(trace, params)
  local drops = trace:events("kfree_skb")
  if #drops == 0 or not drops:has("reason") then return nil end
  if type(drops[1].reason) == "number" and trace.format ~= "perfetto" then
    drops = trace.ftrace_event:where("name == 'kfree_skb'")
      :select("reason = match(text, 'reason[:=] ?(%S+)')")
  end
  return drops:group_by("reason"):agg("count = count()"):top(params.top, "-count", "reason")
end

local function notable(trace, result)
  local found = findings.new(trace)
  if (result.retransmits or 0) > 0 then
    found:add("TCP sent {retransmits} of its segments again.", result)
  end
  local commonest = result.by_reason and result.by_reason[1]
  if commonest then
    found:add("The commonest reason for dropping a packet was {reason} ({count}).", commonest)
  end
  return found
end

return metric {
  name = "network", version = "1.0.0", api = 1,
  summary = "Bytes and packets by interface, retransmits and drops",
  needs = { { any = { "net_dev_xmit", "netif_receive_skb", "tcp_retransmit_skb", "kfree_skb" } } },
  uses = { "net_dev_xmit", "netif_receive_skb", "tcp_retransmit_skb", "kfree_skb" },
  params = { top = ranking.TOP },
  outputs = {
    { "findings", help = "what stands out" },
    { "tx_packets", unit = "count", help = "packets handed to a driver" },
    { "tx_bytes", unit = "bytes" },
    { "rx_packets", unit = "count", help = "packets that the stack received" },
    { "rx_bytes", unit = "bytes" },
    { "retransmits", unit = "count", better = "lower", help = "segments that TCP sent again" },
    { "drops", unit = "count", better = "lower", help = "packets that the kernel discarded" },
    {
      "by_interface", key = { "interface" },
      columns = { { "tx_bytes", "rx_bytes", unit = "bytes" } },
    },
    { "by_reason", key = { "reason" }, columns = { count = { better = "lower" } } },
  },
  run = function(trace, params)
    local result = {}
    add_traffic(trace, result)
    if trace:has("tcp_retransmit_skb") then
      result.retransmits = #trace:events("tcp_retransmit_skb")
    end
    if trace:has("kfree_skb") then
      result.drops, result.by_reason = #trace:events("kfree_skb"), drop_reasons(trace, params)
    end
    result.findings = notable(trace, result)
    return result
  end,
}
