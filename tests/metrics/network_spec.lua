local ftrace = require "tests.support.ftrace"
local m = require "tests.support.metrics"
local tracelua = require "tracelua"

describe("the network metric", function()
  local function packet(name, len) return { ts = 1, name = name, len = len } end

  it("counts each packet once, by interface", function()
    local result = m.run("network", { events = {
      net_dev_xmit = { packet("eth0", 100), packet("eth0", 50), packet("lo", 7) },
      net_dev_queue = { packet("eth0", 100) }, netif_receive_skb = { packet("lo", 5) },
      tcp_retransmit_skb = {}, kfree_skb = { { ts = 1, reason = "NO_SOCKET" } },
    } })
    assert.same({ { "eth0", 2, 150, 0, 0 }, { "lo", 1, 7, 1, 5 } }, m.cells(result.by_interface,
      "interface", "tx_packets", "tx_bytes", "rx_packets", "rx_bytes"))
    assert.same({ 157, 0, 1 }, { result.tx_bytes, result.retransmits, result.drops })
    assert.same({ { reason = "NO_SOCKET", count = 1 } }, result.by_reason)
  end)

  it("has no zero for what was not recorded", function()
    local result = m.run("network", { events = { net_dev_xmit = { packet("lo", 7) } } })
    assert.same({ { "nil", "nil", "nil" } },
      m.cells({ result }, "rx_bytes", "retransmits", "drops"))
    assert.same({ { interface = "lo", tx_packets = 1, tx_bytes = 7 } }, result.by_interface)
  end)

  it("is the same from a trace.dat and from its texts #slow", function()
    local dat, report = ftrace.dat_and_report("network")
    local result = m.run("network", tracelua.load(dat))
    assert.same(result, (m.run("network", tracelua.load(report))))
    assert.same(result, (m.run("network", m.load "linux/network.txt.gz")))
    assert.equal(select(2, ftrace.recorded("linux/network.txt"):gsub(" kfree_skb: ", "")),
      result.drops)
  end)
end)
