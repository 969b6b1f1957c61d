-- The built-in metrics of earlier releases, by the start of their source's SHA-256. A bundle holds
-- such a source without the private modules that it required, which are gone, so it runs today's
-- metric of that name instead.

return {
  -- 0.1.0
  ["63a580e0d363cf02"] = "binder",
  ["b54379f4a09e9f7e"] = "cpu",
  ["61374428a28c3e47"] = "cpufreq",
  ["0f8e75848201985a"] = "critical_path",
  ["65caacd8d1d9f295"] = "deadlines",
  ["a26e3fb37900e7c7"] = "energy",
  ["bc751c4ea55f63f5"] = "flamegraph",
  ["1d7540ca5dc2651c"] = "hotspots",
  ["610168d0a1781d0f"] = "irq",
  ["cbbbf0a2bfb57b00"] = "jank",
  ["6ddf001a4808a67d"] = "latency",
  ["894f9e1452da3d11"] = "memory",
  ["11a1a1086bf56571"] = "oom",
  ["fe37fee4f794fd94"] = "overrun",
  ["24bae28a2d5709c1"] = "pressure",
  ["635a3c0e9b1309f4"] = "slices",
  ["42d95cda83afdf4e"] = "startup",
  ["ff0f8631b2f3096f"] = "summary",
  ["65692b0c32ed66c5"] = "syscalls",
  ["be21c6bda2ae6976"] = "thermal",
  ["d39dd33ecee88690"] = "thread_states",
}
