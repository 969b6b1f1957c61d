/* Storage: block requests, UFS commands, Android's file reads and F2FS's accounts. */
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/event_slices.h"

#include <inttypes.h>

typedef struct {
    unsigned major, minor;
} device;

/* Perfetto gives a device's number as stat does, with the major from bit 8, and other recorders as
 * the kernel does, from bit 20. No disk has a major of 0, which tells the two apart. */
static device device_of(int64_t number) {
    uint32_t bits = (uint32_t)number;
    unsigned major = bits >> 8 & 0xFFF;
    if (!major) return (device){bits >> 20, bits & 0xFF};
    return (device){major, (bits & 0xFF) | (bits >> 12 & 0xFFF00)};
}

enum { DEVICE, SECTOR };

/* Requests finish in any order, and each is known by its sector. */
static tl_track_key request_lanes(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"block_io", TL_GLOBAL};
    device disk = device_of(tl_event_int(ev, DEVICE));
    return (tl_track_key){&def, tl_track_format(im, "block_io %u:%u", disk.major, disk.minor)};
}

static void on_block_io_start(tl_import *im, const tl_event *ev) {
    tl_slice slice = {tl_slice_text(im, TL_STR("block_io")), .kind = "storage"};
    tl_slice_id id =
        tl_async_begin(im, request_lanes(im, ev), tl_event_int(ev, SECTOR), true, ev->ts, slice);
    tl_slice_field_args(im, id, ev, SECTOR, "");
}

static void on_block_io_done(tl_import *im, const tl_event *ev) {
    tl_async_end(im, request_lanes(im, ev), tl_event_int(ev, SECTOR), ev->ts);
}

enum { INODE, OFFSET, BYTES, PATH };

static tl_track_key read_lanes(tl_import *im) {
    static const tl_track_def def = {"android_fs", TL_GLOBAL};
    return (tl_track_key){&def, tl_track_text(im, TL_STR("android_fs"))};
}

/* One number for an inode and an offset in it. */
static int64_t read_cookie(const tl_event *ev) {
    return (int64_t)((uint64_t)tl_event_int(ev, INODE) * UINT64_C(0x9E3779B97F4A7C15) +
                     (uint64_t)tl_event_int(ev, OFFSET));
}

static void on_read_start(tl_import *im, const tl_event *ev) {
    tl_slice slice = {tl_slice_text(im, TL_STR("android_fs_data_read")), .kind = "storage"};
    tl_slice_id id = tl_async_begin(im, read_lanes(im), read_cookie(ev), true, ev->ts, slice);
    tl_slice_arg_text(im, id, "file_path", tl_event_str(ev, PATH));
    tl_slice_arg(im, id, "offset_start", tl_event_int(ev, OFFSET));
    tl_slice_arg(im, id, "bytes_read_start", tl_event_int(ev, BYTES));
}

static void on_read_end(tl_import *im, const tl_event *ev) {
    tl_slice_id id = tl_async_end(im, read_lanes(im), read_cookie(ev), ev->ts);
    tl_slice_arg(im, id, "offset_end", tl_event_int(ev, OFFSET));
    tl_slice_arg(im, id, "bytes_read_end", tl_event_int(ev, BYTES));
}

static const char *scsi_command(uint8_t opcode) {
    static const char *const names[256] = {[0x00] = "TEST UNIT READY",
                                           [0x03] = "REQUEST SENSE",
                                           [0x04] = "FORMAT UNIT",
                                           [0x08] = "READ (6)",
                                           [0x0A] = "WRITE (6)",
                                           [0x12] = "INQUIRY",
                                           [0x1B] = "START STOP UNIT",
                                           [0x1D] = "SEND DIAGNOSTIC",
                                           [0x25] = "READ CAPACITY (10)",
                                           [0x28] = "READ (10)",
                                           [0x2A] = "WRITE (10)",
                                           [0x2F] = "VERIFY",
                                           [0x34] = "PRE-FETCH (10)",
                                           [0x35] = "SYNCHRONIZE CACHE (10)",
                                           [0x3B] = "WRITE BUFFER",
                                           [0x3C] = "READ BUFFER",
                                           [0x42] = "UNMAP",
                                           [0x55] = "MODE SELECT (10)",
                                           [0x5A] = "MODE SENSE (10)",
                                           [0x88] = "READ (16)",
                                           [0x8A] = "WRITE (16)",
                                           [0x90] = "PRE-FETCH (16)",
                                           [0x91] = "SYNCHRONIZE CACHE (16)",
                                           [0x9E] = "READ CAPACITY (16)",
                                           [0xA0] = "REPORT LUNS",
                                           [0xA2] = "SECURITY PROTOCOL IN",
                                           [0xB5] = "SECURITY PROTOCOL OUT"};
    return names[opcode] ? names[opcode] : "UNDEFINED";
}

