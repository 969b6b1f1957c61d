/* How the kernel and trace-cmd print the events that plain key=value pairs do not do justice to:
 * those with names in them, with keys that are not their fields' names, or too frequent to look
 * their keys up. An event's patterns are tried in order.
 *
 * A conversion fills the field that is named in brackets after it, or else by the key before it.
 *
 *     %d  a decimal number, or hex after 0x      %s  a name, which may hold anything
 *     %x  a hex number                           %w  an identifier
 *     %p  a pointer, which may be withheld       %f  a function, perhaps with an offset
 *     %e  a number, or a word that stands for one
 *     %t  a task's state, which also gives end_state; %T in trace-cmd's own letters
 *     %r  a decimal number after any blanks      %v  all up to the next blank
 *     %n  seconds, as nanoseconds                %D  a device's MAJOR,MINOR
 *     %I  an I/O priority's CLASS,HINT,LEVEL     %L  a lock's flags, between bars
 *     %C  timerlat's "context WORD"              %=  no text: the field before it once more
 *
 * A field that is named `-` makes no column.
 */
#include "parser/formats/text/payload.h"

#define WAKEUP(event)                                                                              \
    {event, "comm=%s pid=%d prio=%d target_cpu=%d"},                                               \
        {event, "comm=%s pid=%d prio=%d success=%d target_cpu=%d"},                                \
        {event, "%s(comm):%d(pid) [%d(prio)] CPU:%d(target_cpu)"},                                 \
        {event, "%s(comm):%d(pid) [%d(prio)] success=%d CPU:%d(target_cpu)"}, {                    \
        event, "%s(comm):%d(pid) [%d(prio)]<CANT FIND FIELD success> CPU:%d(target_cpu)"           \
    }

#define CLOCK(event)                                                                               \
    {event, "name=%s state=%d cpu_id=%d"}, { event, "%s(name) state=%d cpu_id=%d" }

/* Linux 6.11 added the priority. */
#define BLOCK(event, middle, last)                                                                 \
    {event, "%D(dev) %v(rwbs) " middle "%d(sector) + %d(nr_sector) [" last "]"}, {                 \
        event, "%D(dev) %v(rwbs) " middle "%d(sector) + %d(nr_sector) %I(ioprio) [" last "]"       \
    }
#define REQUEST_START(event) BLOCK(event, "%d(bytes) (%s(cmd)) ", "%s(comm)")
#define REQUEST_END(event) BLOCK(event, "(%s(cmd)) ", "%d(error)")
#define BIO(event, last)                                                                           \
    { event, "%D(dev) %v(rwbs) %d(sector) + %d(nr_sector) [" last "]" }

/* The field `name` is printed as dev. */
#define PACKET(event, more)                                                                        \
    { event, "dev=%v%=(name) skbaddr=%p len=%d" more }

#define NOISE(event, source)                                                                       \
    { event, source "start %n duration %d ns" }

#define TRACER_SWITCH(event, arrow)                                                                \
    {                                                                                              \
        event, "%d(prev_pid):%r(prev_prio):%v(prev_state) " arrow " [%d(next_cpu)]%r(next_pid):"   \
               "%r(next_prio):%v(next_state) %s(next_comm)"                                        \
    }

