-- Drivers' events that become slices and counters. The names are trace_processor's.

local cli = require "tests.support.cli"
local perfetto = require "tests.support.perfetto"
local tracelua = require "tracelua"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat

local function slices(events) return rows(load(events).slice:sort("ts"),
  "ts dur name track_name") end
local function readings(events) return rows(load(events).counter, "ts name value") end

describe("the network stack", function()
  it("sums each interface's kilobytes, without what the driver refused", function()
    assert.same({
      { 1, "wlan0 Received KB", 0 }, { 2, "wlan0 Received KB", 1 }, { 3, "lo Received KB", 2 },
      { 5, "wlan0 Transmitted KB", 4 },
    }, readings {
      { 1, "netif_receive_skb", { name = "wlan0", len = 1000 } },
      { 2, "netif_receive_skb", { name = "wlan0", len = 1000 } },
      { 3, "netif_receive_skb", { name = "lo", len = 2048 } },
      { 4, "net_dev_xmit", { name = "wlan0", len = 9999, rc = 16 } },
      { 5, "net_dev_xmit", { name = "wlan0", len = 4096, rc = 0 } },
    })
  end)

  it("counts dropped packets of IP only", function()
    assert.same({ { 1, "Kfree Skb IP Prot", 1 }, { 3, "Kfree Skb IP Prot", 2 } }, readings {
      { 1, "kfree_skb", { protocol = 0x800 } }, { 2, "kfree_skb", { protocol = 0x806 } },
      { 3, "kfree_skb", { protocol = 0x86DD } },
    })
  end)

  it("follows each TCP socket's state, and marks merges and retransmissions", function()
    local function state(ts, socket, new, protocol)
      return { ts, "inet_sock_set_state", tid = 7, {
        skaddr = socket, newstate = new, family = 2, protocol = protocol or 6, sport = 1,
          dport = 80,
      } }
    end
    assert.same({
      { 1, 2, "TCP_SYN_SENT(pid=7)", "TCP stream#1" }, { 2, 7, "TCP_LISTEN", "TCP stream#2" },
      { 3, 6, "TCP_ESTABLISHED(sport=1,dport=80)", "TCP stream#1" },
      { 5, 0, "sport=1,dport=80", "TCP Retransmit Skb" }, { 6, 3, "eth0", "Napi Gro Cpu 0" },
    }, slices {
      state(1, 500, 2), state(2, 600, 10), state(3, 500, 1), state(4, 700, 1, 132),
      { 5, "tcp_retransmit_skb", { sport = 1, dport = 80 } },
      { 6, "napi_gro_receive_entry", { name = "eth0" } }, { 9, "napi_gro_receive_exit" },
    })
  end)
end)

