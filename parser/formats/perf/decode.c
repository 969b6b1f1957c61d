/* From a segment to its events. The survey has already said what is wrong with a record, as far as
 * the record alone shows it. */
#include "parser/formats/perf/samples.h"
#include "parser/formats/perf/tasks.h"
#include "parser/import/loss.h"

#include <inttypes.h>

static void decode_tracepoint(const tl_perf *perf, const tl_perf_sample *sample, tl_batch *batch) {
    tl_perf_origin origin = sample->origin;
    const tl_tracepoint *format =
        tl_tracing_format_of(perf->tracing, sample->raw.at, sample->raw.left);
    if (format && format->id == origin.event->config && origin.cpu != TL_NIL16)
        tl_tracing_decode(perf->tracing, format, batch, origin.ts, origin.cpu, sample->raw.at,
                          sample->raw.left);
    else
        tl_batch_damage(batch, origin.ts,
                        "the tracepoint in a sample at time %lld does not fit its format",
                        (long long)origin.ts);
}

/* The sample goes first, so that the importers of the kernel event know the thread's process. */
static void decode_sample(const tl_perf *perf, const tl_perf_record *record, uint64_t offset,
                          const tl_segment *segment, tl_batch *batch) {
    tl_perf_sample sample;
    if (tl_perf_parse_sample(perf, record, &sample) != TL_PERF_SOUND) return;
    if (sample.origin.is_total) sample.origin.ts = perf->end_ts;
    if (sample.origin.event->is_off_cpu && !tl_perf_parse_off_cpu(&sample)) {
        tl_batch_damage(batch, sample.origin.ts,
                        "skipped the SAMPLE record at byte %" PRIu64
                        "%s: its off-CPU data is malformed",
                        offset, tl_perf_place(perf, segment->detail));
        return;
    }
    if (sample.origin.ts < perf->earliest || sample.origin.ts > perf->latest) {
        tl_batch_damage(batch, sample.origin.ts,
                        "skipped the SAMPLE record at byte %" PRIu64
                        "%s: its time is over a week from the others'",
                        offset, tl_perf_place(perf, segment->detail));
        return;
    }
    void *data = tl_batch_record(batch, sample.origin.ts, tl_perf_import_sample, sizeof sample);
    if (data) memcpy(data, &sample, sizeof sample);
    if (sample.origin.event->is_kernel_event) decode_tracepoint(perf, &sample, batch);
}

static void decode_other(const tl_perf *perf, tl_perf_record record, tl_batch *batch) {
    tl_record_fn *import = tl_perf_task_importer(record.type);
    tl_perf_origin origin;
    if (!import || tl_perf_parse_origin(perf, &record, &origin) != TL_PERF_SOUND) return;
    tl_perf_placed_record *placed = tl_batch_record(batch, origin.ts, import, sizeof *placed);
    if (placed) *placed = (tl_perf_placed_record){record, origin};
}

void tl_perf_decode(void *reader, const tl_segment *segment, tl_batch *batch) {
    const tl_perf *perf = reader;
    const uint8_t *bytes =
        tl_batch_read(batch, tl_perf_input(perf, segment), segment->offset, segment->len);
    for (tl_perf_cursor c = {bytes, bytes ? segment->len : 0, perf->big_endian}; c.left;) {
        uint64_t offset = segment->offset + segment->len - c.left;
        tl_perf_record record = tl_perf_next_record(&c);
        if (record.type == TL_PERF_SAMPLE)
            decode_sample(perf, &record, offset, segment, batch);
        else
            decode_other(perf, record, batch);
    }
}