/* The doorbell has a bit for each command in flight. Before Linux 5.12 the step is a word. */
static void on_ufs_command(tl_import *im, const tl_event *ev) {
    enum { TAG, OPCODE, DOORBELL, GROUP, STEP, STEP_WORD, ARGS };
    enum { SENT, COMPLETE };
    static const tl_track_def count_def = {"ufs_command_count", TL_GLOBAL, "count"};
    static const tl_track_def tag_def = {"ufs_command_tag", TL_GLOBAL};
    tl_str word = tl_event_str(ev, STEP_WORD);
    int64_t step = tl_event_int(ev, STEP);
    if (word.len && !tl_event_has(ev, STEP))
        step = tl_str_equal(word, TL_STR("send")) ? SENT : COMPLETE;

    int in_flight = __builtin_popcount((uint32_t)tl_event_int(ev, DOORBELL));
    if (!in_flight && step != COMPLETE) in_flight = 1;
    tl_counter_add(im, tl_track_named(im, &count_def, TL_STR("io.ufs.command.count"), 0), ev->ts,
                   in_flight);

    tl_string_id name =
        tl_track_format(im, "io.ufs.command.tag[%03" PRId64 "]", tl_event_int(ev, TAG));
    tl_track_id track = tl_track(im, (tl_track_key){&tag_def, name});
    if (step != SENT) {
        tl_slice_end(im, track, ev->ts, NULL);
        return;
    }
    const char *command = scsi_command((uint8_t)tl_event_int(ev, OPCODE));
    unsigned group = (unsigned)tl_event_int(ev, GROUP);
    tl_slice slice = {group ? tl_slice_format(im, "%s (GID=0x%x)", command, group)
                            : tl_slice_text(im, tl_str_of(command)),
                      .kind = "storage"};
    tl_slice_field_args(im, tl_slice_begin(im, track, ev->ts, slice), ev, ARGS, "");
}

/* The kernel numbers the states off, on, going off and coming on; the counter rises with power. */
static void on_ufs_clock_gating(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"ufs_clkgating", TL_GLOBAL};
    static const int levels[] = {0, 3, 1, 2};
    uint64_t state = tl_event_int(ev, 0);
    tl_str name = TL_STR("io.ufs.clkgating (OFF:0/REQ_OFF/REQ_ON/ON:3)");
    tl_counter_add(im, tl_track_named(im, &def, name, 0), ev->ts,
                   state < TL_COUNT(levels) ? levels[state] : 0);
}

/* Each field after the device is a counter, named by the same place in `names`. */
static void add_f2fs_counters(tl_import *im, const tl_event *ev, const tl_track_def *def,
                              const char *names) {
    device disk = device_of(tl_event_int(ev, DEVICE));
    tl_str rest = tl_str_of(names);
    for (int slot = DEVICE + 1; rest.len; slot++) {
        tl_str own = tl_str_cut(&rest, ' ');
        tl_string_id name = tl_track_format(im, "%s.[%u:%u].%.*s", def->type, disk.major,
                                            disk.minor, TL_STR_ARGS(own));
        tl_counter_add(im, tl_track(im, (tl_track_key){def, name}), ev->ts,
                       (double)tl_event_int(ev, slot));
    }
}

#define IOSTAT_FIELDS                                                                              \
    {                                                                                              \
        "dev", "app_wio", "app_dio", "app_bio", "app_mio", "fs_dio", "fs_nio", "fs_mio",           \
            "fs_gc_dio", "fs_gc_nio", "fs_cp_dio", "fs_cp_nio", "fs_cp_mio", "app_rio",            \
            "app_drio", "app_brio", "app_mrio", "fs_drio", "fs_gdrio", "fs_cdrio", "fs_nrio",      \
            "fs_mrio", "fs_discard"                                                                \
    }

static void on_f2fs_iostat(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"f2fs_iostat", TL_GLOBAL, "bytes"};
    add_f2fs_counters(im, ev, &def,
                      "write_app_total write_app_direct write_app_buffered write_app_mapped "
                      "write_fs_data write_fs_node write_fs_meta write_gc_data write_gc_node "
                      "write_cp_data write_cp_node write_cp_meta "
                      "read_app_total read_app_direct read_app_buffered read_app_mapped "
                      "read_fs_data read_fs_gdata read_fs_cdata read_fs_node read_fs_meta "
                      "other_fs_discard");
}

/* Each of these is a longest time, a mean and a count, for data, for nodes and for metadata. */
#define MEASURES(what) what "_peak", what "_avg", what "_cnt"
#define PAGES(operation)                                                                           \
    MEASURES("d_" operation), MEASURES("n_" operation), MEASURES("m_" operation)
#define MEASURE_NAMES(what) what "_peak " what "_avg " what "_cnt "
#define PAGE_NAMES(operation)                                                                      \
    MEASURE_NAMES(operation "_data")                                                               \
    MEASURE_NAMES(operation "_node") MEASURE_NAMES(operation "_meta")

static void on_f2fs_latency(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"f2fs_iostat_latency", TL_GLOBAL};
    add_f2fs_counters(im, ev, &def,
                      PAGE_NAMES("read") PAGE_NAMES("write_sync") PAGE_NAMES("write_async"));
}

static const tl_event_def events[] = {
    {"block_io_start",
     on_block_io_start,
     {"dev", "sector", "bytes", "rwbs"},
     "slice",
     TL_FOR_TRACKS("ii")},
    {"block_io_done", on_block_io_done, {"dev", "sector"}, TL_FOR_TRACKS("ii")},
    {"android_fs_dataread_start",
     on_read_start,
     {"ino", "offset", "bytes", "pathbuf"},
     "slice",
     TL_FOR_TRACKS("ii")},
    {"android_fs_dataread_end", on_read_end, {"ino", "offset", "bytes"}, TL_FOR_TRACKS("ii")},
    {"ufshcd_command",
     on_ufs_command,
     {"tag", "opcode", "doorbell", "group_id", "str_t", "str", "lba", "transfer_len"},
     "slice counter",
     TL_FOR_TRACKS("iii")},
    {"ufshcd_clk_gating", on_ufs_clock_gating, {"state"}, "counter", TL_FOR_TRACKS("i")},
    {"f2fs_iostat", on_f2fs_iostat, IOSTAT_FIELDS, "counter", TL_FOR_TRACKS("ii")},
    {"f2fs_iostat_latency",
     on_f2fs_latency,
     {"dev", PAGES("rd"), PAGES("wr_s"), PAGES("wr_as")},
     "counter",
     TL_FOR_TRACKS("ii")},
    {0},
};

tl_subject tl_storage_subject = {
    .name = "storage",
    .events = events,
};
