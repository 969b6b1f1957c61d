/* Working out what a recording lost, in the kernel, in the service's buffers and in the file. */
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "parser/subjects/kernel/ftrace_stats.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const char overran[] = "the kernel's buffer filled before it was read";

tl_scanned_cpu *tl_scan_cpu(tl_scan *scan, uint64_t cpu) {
    return TL_EXTEND(scan->ctx, &scan->file->cpus, cpu + 1) ? &scan->file->cpus.at[cpu] : NULL;
}

static void note_missing_packets(tl_scan *scan, tl_layer layer, const char *reason) {
    scan->file->packet_losses++;
    scan->file->latest_packet_loss = (tl_loss){layer, 0, TL_NIL, reason};
}

void tl_scan_damage(tl_scan *scan, const char *format, ...) {
    char message[256];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    tl_damage(scan->im, scan->latest_ts, "%s", message);
    tl_scan_session(scan)->damaged = true;
    note_missing_packets(scan, TL_LAYER_FILE, "they may have been in the damaged part of the file");
}

bool tl_scan_dropped(tl_scan *scan, tl_sequence *sequence) {
    tl_tally(scan->im, "traced_buf_sequence_packet_loss", TL_DATA_LOSS, TL_NIL, 1, TL_HARMLESS);
    if (sequence->has_bundles) {
        note_missing_packets(scan, TL_LAYER_BUFFER, "the tracing service dropped packets");
        return false;
    }
    if (sequence->after_drop) return false;
    sequence->after_drop = true;
    tl_scanned_drop drop = {(uint32_t)(sequence - scan->file->sequences.at), sequence->stretch,
                            (uint32_t)scan->packets->stretches.len};
    return TL_PUSH(scan->ctx, &scan->file->drops, drop);
}

static void open_gap(tl_scanned_cpu *cpu, int number, tl_loss loss) {
    if (cpu->in_gap) return;
    cpu->in_gap = true;
    cpu->gap = loss;
    cpu->gap.cpu = number;
}

static void close_gap(tl_scan *scan, tl_scanned_cpu *cpu, int64_t ts) {
    if (!cpu->in_gap) return;
    cpu->in_gap = false;
    TL_PUSH(scan->ctx, &scan->file->gaps,
            (tl_scanned_gap){cpu->gap, cpu->has_events ? cpu->last_ts : 0, ts,
                             cpu->session ? cpu->session - 1 : 0});
}

void tl_scan_unplaced_bundle(tl_scan *scan, int number) {
    static const char reason[] = "no snapshot relates their clock to the trace's";
    tl_scanned_cpu *cpu = tl_scan_cpu(scan, number);
    if (cpu) open_gap(cpu, number, (tl_loss){TL_LAYER_IMPORT, 0, TL_NIL, reason});
}

/* Whether the bundle names a forerunner that the file does not hold. */
static bool skips_bundles(const tl_scanned_cpu *cpu, const tl_bundle_span *span) {
    return span->names_written && cpu->has_events && span->previous_ns > cpu->last_ns;
}

void tl_scan_span(tl_scan *scan, const tl_bundle_span *span) {
    tl_scanned_cpu *cpu = tl_scan_cpu(scan, span->cpu);
    if (!cpu) return;
    bool follows_on = span->names_previous && span->previous_ns == cpu->last_ns;
    bool may_have_lost = cpu->packet_losses != scan->file->packet_losses && !follows_on;
    bool first = cpu->session != scan->packets->sessions.len;
    cpu->packet_losses = scan->file->packet_losses;
    cpu->session = (uint32_t)scan->packets->sessions.len;

    /* A first bundle that tells of an earlier one is the oldest that a ring buffer kept. */
    tl_session *session = tl_scan_session(scan);
    if (first && !follows_on &&
        !(may_have_lost && scan->file->latest_packet_loss.layer == TL_LAYER_FILE))
        session->data_start = TL_MAX(session->data_start, span->previous_ts);
    if (span->lost_events) {
        tl_tally_set(scan->im, "ftrace_cpu_has_data_loss", TL_DATA_LOSS, span->cpu, 1, TL_HARMLESS);
        open_gap(cpu, span->cpu, (tl_loss){TL_LAYER_KERNEL, 0, TL_NIL, overran});
    }
    if (may_have_lost) open_gap(cpu, span->cpu, scan->file->latest_packet_loss);
    if (!first && skips_bundles(cpu, span))
        open_gap(cpu, span->cpu,
                 (tl_loss){TL_LAYER_BUFFER, 0, TL_NIL, "their packets are missing from the trace"});

    if (span->last_ts < 0) return;
    tl_time_range_reach(&session->kernel_events, span->first_ts);
    tl_time_range_reach(&session->kernel_events, span->last_ts);
    close_gap(scan, cpu, span->first_ts);
    cpu->first_ts = cpu->has_events ? TL_MIN(cpu->first_ts, span->first_ts) : span->first_ts;
    cpu->has_events = true;
    cpu->last_ts = span->last_ts;
    cpu->last_ns = span->last_ns;
}

