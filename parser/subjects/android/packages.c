/* The list of installed packages, which a trace may hold more than once. */
#include "parser/import/facts.h"
#include "parser/packets/lookup.h"
#include "protos/numbers.h"

extern tl_subject tl_packages_subject;

typedef struct {
    int64_t uid, version_code;
    tl_string_id name;
    bool debuggable, profileable;
} tl_package_row;

#define TL_ROW tl_package_row
static const tl_column_def package_columns[] = {
    TL_TEXT_COLUMN(name, "Such as `com.android.settings`"),
    TL_ID_COLUMN(uid, "Its app id: a process's `uid` modulo 100000"),
    TL_ID_COLUMN(version_code, "Its version"),
    TL_FLAG_COLUMN(debuggable, "It is a debug build, which runs slower"),
    TL_FLAG_COLUMN(profileable, "It may be profiled from the shell"),
    {0},
};
#undef TL_ROW

static tl_table_def tl_package_table = {
    .name = "package",
    .doc = "The installed Android packages.",
    .row_size = sizeof(tl_package_row),
    .columns = package_columns,
    .built = TL_WITH_THE_LOAD,
};

static void destroy(void *seen) { tl_map_free(seen); }

static void add_package(tl_import *im, tl_map *seen, const Pb__PackageInfo *package) {
    tl_string_id name = tl_import_text(im, tl_pb_text(package->name));
    uint64_t key = tl_map_key(name, (uint32_t)package->uid);
    if (tl_map_get(seen, key, false) || !tl_map_put(im->ctx, seen, key, true)) return;
    tl_package_row *row = tl_import_row(im, &tl_package_table);
    if (row)
        *row = (tl_package_row){TL_PB_INT(package, uid), TL_PB_INT(package, version_code), name,
                                package->debuggable, package->profileable_from_shell};
}

/* For the later passes, which do not build the table: a uid's descriptor is its first name. */
static void keep_name(tl_scan *scan, const Pb__PackageInfo *package) {
    const uint8_t *name = package->name.data;
    if (package->name.len)
        tl_scan_descriptor(scan, PB_TracePacket_packages_list, package->uid,
                           (tl_wire){name, name + package->name.len});
}

static void on_packages_list(tl_scan *scan, const tl_packet *packet, const void *message) {
    (void)packet;
    const Pb__PackagesList *list = message;
    if (list->read_error)
        tl_discard(scan->im, TL_NIL, "packages_list_has_read_errors",
                   TL_HARMS("package", "The recorder could not read the list of packages"));
    if (list->parse_error)
        tl_discard(scan->im, TL_NIL, "packages_list_has_parse_errors",
                   TL_HARMS("package", "The recorder could not parse all of the list of packages"));
    if (!list->read_error) tl_recording_expect(scan->ctx, scan->im->recording, TL_STR("package"));
    tl_map *seen = tl_state(scan->im, &tl_packages_subject);
    for (size_t i = 0; i < list->n_packages; i++) {
        add_package(scan->im, seen, list->packages[i]);
        keep_name(scan, list->packages[i]);
    }
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_packages_list, on_packages_list, .feeds = "package"},
    {0},
};

static const tl_recipe recipes[] = {
    {"package", .config = {{"android.packages_list"}}},
    {0},
};

tl_subject tl_packages_subject = {
    .name = "packages",
    .tables = TL_TABLES(&tl_package_table),
    .packets = packets,
    .recipes = recipes,
    .state_size = sizeof(tl_map),
    .destroy = destroy,
};
