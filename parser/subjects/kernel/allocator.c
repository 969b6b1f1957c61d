/* The time that threads spend finding memory: contiguous allocations, shrinkers and a cgroup's
 * reclaim. */
#include "parser/subjects/timeline/event_slices.h"

static const char cma[] = "mm_cma_alloc";

static void on_cma_start(tl_import *im, const tl_event *ev) { tl_work_begin(im, ev, cma, "cma"); }

/* From Linux 6.1 on, this comes within the allocation. */
static void on_migration(tl_import *im, const tl_event *ev) {
    tl_slice_id slice = tl_slice_find(im, tl_thread_track(im, im->emitter), cma);
    tl_slice_field_args(im, slice, ev, 0, "cma_");
}

/* Android's kernels before 6.1 end it with cma_alloc_info, and any may with cma_alloc_finish. */
static void on_cma_end(tl_import *im, const tl_event *ev) {
    enum { PAGES, OTHERS };
    if (tl_slice_find(im, tl_thread_track(im, im->emitter), cma) == TL_NO_SLICE) return;
    tl_slice_id slice = tl_work_end(im, ev, cma);
    tl_slice_arg(im, slice, "cma_req_pages", tl_event_int(ev, PAGES));
    tl_slice_field_args(im, slice, ev, OTHERS, "cma_");
}

static const char shrink[] = "mm_vmscan_shrink_slab";

static void on_shrink_start(tl_import *im, const tl_event *ev) {
    enum { SHRINKER, OTHERS };
    tl_slice_id slice = tl_work_begin(im, ev, shrink, "shrinker");
    tl_slice_arg_text(im, slice, "shrink_name", tl_event_str(ev, SHRINKER));
    tl_slice_field_args(im, slice, ev, OTHERS, "");
}

static void on_shrink_end(tl_import *im, const tl_event *ev) {
    tl_slice_id slice = tl_work_end(im, ev, shrink);
    if (tl_event_has(ev, 0)) tl_slice_arg(im, slice, "freed", tl_event_int(ev, 0));
}

static const char memcg[] = "mm_vmscan_memcg_reclaim";

static void on_memcg_begin(tl_import *im, const tl_event *ev) {
    tl_slice_field_args(im, tl_work_begin(im, ev, memcg, "reclaim"), ev, 0, "memcg_reclaim_");
}

static void on_memcg_end(tl_import *im, const tl_event *ev) {
    tl_slice_field_args(im, tl_work_end(im, ev, memcg), ev, 0, "memcg_reclaim_");
}

#define MIGRATION "nr_migrated", "nr_reclaimed", "nr_mapped"

static const tl_event_def events[] = {
    {"cma_alloc_start", on_cma_start, .feeds = "slice", TL_FOR_TRACKS("")},
    {"mm_alloc_contig_migrate_range_info", on_migration, {MIGRATION}, TL_FOR_TRACKS("")},
    {"cma_alloc_info",
     on_cma_end,
     {"count", "name", "pfn", MIGRATION, "err_iso", "err_mig", "err_test"},
     TL_FOR_TRACKS("")},
    {"cma_alloc_finish", on_cma_end, {"count", "name", "pfn"}, TL_FOR_TRACKS("")},
    {"mm_shrink_slab_start",
     on_shrink_start,
     {"shrink", "total_scan", "priority"},
     "slice",
     TL_FOR_TRACKS("")},
    {"mm_shrink_slab_end", on_shrink_end, {"retval"}, TL_FOR_TRACKS("")},
    {"mm_vmscan_memcg_reclaim_begin",
     on_memcg_begin,
     {"order", "may_writepage", "gfp_flags"},
     "slice",
     TL_FOR_TRACKS("")},
    {"mm_vmscan_memcg_reclaim_end", on_memcg_end, {"nr_reclaimed"}, TL_FOR_TRACKS("")},
    {0},
};

tl_subject tl_allocator_subject = {
    .name = "allocator",
    .events = events,
};