const tl_known_payload tl_known_payloads[] = {
    {"sched_switch", "prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%t ==> "
                     "next_comm=%s next_pid=%d next_prio=%d"},
    {"sched_switch", "prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%t "
                     "next_comm=%s next_pid=%d next_prio=%d"},
    {"sched_switch", "%s(prev_comm):%d(prev_pid) [%d(prev_prio)] %T(prev_state) ==> "
                     "%s(next_comm):%d(next_pid) [%d(next_prio)]"},
    WAKEUP("sched_waking"),
    WAKEUP("sched_wakeup"),
    WAKEUP("sched_wakeup_new"),
    {"sched_blocked_reason", "pid=%d iowait=%d(io_wait) caller=%f"},
    {"sched_migrate_task", "comm=%s pid=%d prio=%d orig_cpu=%d dest_cpu=%d"},
    {"sched_process_exit", "comm=%s pid=%d prio=%d"},
    {"sched_process_free", "comm=%s pid=%d prio=%d"},
    {"sched_process_fork", "comm=%s(parent_comm) pid=%d(parent_pid) child_comm=%s child_pid=%d"},
    {"task_newtask", "pid=%d comm=%s clone_flags=%x oom_score_adj=%d"},
    {"task_rename", "pid=%d oldcomm=%s newcomm=%s oom_score_adj=%d"},
    {"task_rename", "oldcomm=%s newcomm=%s oom_score_adj=%d"},

    {"cpu_frequency", "state=%d cpu_id=%d"},
    {"cpu_idle", "state=%d cpu_id=%d"},
    {"cpu_frequency_limits", "min=%d(min_freq) max=%d(max_freq) cpu_id=%d"},
    {"gpu_frequency", "gpu_freq=%d(state)Khz gpu_id=%d"},
    CLOCK("clock_set_rate"),
    CLOCK("clock_enable"),
    CLOCK("clock_disable"),
    {"thermal_temperature", "thermal_zone=%s id=%d temp_prev=%d temp=%d"},
    {"cdev_update", "type=%s target=%d"},
    {"suspend_resume", "%s(action)[%d(val)] %e(start)"},
    {"wakeup_source_activate", "%s(name) state=%d"},
    {"wakeup_source_deactivate", "%s(name) state=%d"},

    {"oom_score_adj_update", "pid=%d comm=%s oom_score_adj=%d"},
    {"mark_victim", "pid=%d comm=%s total-vm=%d(total_vm)kB anon-rss=%d(anon_rss)kB "
                    "file-rss:%d(file_rss)kB shmem-rss:%d(shmem_rss)kB uid=%d pgtables=%dkB "
                    "oom_score_adj=%d"},
    {"mark_victim", "pid=%d"},
    {"lowmemory_kill", "%s(comm) (%d(pid)), page cache %d(pagecache_size)kB "
                       "(limit %d(pagecache_limit)kB), free %d(free)Kb"},
    {"rss_stat", "mm_id=%d curr=%d type=%e(member) size=%dB"},
    {"rss_stat", "mm_id=%d curr=%d member=%d size=%dB"},
    {"rss_stat", "member=%d size=%dB"},
    {"mm_event_record", "%e(type) count=%d avg_lat=%d max_lat=%d"},
    {"ion_heap_grow", "heap_name=%s, len=%d, total_allocated=%d"},
    {"ion_heap_shrink", "heap_name=%s, len=%d, total_allocated=%d"},
    {"ion_stat", "buffer_id=%d len=%dB total_allocated=%dB"},
    {"dma_heap_stat", "inode=%d len=%dB total_allocated=%dB"},
    {"fastrpc_dma_stat", "cid=%d len=%dB total_allocated=%dB"},

    {"irq_handler_entry", "irq=%d name=%s"},
    {"irq_handler_exit", "irq=%d ret=%e"},
    {"softirq_entry", "vec=%d [action=%w]"},
    {"softirq_exit", "vec=%d [action=%w]"},
    {"softirq_raise", "vec=%d [action=%w]"},
    {"softirq_entry", "vec=%d"},
    {"softirq_exit", "vec=%d"},
    {"workqueue_execute_start", "work struct %p(work): function %f(function)"},
    {"workqueue_execute_end", "work struct %p(work): function %f(function)"},
    {"workqueue_execute_end", "work struct %p(work)"},
    {"scm_call_start", "func id=%d(x0)"},
    {"signal_generate", "sig=%d errno=%d code=%d comm=%s pid=%d grp=%d(group) res=%d(result)"},
    {"signal_deliver", "sig=%d errno=%d code=%d sa_handler=%x sa_flags=%x"},
    {"sys_enter", "NR %d(id) (%x(args[0]), %x(args[1]), %x(args[2]), %x(args[3]), %x(args[4]), "
                  "%x(args[5]))"},
    {"sys_enter", "id=%d"},
    {"sys_exit", "NR %d(id) = %d(ret)"},

    {"binder_transaction", "transaction=%d(debug_id) dest_node=%d(target_node) "
                           "dest_proc=%d(to_proc) dest_thread=%d(to_thread) reply=%d flags=%d "
                           "code=%d"},
    {"binder_transaction_received", "transaction=%d(debug_id)"},
    {"binder_transaction_alloc_buf",
     "transaction=%d(debug_id) data_size=%d offsets_size=%d extra_buffers_size=%d"},
    {"binder_transaction_alloc_buf", "transaction=%d(debug_id) data_size=%d offsets_size=%d"},
    {"binder_command", "cmd=%d"},
    {"binder_return", "cmd=%d"},

    REQUEST_START("block_rq_insert"),
    REQUEST_START("block_rq_issue"),
    REQUEST_START("block_rq_merge"),
    REQUEST_START("block_io_start"),
    REQUEST_START("block_io_done"),
    REQUEST_END("block_rq_complete"),
    REQUEST_END("block_rq_error"),
    BLOCK("block_rq_requeue", "(%s(cmd)) ", "%d(-)"),
    BIO("block_bio_queue", "%s(comm)"),
    BIO("block_bio_backmerge", "%s(comm)"),
    BIO("block_bio_frontmerge", "%s(comm)"),
    BIO("block_getrq", "%s(comm)"),
    BIO("block_bio_complete", "%d(error)"),

    {"contention_begin", "%p(lock_addr) (flags=%L)"},
    {"contention_end", "%p(lock_addr) (ret=%d)"},

    PACKET("net_dev_queue", ""),
    PACKET("net_dev_xmit", " rc=%d"),
    PACKET("netif_rx", ""),
    PACKET("netif_receive_skb", ""),
    {"kfree_skb", "skbaddr=%p protocol=%d location=%f reason: %w(reason)"},
    {"kfree_skb", "skbaddr=%p rx_sk=%p protocol=%d location=%f reason: %w(reason)"},
    {"kfree_skb", "skbaddr=%p protocol=%d location=%f"},

    {"function", "%f(ip) <-%f(parent_ip)"},
    {"function", "%f(ip) <-- %f(parent_ip)"},
    {"function", "ip=%f parent_ip=%f"},
    {"function", "%f(ip)"},
    {"funcgraph_entry", "--> %f(func) (%d(depth))"},
    {"funcgraph_exit",
     "<-- %f(func) (%d(depth)) (start: %x(calltime)  end: %x(rettime)) over: %d(-)"},
    TRACER_SWITCH("wakeup", "  +"),
    TRACER_SWITCH("context_switch", "==>"),
    {"timerlat", "#%d(seqnum)%C(context) timer_latency%r(timer_latency) ns"},
    {"timerlat", "seq:%d(seqnum)\tcontext:%d\ttimer_latency:%d"},
    {"osnoise", "%d(runtime)%r(noise)%r(-).%d(-)%r(max_sample)%r(hw_count)%r(nmi_count)"
                "%r(irq_count)%r(softirq_count)%r(thread_count)"},
    {"osnoise", "noise:%d\tmax_sample:%d\thw:%d(hw_count)\tnmi:%d(nmi_count)\tirq:%d(irq_count)\t"
                "softirq:%d(softirq_count)\tthread:%d(thread_count)"},
    NOISE("irq_noise", "%s(desc):%d(vector) "),
    NOISE("softirq_noise", "%s(desc):%d(vector) "),
    NOISE("thread_noise", "%s(comm):%d(pid) "),
    NOISE("nmi_noise", ""),
    {0},
};

