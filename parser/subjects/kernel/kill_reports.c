/* The OOM killer's report begins with the task that asked for memory, names the cgroup whose limit
 * was hit, and ends with the victim. The kernel limits the rate of reports but always prints that
 * last line, so a kill must not take the report of another. */
#include "parser/subjects/kernel/kill_reports.h"

#include "parser/base/words.h"
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/kernel/kills.h"

enum { LONGEST_NAME = 64, MOST_PID = 1 << 22 };

static const int64_t second = 1000000000;

typedef struct {
    int64_t ts;     /* of its latest line that was read */
    int64_t victim; /* the pid that it names, or 0 */
    tl_string_id trigger, cgroup;
} report;

typedef struct {
    report open, last; /* the one that awaits its kill, and that of the last kill */
    bool kills_group;  /* the last victim's whole cgroup is being killed */
} reports;

static const tl_module module = {sizeof(reports)};

/* A name may hold anything, so what follows one is found from the end. All of it if there is none.
 */
static tl_str before_last(tl_str text, tl_str needle) {
    tl_str rest = text;
    bool found = false;
    while (tl_take_through(&rest, needle)) found = true;
    if (found) text.len = (size_t)(rest.at - text.at) - needle.len;
    return text;
}

static tl_str after(tl_str text, tl_str start) {
    tl_advance(&text, start.len);
    return text;
}

/* `oom-kill:constraint=...,oom_memcg=PATH,task_memcg=PATH,task=NAME,pid=N,uid=N`. */
static void read_summary(tl_import *im, report *r, tl_str text) {
    r->victim = tl_int_after(after(text, before_last(text, TL_STR(",pid="))), TL_STR(",pid="), 0);
    tl_str cgroup = text;
    if (!tl_take_through(&cgroup, TL_STR(",task_memcg="))) return;
    cgroup = (tl_str){text.at, (size_t)(cgroup.at - text.at) - strlen(",task_memcg=")};
    if (tl_take_through(&cgroup, TL_STR(",oom_memcg="))) r->cgroup = tl_import_text(im, cgroup);
}

/* A report can take long on a slow console. One that names no victim may have ended without any. */
static report report_for(reports *all, int64_t ts, int64_t pid) {
    report open = all->open;
    all->open = (report){0};
    all->kills_group = all->kills_group && ts - all->last.ts <= second;
    if (!all->kills_group) {
        bool is_its_own = open.victim ? open.victim == pid : ts - open.ts <= 60 * second;
        all->last = is_its_own ? open : (report){0};
    }
    all->last.ts = ts;
    return all->last;
}

/* A cgroup's first victim may be reported again with the rest. Later, its pid is another's. */
static tl_utid victim_of(tl_import *im, int64_t ts, int64_t pid, tl_str name) {
    tl_upid known = tl_process_find(im, pid);
    if (known > 0) {
        const tl_process_row *row = tl_process_row_of(im, known);
        bool same_name = tl_str_equal(tl_pool_get(im->recording->pool, row->name), name);
        if (same_name && ts - row->end_ts <= 2 * second) return tl_thread(im, pid);
    }
    tl_utid utid = tl_process_start(im, pid, TL_NIL, -1, name);
    if (tl_ctx_ok(im->ctx)) tl_process_row_of(im, tl_process(im, pid))->end_ts = ts;
    return utid;
}

/* -1 unless the text has `LABEL NkB`, with an N that could be a size. */
static int64_t kib_after(tl_str text, tl_str label) {
    uint64_t kib;
    bool found = tl_take_through(&text, label) && tl_take_digits(&text, 10, &kib) &&
                 tl_take(&text, TL_STR("kB"));
    return found && kib < UINT64_C(1) << 48 ? (int64_t)kib : -1;
}

/* Kernels before 4.5 count shared memory with the files. */
static int64_t rss_of(tl_str text, bool may_be_cut) {
    int64_t anon = kib_after(text, TL_STR("anon-rss:")),
            file = kib_after(text, TL_STR("file-rss:"));
    int64_t shmem = kib_after(text, TL_STR("shmem-rss:"));
    if (shmem < 0 && !may_be_cut && tl_take_suffix(&text, TL_STR("kB"))) shmem = 0;
    return anon < 0 || file < 0 || shmem < 0 ? TL_NIL : (anon + file + shmem) * 1024;
}

static int32_t score_after(tl_str text, tl_str label) {
    int64_t score = tl_int_after(text, label, INT64_MAX);
    return score >= -1000 && score <= 1000 ? (int32_t)score : TL_NIL32;
}

