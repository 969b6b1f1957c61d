/* The scan keeps each name among the interned entries, under a hash of what it is looked up by. */
#include "parser/subjects/profile/appended_names.h"

#include "parser/import/threads.h"
#include "protos/numbers.h"

extern tl_subject tl_appended_names_subject;

enum {
    WHOLE_FILE = 0, /* a generation that no sequence has */
    SYMBOLS = PB_TracePacket_module_symbols,
    MAPS = PB_TracePacket_deobfuscation_mapping,
    /* Numbers that no field can have. */
    RENAMINGS = 1 << 30,
    FIRST_MAP,
};

/* The map of a process that is no app. It holds no names. */
enum { NO_APP = -1 };

typedef enum { CLASS, FIELD, METHOD } name_kind;

static uint64_t extend_key(uint64_t key, uint64_t part) {
    uint64_t both[] = {key, part};
    return tl_hash_bytes(both, sizeof both);
}

static uint64_t hash_of(tl_str text) { return tl_hash_bytes(text.at ? text.at : "", text.len); }

static tl_wire wire_of(tl_str text) {
    return (tl_wire){(const uint8_t *)text.at, (const uint8_t *)text.at + text.len};
}

static tl_str text_of(tl_wire bytes) {
    return (tl_str){(const char *)bytes.at, (size_t)(bytes.end - bytes.at)};
}

static tl_str after(tl_str text, size_t count) {
    return (tl_str){text.at + count, text.len - count};
}

static const tl_entry_table *table_of(const tl_packets *packets, uint32_t number) {
    return tl_interned_table(&packets->interned, WHOLE_FILE, number);
}

static void keep(tl_scan *scan, uint32_t number, uint64_t key, tl_str bytes) {
    tl_interned_put(scan->ctx, &scan->packets->interned, WHOLE_FILE, number, key, wire_of(bytes));
}

/* --- Symbols --- */

uint64_t tl_module_key(tl_str path, tl_str build_id) {
    while (tl_str_starts(path, TL_STR("/"))) path = after(path, 1);
    return extend_key(hash_of(path), hash_of(build_id));
}

static bool scan_symbols(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    (void)packet;
    tl_wire_field field;
    tl_str path = {0}, build_id = {0};
    if (tl_wire_find(bytes, TL_BYTES_TAG(PB_ModuleSymbols_path), &field))
        path = tl_wire_text(&field);
    if (tl_wire_find(bytes, TL_BYTES_TAG(PB_ModuleSymbols_build_id), &field))
        build_id = tl_wire_text(&field);
    uint64_t module = tl_module_key(path, build_id);

    while (tl_wire_next(&bytes, &field)) {
        if (field.tag != TL_BYTES_TAG(PB_ModuleSymbols_address_symbols)) continue;
        tl_wire symbols = tl_wire_inside(&field);
        tl_arena_reset(&scan->scratch);
        const Pb__AddressSymbols *read =
            tl_unpack(scan->ctx, &scan->scratch, &pb__address_symbols__descriptor, symbols);
        if (!read) return false;
        if (read->n_lines) keep(scan, SYMBOLS, extend_key(module, read->address), text_of(symbols));
    }
    return tl_wire_done(bytes);
}

const Pb__AddressSymbols *tl_appended_symbols(tl_import *im, const tl_packets *packets,
                                              uint64_t module, uint64_t address) {
    tl_wire entry =
        tl_interned_entry(&packets->interned, WHOLE_FILE, SYMBOLS, extend_key(module, address));
    return tl_lookup(im, entry, &pb__address_symbols__descriptor, 0).message;
}

/* --- Deobfuscation --- */

static tl_name_map map_of_package(const tl_packets *packets, tl_str package) {
    return tl_interned_find(table_of(packets, MAPS), hash_of(package));
}

static uint64_t class_key(tl_name_map map, tl_str name) {
    return extend_key((uint64_t)map, hash_of(name));
}

static uint64_t member_key(uint64_t owner, name_kind kind, tl_str name) {
    return extend_key(owner + kind, hash_of(name));
}

static void keep_renaming(tl_scan *scan, uint64_t key, ProtobufCBinaryData name) {
    if (name.len && name.len <= TL_MAX_SHARED_NAME) keep(scan, RENAMINGS, key, tl_pb_text(name));
}

static void keep_members(tl_scan *scan, uint64_t owner, name_kind kind,
                         Pb__ObfuscatedMember *const *members, size_t count) {
    for (size_t i = 0; i < count; i++)
        keep_renaming(scan, member_key(owner, kind, tl_pb_text(members[i]->obfuscated_name)),
                      members[i]->deobfuscated_name);
}

/* A large app's map has millions of members, so it is unpacked a class at a time. */
static bool scan_map(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    (void)packet;
    tl_wire_field field;
    tl_str package = TL_STR("");
    if (tl_wire_find(bytes, TL_BYTES_TAG(PB_DeobfuscationMapping_package_name), &field))
        package = tl_wire_text(&field);
    keep(scan, MAPS, hash_of(package), package);
    keep(scan, FIRST_MAP, 0, package);
    tl_name_map map = map_of_package(scan->packets, package);

    while (tl_wire_next(&bytes, &field)) {
        if (field.tag != TL_BYTES_TAG(PB_DeobfuscationMapping_obfuscated_classes)) continue;
        tl_arena_reset(&scan->scratch);
        const Pb__ObfuscatedClass *class = tl_unpack(
            scan->ctx, &scan->scratch, &pb__obfuscated_class__descriptor, tl_wire_inside(&field));
        if (!class) return false;
        uint64_t key = class_key(map, tl_pb_text(class->obfuscated_name));
        keep_renaming(scan, key, class->deobfuscated_name);
        keep_members(scan, key, FIELD, class->obfuscated_members, class->n_obfuscated_members);
        keep_members(scan, key, METHOD, class->obfuscated_methods, class->n_obfuscated_methods);
    }
    return tl_wire_done(bytes);
}