bool tl_known_constant(tl_str word, int64_t *value) {
    static const struct {
        const char *word;
        int value;
    } constants[] = {
        {"unhandled", 0},
        {"handled", 1},
        {"end", 0},
        {"begin", 1},
        {"MM_FILEPAGES", 0},
        {"MM_ANONPAGES", 1},
        {"MM_SWAPENTS", 2},
        {"MM_SHMEMPAGES", 3},
        {"min_flt", 0},
        {"maj_flt", 1},
        {"read_io", 2},
        {"compaction", 3},
        {"reclaim", 4},
        {"swp_flt", 5},
        {"kern_alloc", 6},
        /* timerlat's contexts, the classes of I/O priority, and the flags of a lock */
        {"irq", 0},
        {"thread", 1},
        {"user-ret", 2},
        {"none", 0},
        {"rt", 1},
        {"be", 2},
        {"idle", 3},
        {"invalid", 7},
        {"SPIN", 1},
        {"READ", 2},
        {"WRITE", 4},
        {"RT", 8},
        {"PERCPU", 16},
        {"MUTEX", 32},
    };
    for (size_t i = 0; i < TL_COUNT(constants); i++) {
        *value = constants[i].value;
        if (tl_str_equal(word, tl_str_of(constants[i].word))) return true;
    }
    return false;
}