static bool take_pid(tl_str *text, int64_t *pid) {
    return tl_take_int(text, 10, pid) && *pid > 0 && *pid <= MOST_PID && text->len;
}

static void discard(tl_import *im, int64_t ts) {
    tl_discard(im, ts, "kill_without_pid",
               TL_HARMS("kill", "kills that name no victim were dropped"));
}

/* `PID (NAME) total-vm:NkB, anon-rss:NkB, ...`. Red Hat's kernels put the UID beside the name. */
static void read_kill(tl_import *im, reports *all, int64_t ts, tl_str text, bool may_be_cut) {
    int64_t pid;
    if (!take_pid(&text, &pid)) {
        discard(im, ts);
        return;
    }
    tl_str head = before_last(text, TL_STR("total-vm:"));
    tl_str sizes = after(text, head), name = before_last(head, TL_STR(")"));
    if (name.len == head.len || !tl_take_through(&name, TL_STR("("))) name = (tl_str){0};

    report r = report_for(all, ts, pid);
    tl_logged_kill kill = {"oom",    victim_of(im, ts, pid, name), r.trigger,
                           r.cgroup, rss_of(sizes, may_be_cut),    TL_NIL32};
    if (!may_be_cut) kill.score = score_after(sizes, TL_STR("oom_score_adj:"));
    tl_kill_by_log(im, ts, kill);
}

/* `NAME' (PID), adj N, to free NkB on behalf of 'NAME' (PID) because ...`, of old Android kernels.
 */
static void read_lmk(tl_import *im, int64_t ts, tl_str text, bool may_be_cut) {
    tl_str name = text;
    int64_t pid;
    if (!tl_take_through(&text, TL_STR("' ("))) {
        discard(im, ts);
        return;
    }
    name.len = (size_t)(text.at - name.at) - strlen("' (");
    if (!take_pid(&text, &pid)) {
        discard(im, ts);
        return;
    }
    int64_t kib = kib_after(text, TL_STR("to free "));
    tl_logged_kill kill = {"lmk", victim_of(im, ts, pid, name), .rss = TL_NIL, .score = TL_NIL32};
    if (kib >= 0) kill.rss = kib * 1024;
    if (!may_be_cut) kill.score = score_after(text, TL_STR(", adj"));
    tl_kill_by_log(im, ts, kill);
}

static bool take_kill_prefix(tl_str *text) {
    tl_str rest = *text;
    if (!tl_take(&rest, TL_STR("Out of memory: ")) &&
        !tl_take(&rest, TL_STR("Memory cgroup out of memory: ")))
        tl_take(&rest, TL_STR("Out of memory (oom_kill_allocating_task): "));
    if (!tl_take(&rest, TL_STR("Killed process "))) return false;
    *text = rest;
    return true;
}

void tl_kill_reports_read(tl_import *im, int64_t ts, tl_str message, bool may_be_cut) {
    static const char invoked[] = " invoked oom-killer: ";
    reports *all = tl_import_state(im, &module);
    if (!all) return;
    tl_str text = message;
    tl_str start = {text.at, TL_MIN(text.len, LONGEST_NAME + strlen(invoked))};
    if (tl_take_through(&start, tl_str_of(invoked))) {
        text.len = (size_t)(start.at - text.at) - strlen(invoked);
        all->open = (report){ts, .trigger = tl_import_text(im, text)};
        all->kills_group = false;
    } else if (take_kill_prefix(&text)) {
        read_kill(im, all, ts, tl_str_cut(&text, '\n'), may_be_cut);
    } else if (tl_take(&text, TL_STR("oom-kill:constraint="))) {
        all->open.ts = ts;
        read_summary(im, &all->open, text);
    } else if (tl_take(&text, TL_STR("Task in ")) &&
               tl_take_through(&text, TL_STR(" killed as a result of limit of "))) {
        all->open.ts = ts;
        all->open.cgroup = tl_import_text(im, text);
    } else if (tl_take(&text, TL_STR("Tasks in "))) {
        all->kills_group = tl_contains(text, TL_STR(" due to memory.oom.group set"));
    } else if (tl_str_starts(text, TL_STR("Out of memory and no killable processes"))) {
        all->open = (report){0};
    } else if (tl_take(&text, TL_STR("lowmemorykiller: Killing '"))) {
        read_lmk(im, ts, text, may_be_cut);
    }
}