tl_name_map tl_name_map_of_process(tl_import *im, const tl_payload *payload, tl_upid upid) {
    enum { UIDS_PER_USER = 100000, FIRST_APP_UID = 10000 };
    if (upid < 0 || !table_of(payload->packets, MAPS)->count) return TL_NO_ENTRY;
    const tl_process_row *process = tl_process_row_of(im, upid);

    /* An app's processes are named PACKAGE or PACKAGE:PART, unless it chose otherwise. */
    tl_str name = tl_pool_get(im->recording->pool, process->name);
    tl_name_map map = map_of_package(payload->packets, tl_str_cut(&name, ':'));
    if (map || process->uid < 0) return map;
    int64_t app = process->uid % UIDS_PER_USER;
    if (app < FIRST_APP_UID) return NO_APP;
    tl_wire package = tl_payload_descriptor(payload, PB_TracePacket_packages_list, (uint64_t)app);
    return package.at ? map_of_package(payload->packets, text_of(package)) : TL_NO_ENTRY;
}

/* An app is in /data/app/[~~RANDOM/]PACKAGE-RANDOM/. The result is absent for any other path. */
static tl_str package_in(tl_str path) {
    static const tl_str apps = {"/data/app/", sizeof "/data/app/" - 1};
    if (!tl_str_starts(path, apps)) return (tl_str){0};
    path = after(path, apps.len);
    if (tl_str_starts(path, TL_STR("~~"))) tl_str_cut(&path, '/');
    tl_str folder = tl_str_cut(&path, '/');
    return tl_str_cut(&folder, '-');
}

tl_name_map tl_name_map_of_file(const tl_packets *packets, tl_str path, tl_name_map own) {
    tl_str package = package_in(path);
    if (package.at) return map_of_package(packets, package);
    return own == NO_APP ? TL_NO_ENTRY : own;
}

tl_name_map tl_name_map_of_frame(const tl_packets *packets, tl_str path, tl_name_map own) {
    bool is_compiled = tl_str_starts(path, TL_STR("/memfd:"));
    if (!is_compiled || own != NO_APP || table_of(packets, MAPS)->count != 1)
        return tl_name_map_of_file(packets, path, own);
    tl_wire package = tl_interned_entry(&packets->interned, WHOLE_FILE, FIRST_MAP, 0);
    return map_of_package(packets, text_of(package));
}

/* Absent if the map has none. */
static tl_str renaming(const tl_packets *packets, uint64_t key) {
    return text_of(tl_interned_entry(&packets->interned, WHOLE_FILE, RENAMINGS, key));
}

tl_string_id tl_class_name(tl_import *im, const tl_packets *packets, tl_name_map map, tl_str name) {
    static const tl_str wrapper = {"java.lang.Class<", sizeof "java.lang.Class<" - 1};
    if (!map || !name.len) return tl_import_text(im, name);
    tl_str before = {name.at, 0}, inner = name;
    if (tl_str_starts(name, wrapper) && name.at[name.len - 1] == '>') {
        before = wrapper;
        inner = (tl_str){name.at + wrapper.len, name.len - wrapper.len - 1};
    }
    while (inner.len >= 2 && tl_str_equal(after(inner, inner.len - 2), TL_STR("[]")))
        inner.len -= 2;

    tl_str plain = renaming(packets, class_key(map, inner));
    if (!plain.at) return tl_import_text(im, name);
    tl_str rest = after(name, before.len + inner.len);
    return tl_import_format(im, "%.*s%.*s%.*s", TL_STR_ARGS(before), TL_STR_ARGS(plain),
                            TL_STR_ARGS(rest));
}

static tl_string_id member_name(tl_import *im, const tl_packets *packets, tl_name_map map,
                                name_kind kind, tl_str name) {
    size_t start = map ? name.len : 0;
    while (start > 0 && name.at[start - 1] != '.') start--;
    if (start == 0) return tl_import_text(im, name);
    tl_str class = {name.at, start - 1}, member = after(name, start);

    uint64_t key = class_key(map, class);
    tl_str plain_class = renaming(packets, key);
    tl_str plain_member = renaming(packets, member_key(key, kind, member));
    if (plain_member.at && memchr(plain_member.at, '.', plain_member.len))
        return tl_import_text(im, plain_member);
    if (plain_class.at) class = plain_class;
    if (plain_member.at) member = plain_member;
    return tl_import_format(im, "%.*s.%.*s", TL_STR_ARGS(class), TL_STR_ARGS(member));
}

tl_string_id tl_field_name(tl_import *im, const tl_packets *packets, tl_name_map map, tl_str name) {
    return member_name(im, packets, map, FIELD, name);
}

tl_string_id tl_method_name(tl_import *im, const tl_packets *packets, tl_name_map map,
                            tl_str name) {
    return member_name(im, packets, map, METHOD, name);
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_module_symbols, .in_scan = scan_symbols},
    {PB_TracePacket_deobfuscation_mapping, .in_scan = scan_map},
    {0},
};

tl_subject tl_appended_names_subject = {.name = "appended_names", .packets = packets};
