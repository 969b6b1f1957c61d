/* The list of installed packages, which a trace may hold more than once. */
#include "parser/import/facts.h"
#include "parser/packets/lookup.h"
#include "protos/numbers.h"

static void destroy(void *seen) { tl_map_free(seen); }

static void add_package(tl_import *im, tl_map *seen, const Pb__PackageInfo *package) {
    tl_string_id name = tl_import_text(im, tl_pb_text(package->name));
    uint64_t key = tl_map_key(name, (uint32_t)package->uid);
    if (tl_map_get(seen, key, false) || !tl_map_put(im->ctx, seen, key, true)) return;
    tl_package_row *row = tl_import_row(im, TL_TABLE_PACKAGE);
    if (row)
        *row = (tl_package_row){TL_PB_INT(package, uid), TL_PB_INT(package, version_code), name,
                                package->debuggable, package->profileable_from_shell};
}

static void on_packages_list(tl_scan *scan, const tl_packet *packet, const void *message) {
    static const tl_module module = {sizeof(tl_map), NULL, destroy};
    (void)packet;
    const Pb__PackagesList *list = message;
    if (list->read_error)
        tl_discard(
            scan->im, TL_NIL, "packages_list_has_read_errors",
            TL_HARMS(TL_SET(TL_TABLE_PACKAGE), "The recorder could not read the list of packages"));
    if (list->parse_error)
        tl_discard(scan->im, TL_NIL, "packages_list_has_parse_errors",
                   TL_HARMS(TL_SET(TL_TABLE_PACKAGE),
                            "The recorder could not parse all of the list of packages"));
    if (!list->read_error) tl_recording_expect(scan->ctx, scan->im->recording, TL_STR("package"));
    tl_map *seen = tl_import_state(scan->im, &module);
    for (size_t i = 0; seen && i < list->n_packages; i++)
        add_package(scan->im, seen, list->packages[i]);
}

const tl_payload_def tl_package_payloads[] = {
    {PB_TracePacket_packages_list, on_packages_list, .feeds = TL_SET(TL_TABLE_PACKAGE)},
    {0},
};
