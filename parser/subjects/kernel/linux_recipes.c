/* What to record for the metrics that read kernel events as they are, with no table between. */
#include "parser/import/subject.h"

#define BLOCK_REQUESTS "block/block_rq_issue block/block_rq_complete"
#define LOCK_WAITS "lock/contention_begin lock/contention_end"
#define NOISE_SOURCES                                                                              \
    "osnoise/irq_noise osnoise/softirq_noise osnoise/thread_noise osnoise/nmi_noise"

static const tl_recipe recipes[] = {
    {"block_rq_insert", "block/block_rq_insert"},
    {"block_rq_issue", BLOCK_REQUESTS},
    {"block_rq_complete", BLOCK_REQUESTS},

    {"contention_begin", LOCK_WAITS},
    {"contention_end", LOCK_WAITS},
    {"contention_stacks", LOCK_WAITS, .stacks = "lock/contention_begin"},

    {"net_dev_xmit", "net/net_dev_xmit"},
    {"netif_receive_skb", "net/netif_receive_skb"},
    {"tcp_retransmit_skb", "tcp/tcp_retransmit_skb"},
    {"kfree_skb", "skb/kfree_skb"},

    {"timerlat", NOISE_SOURCES, .tracer = "timerlat"},
    {"osnoise", NOISE_SOURCES, .tracer = "osnoise"},
    {"latency_tracer", .tracer = "irqsoff"},

    {"switch_stacks", "sched/sched_switch sched/sched_waking", .stacks = "sched/sched_switch"},
    {0},
};

tl_subject tl_linux_recipes_subject = {
    .name = "linux_recipes",
    .recipes = recipes,
};