static int64_t growth(int64_t start, int64_t end) {
    start = start == TL_NIL ? 0 : start;
    return end != TL_NIL && start >= 0 && end > start ? TL_MIN(end - start, INT64_MAX / 4) : 0;
}

/* How many events the kernel says that it lost on a CPU. */
static int64_t counted_loss(const tl_scan *scan, const tl_scanned_cpu *cpu) {
    if (!cpu->stats_rows[0] || !cpu->stats_rows[1]) return 0;
    const tl_ftrace_stats_row *rows = tl_import_array(scan->im, &tl_ftrace_stats_table);
    const tl_ftrace_stats_row *start = &rows[cpu->stats_rows[0] - 1];
    const tl_ftrace_stats_row *end = &rows[cpu->stats_rows[1] - 1];
    return growth(start->overrun, end->overrun) +
           growth(start->commit_overrun, end->commit_overrun) +
           growth(start->dropped_events, end->dropped_events);
}

/* What was lost among the leftovers from before a recording is no loss. */
static bool matters(const tl_scan *scan, const tl_scanned_gap *gap) {
    const tl_session *session = &scan->packets->sessions.at[gap->session];
    return session->keeps_leftovers || gap->to >= session->started;
}

/* The kernel counts a CPU's lost events only in all, so a gap has a count if it is the only one. */
static void add_gaps(tl_scan *scan) {
    uint32_t kernel_gaps[TL_MAX_CPUS] = {0};
    TL_EACH (gap, &scan->file->gaps)
        kernel_gaps[gap->loss.cpu] += gap->loss.layer == TL_LAYER_KERNEL && matters(scan, gap);
    TL_EACH (gap, &scan->file->gaps) {
        int64_t lost = counted_loss(scan, &scan->file->cpus.at[gap->loss.cpu]);
        if (gap->loss.layer == TL_LAYER_KERNEL && kernel_gaps[gap->loss.cpu] == 1 && lost)
            gap->loss.events = lost;
        if (matters(scan, gap)) tl_loss_add(scan->im, gap->loss, gap->from, gap->to);
    }
    for (int cpu = 0; (size_t)cpu < scan->file->cpus.len; cpu++) {
        int64_t lost = counted_loss(scan, &scan->file->cpus.at[cpu]);
        if (lost && !kernel_gaps[cpu])
            tl_loss_add(scan->im, (tl_loss){TL_LAYER_KERNEL, cpu, lost, overran}, TL_NIL, 0);
    }
}

static void add_buffer_loss(tl_scan *scan, const char *reason, int64_t from, int64_t to) {
    tl_loss_add(scan->im, (tl_loss){TL_LAYER_BUFFER, TL_ALL_CPUS, TL_NIL, reason}, from, to);
}