describe("storage", function()
  it("pairs block requests by sector, though they finish out of order", function()
    local function io(ts, edge, sector)
      return { ts, "block_io_" .. edge, { dev = 259 << 8 | 2, sector = sector } }
    end
    assert.same({ { 1, 2, "block_io", "block_io 259:2" }, { 2, 7, "block_io", "block_io 259:2" } },
      slices { io(1, "start", 8), io(2, "start", 64), io(3, "done", 8), io(9, "done", 64) })
  end)

  it("pairs Android's reads by inode and offset", function()
    local trace = load {
      { 1, "android_fs_dataread_start", { ino = 5, offset = 0, pathbuf = "/a" } },
      { 2, "android_fs_dataread_start", { ino = 5, offset = 4096, pathbuf = "/b" } },
      { 4, "android_fs_dataread_end", { ino = 5, offset = 0 } },
      { 9, "android_fs_dataread_end", { ino = 5, offset = 4096 } },
    }
    assert.same({ { 3, "/a" }, { 7, "/b" } }, rows(trace.slice:args("file_path"), "dur file_path"))
  end)

  it("has a track for each UFS tag, whether a step is a number or a word", function()
    local events = {
      { 1, "ufshcd_command", { tag = 3, opcode = 0x2A, doorbell = 9, str_t = 0, group_id = 22 } },
      { 4, "ufshcd_command", { tag = 3, doorbell = 0, str_t = 1 } },
      { 5, "ufshcd_command", { tag = 3, opcode = 0x28, str = "send" } },
      { 7, "ufshcd_command", { tag = 3, str = "complete" } },
      { 8, "ufshcd_clk_gating", { state = 1 } },
    }
    local tag = "io.ufs.command.tag[003]"
    assert.same({ { 1, 3, "WRITE (10) (GID=0x16)", tag }, { 5, 2, "READ (10)", tag } },
      slices(events))
    assert.same({ { 2 }, { 0 }, { 1 }, { 0 }, { 3 } }, rows(load(events).counter, "value"))
  end)

  it("names F2FS's counters after the device", function()
    local counter = load {
      { 1, "f2fs_iostat", { dev = 254 << 8 | 46, app_wio = 5, fs_discard = 6 } },
      { 2, "f2fs_iostat_latency", { dev = 254 << 20 | 3, d_rd_peak = 7, m_wr_as_cnt = 8 } },
    }.counter
    assert.equal(22 + 27, #counter)
    assert.same({
      { "f2fs_iostat.[254:46].write_app_total", 5 }, { "f2fs_iostat.[254:46].other_fs_discard", 6 },
      { "f2fs_iostat_latency.[254:3].read_data_peak", 7 },
      { "f2fs_iostat_latency.[254:3].write_async_meta_cnt", 8 },
    }, rows(counter:where("value > 0"), "name value"))
  end)
end)

describe("DRM", function()
  local GFX = "sched-gfx"

  it("starts a ring's job when the one before it is done", function()
    local function job(ts, step, seqno)
      local fields =
        { fence_context = 4, fence_seqno = seqno, name = step ~= "done" and "gfx" or nil }
      return { ts, "drm_sched_job_" .. step, fields }
    end
    assert.same({ { 1, 0, "drm_sched_job_queue", NIL }, { 2, 4, "job", GFX },
      { 6, 3, "job", GFX } },
      slices {
        job(1, "queue", 2), job(2, "run", 1), job(3, "run", 2), job(5, "done", 0),
        job(6, "done", 1), job(9, "done", 2),
      })
  end)

  it("knows an older kernel's job by its fence", function()
    assert.same({ { 2, 5, "job", GFX }, { 8, 0, "signal", "vblank-1" } }, slices {
      { 2, "drm_run_job", { name = "gfx", id = 1, fence = 900 } },
      { 7, "drm_sched_process_job", { fence = 900 } }, { 8, "drm_vblank_event", { crtc = 1 } },
    })
  end)

  it("signals a timeline's fences in turn, and passes over older ones", function()
    local function fence(ts, step, seqno, timeline)
      return { ts, "dma_fence_" .. step,
        { context = 3, seqno = seqno, timeline = timeline or "t" } }
    end
    assert.same({
      { 1, 4, "fence", "fence-t-3" }, { 3, 6, "dma_fence_wait", NIL },
        { 5, 3, "fence", "fence-t-3" },
    }, slices {
      fence(1, "init", 10), fence(2, "init", 11), fence(2, "init", 1, "unbound"),
      fence(3, "wait_start", 11), fence(4, "signaled", 9), fence(5, "signaled", 10),
      fence(8, "signaled", 11), fence(9, "wait_end", 11),
    })
  end)
end)

describe("a flow", function()
  it("leads from queueing a job to its start, and from queueing a buffer to its return", function()
    local buffer = { minor = 1, type = 9, index = 4 }
    assert.same({ { 0, 1 }, { 2, 4 } }, rows(load {
      { 1, "drm_sched_job", { name = "gfx", id = 6, fence = 900 } },
      { 2, "drm_run_job", { name = "gfx", id = 6, fence = 900 } },
      { 3, "v4l2_qbuf", buffer }, { 4, "vb2_v4l2_buf_done", { minor = 1 } },
      { 5, "v4l2_dqbuf", buffer }, { 6, "v4l2_dqbuf", buffer },
    }.flow, "slice_out slice_in"))
  end)
end)

describe("virtual devices", function()
  it("time virtio's GPU commands, unless they have a fence", function()
    local function command(ts, step, seqno, fence)
      local fields =
        { name = "control", seqno = seqno, type = 0x207, num_free = 9, fence_id = fence }
      return { ts, "virtio_gpu_cmd_" .. step, fields }
    end
    local trace = load {
      command(1, "queue", 1), command(2, "queue", 2, 77), command(4, "response", 1),
      command(9, "response", 2),
    }
    assert.same({ { "SUBMIT_3D", 3 }, { "SUBMIT_3D", 7 } }, rows(trace.slice, "name dur"))
    assert.same({ { 4, 3 } },
      rows(trace.counter:where { name = "Virtgpu Control Latency" }, "ts value"))
  end)

  it("show virtio's video buffers and commands", function()
    local buffer = { stream_id = 4, queue_type = 0x101, resource_id = 2 }
    assert.same({
      { 1, 5, "Resource #2", "virtio_video stream #4 OUTPUT" },
      { 7, 100000, "STREAM_DRAIN", "virtio_video stream #4 Requests" },
    }, slices {
      { 1, "virtio_video_resource_queue", buffer },
        { 6, "virtio_video_resource_queue_done", buffer },
      { 7, "virtio_video_cmd", { stream_id = 4, type = 0x103 } },
    })
  end)

  it("say why pKVM was entered", function()
    local trace = load {
      { 1, "hyp_enter" }, { 2, "hypervisor_host_smc", { id = 5 } }, { 4, "hyp_exit" },
    }
    assert.same({ { "hyp", 3, 0, "host_smc" } },
      rows(trace.slice:args("hyp_enter_reason"), "name dur cpu hyp_enter_reason"))
  end)
end)

describe("a thread's own track", function()
  it("has kprobes, contiguous allocations, shrinkers and a cgroup's reclaim", function()
    assert.same({
      { "vfs_read", 8, 0 }, { "mm_cma_alloc", 5, 1 }, { "mm_vmscan_memcg_reclaim", 3, 2 },
      { "mm_vmscan_shrink_slab", 1, 3 }, { "fput", 0, 1 },
    }, rows(load {
      { 1, "kprobe_event", { name = "vfs_read", type = 1 } }, { 2, "cma_alloc_start" },
      { 3, "mm_vmscan_memcg_reclaim_begin" }, { 4, "mm_shrink_slab_start" },
      { 5, "mm_shrink_slab_end" }, { 6, "mm_vmscan_memcg_reclaim_end" }, { 7, "cma_alloc_info" },
      { 7, "cma_alloc_finish" }, { 8, "kprobe_event", { name = "fput", type = 3 } },
      { 9, "kprobe_event", { name = "vfs_read", type = 2 } },
    }.slice, "name dur depth"))
  end)
end)

describe("devices", function()
  it("have a slice for each state but suspended, and for each step of a hotplug", function()
    local function status(ts, value) return { ts, "rpm_status",
      { name = "ufs", status = value } } end
    assert.same({
      { 1, 1, "Resuming", "ufs" }, { 2, 3, "Active", "ufs" },
        { 6, 2, "cpuhp(90)", "CPU Hotplug 3" },
    }, slices {
      status(1, 1), status(2, 0), status(5, 2),
      { 6, "cpuhp_enter", { cpu = 3, idx = 90 } }, { 8, "cpuhp_exit", { cpu = 3 } },
    })
  end)
end)

describe("vendors' events", function()
  it("become counters", function()
    assert.same({
      { 1, "gpufreq", 585000 }, { 2, "cpufreq_throttle", 900 }, { 3, "Cpu 2 Util", 11 },
      { 3, "Cpu 2 Cap", 1024 }, { 3, "Cpu 2 Nr Running", 2 },
      { 4, "cros_ec.cros_ec_sensorhub_data.1", 30 }, { 5, "devfreq_mif", 421 },
      { 6, "mem.dmabuf_rss", 4096 }, { 7, "lens", 3 },
    }, readings {
      { 1, "kgsl_gpu_frequency", { gpu_freq = 585 } }, { 2, "dcvsh_freq", { cpu = 1, freq = 900 } },
      { 3, "sched_cpu_util_cfs", { cpu = 2, cpu_util = 11, capacity = 1024, nr_running = 2 } },
      { 4, "cros_ec_sensorhub_data",
        { ec_sensor_num = 1, current_time = 50, current_timestamp = 20 } },
      { 5, "devfreq_frequency", { dev_name = "17000010.devfreq_mif", freq = 421 } },
      { 6, "dmabuf_rss_stat", { rss = 4096 } },
      { 7, "lwis_tracing_mark_write",
        { pid = 1, type = ("C"):byte(), func_name = "lens", value = 3 } },
    })
  end)

  it("keep the firmware's own time for a temperature, which leaves the bounds alone", function()
    local trace = load {
      { 90, "thermal_exynos_acpm_bulk", { tz_id = 3, current_temp = 41, timestamp = 50 } },
      { 95, "thermal_exynos_acpm_high_overhead", { tz_id = 99 } },
    }
    assert.same({ { 50, "GPU Temperature", 41 }, { 50, "Tj-GPU Cooling Device", 0 } },
      rows(trace.counter, "ts name value"))
    assert.same({ 90, 1 }, { trace.start_ts, stat(trace, "thermal_exynos_acpm_invalid_sample") })
  end)

  it("place Adreno's batches by the ticks of its 19.2 MHz clock", function()
    local function retired(ts, context)
      local fields = { id = context, timestamp = 42, start = 1192, retire = 1576 }
      return { ts, "kgsl_adreno_cmdbatch_retired", fields }
    end
    assert.same({ { 11000, 20000, "GPU", "GPU game (Ctx=1, Prio=0)" } }, slices {
      { process_tree = { processes = { { pid = 5, cmdline = { "game" } } } } },
      { 900, "kgsl_adreno_cmdbatch_queued", { id = 1 }, tid = 5 },
      { 1000, "kgsl_adreno_cmdbatch_sync", { id = 1, timestamp = 42, ticks = 1000 } },
      retired(40000, 2), retired(50000, 1),
    })
  end)
end)

describe("text that gives a field in another form", function()
  it("is left to trace:events, and not read as zeros", function()
    local trace = tracelua.load(cli.write(cli.folder() .. "/trace.txt", table.concat {
      "  a-1 [000] .... 1.000000: rpm_status: name=ufs status=RPM_SUSPENDED\n",
      "  a-1 [000] .... 2.000000: rpm_status: name=i2c status=0\n",
    }))
    assert.same({ { "i2c", "Active" } }, rows(trace.slice, "track_name name"))
    assert.equal(2, #trace:events("rpm_status"))
  end)
end)