/* Returns whether there was any. */
static bool add_overwritten_starts(tl_scan *scan) {
    static const char wrapped[] = "the ring buffer wrapped, and the start of the recording was "
                                  "overwritten";
    bool any = false;
    TL_EACH (session, &scan->packets->sessions) {
        int64_t from = session->keeps_leftovers ? 0 : session->started;
        if (session->data_start <= from) continue;
        add_buffer_loss(scan, wrapped, from, session->data_start);
        tl_metadata_int(scan->im, "ftrace_latest_data_start_ns", session->data_start);
        any = true;
    }
    if (any || !scan->file->buffers[scan->file->ftrace_buffer].wrapped) return any;

    /* An old recorder's bundles do not name their forerunners. */
    int64_t all_present = -1;
    TL_EACH (cpu, &scan->file->cpus)
        if (cpu->has_events) all_present = TL_MAX(all_present, cpu->first_ts);
    if (all_present >= 0) add_buffer_loss(scan, wrapped, 0, all_present);
    return all_present >= 0;
}

static void add_unplaced(tl_scan *scan, int buffer, const char *what) {
    TL_AUTO char *reason = tl_format(scan->ctx, "the service's buffer %d %s", buffer, what);
    tl_loss loss = {TL_LAYER_BUFFER, TL_ALL_CPUS, TL_NIL, reason,
                    scan->file->buffers[buffer].feeds};
    tl_loss_add(scan->im, loss, TL_NIL, 0);
}

/* A drop harms the tables that its writer feeds, from the payload before it to the one after. */
static void add_drops(tl_scan *scan) {
    bool any_unread = false;
    TL_EACH (drop, &scan->file->drops) {
        const tl_sequence *sequence = &scan->file->sequences.at[drop->sequence];
        const tl_stretch *before = &scan->packets->stretches.at[drop->before];
        const tl_stretch *after = &scan->packets->stretches.at[drop->after];
        tl_loss loss = {
            TL_LAYER_BUFFER, TL_ALL_CPUS,
            TL_NIL,          "the tracing service dropped packets other than kernel events",
            sequence->feeds, .flags_no_rows = true};
        if (sequence->has_bundles) loss.affects = TL_EVERY_TABLE;
        if (!loss.affects) {
            any_unread = true;
            continue;
        }
        int64_t from = TL_MAX(before->last_ts, 0);
        int64_t to = after->last_ts >= 0 ? after->first_ts : TL_MAX_TS;
        tl_loss_add(scan->im, loss, TL_MIN(from, to), TL_MAX(from, to));
    }
    if (any_unread)
        tl_note(scan->im, "the tracing service dropped packets of a writer whose data is not read");
}

static void add_buffer_losses(tl_scan *scan) {
    bool placed = add_overwritten_starts(scan);
    for (int i = 0; i < TL_MAX_BUFFERS; i++) {
        if (scan->file->buffers[i].wrapped && !(placed && (uint32_t)i == scan->file->ftrace_buffer))
            add_unplaced(scan, i, "wrapped, and its oldest packets were overwritten");
        if (scan->file->buffers[i].refused)
            add_unplaced(scan, i, "filled, and refused later packets");
        if (scan->file->buffers[i].broken) add_unplaced(scan, i, "lost packets on their way to it");
    }
    if (scan->file->invalid_packets)
        add_buffer_loss(scan, "the tracing service left out packets that were malformed", TL_NIL,
                        0);
}

void tl_scan_finish_losses(tl_scan *scan) {
    size_t sessions = scan->packets->sessions.len;
    bool cut = tl_scan_is_cut(scan, tl_scan_session(scan));
    for (int number = 0; (size_t)number < scan->file->cpus.len; number++) {
        tl_scanned_cpu *cpu = &scan->file->cpus.at[number];
        if (cpu->has_events && cpu->packet_losses != scan->file->packet_losses)
            open_gap(cpu, number, scan->file->latest_packet_loss);
        if (cpu->has_events && cpu->session == sessions && cut)
            open_gap(cpu, number,
                     (tl_loss){TL_LAYER_FILE, 0, TL_NIL,
                               "they may have been in the missing end of the file"});
        close_gap(scan, cpu, TL_MAX_TS);
    }
    add_gaps(scan);
    add_drops(scan);
    if (scan->file->unparsed_pages)
        tl_loss_add(scan->im,
                    (tl_loss){TL_LAYER_KERNEL, TL_ALL_CPUS, TL_NIL,
                              "the recorder could not parse some of the kernel's pages"},
                    TL_NIL, 0);
    add_buffer_losses(scan);
}
