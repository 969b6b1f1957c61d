/* libdw would search a whole unit for each address, and needs an index of units that clang and
 * rustc do not write. So the work is turned round: each unit that covers any of the addresses is
 * walked once, and every function and inlined call in it claims the addresses in its ranges. */
#include "parser/symbols/lines.h"

#include "parser/symbols/handle.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { DEEPEST = 512, NO_CALL = -1 };

typedef struct {
    Dwarf_Die die;
    int32_t outer; /* the inlined call that it lies in, or NO_CALL */
} inlined_call;

typedef struct {
    tl_ctx *ctx;
    const uint64_t *addresses;
    size_t count;
    bool *done;         /* by address; two units may both claim an inline function's code */
    int32_t *innermost; /* by address: its call in the unit at hand, or NO_CALL */
    TL_VEC(size_t) in_unit;
    TL_VEC(inlined_call) calls;
} search;

static size_t first_from(const search *s, uint64_t address) {
    size_t low = 0, high = s->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (s->addresses[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The addresses in each of an entry's ranges in turn. */
typedef struct {
    ptrdiff_t cursor;
    Dwarf_Addr base;
    size_t first, end;
} range;

static bool next_range(const search *s, Dwarf_Die *die, range *r) {
    Dwarf_Addr start, end;
    do r->cursor = dwarf_ranges(die, r->cursor, &r->base, &start, &end);
    while (r->cursor > 0 && start == 0); /* where linkers put the code that they discard */
    if (r->cursor <= 0) return false;
    r->first = first_from(s, start);
    r->end = first_from(s, end);
    return true;
}

/* Returns whether the entry covers any address. */
static bool claim(search *s, Dwarf_Die *die, int32_t call) {
    bool any = false;
    for (range r = {0}; next_range(s, die, &r);) {
        for (size_t at = r.first; at < r.end; at++) s->innermost[at] = call;
        if (r.first < r.end) any = true;
    }
    return any;
}

/* Functions can lie anywhere: in namespaces, in classes, and in other functions. */
static void walk(search *s, Dwarf_Die *parent, int32_t outer, int depth) {
    Dwarf_Die die;
    if (depth == DEEPEST || dwarf_child(parent, &die) != 0) return;
    do {
        int32_t call = outer;
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) {
            call = NO_CALL;
            claim(s, &die, call);
        } else if (tag == DW_TAG_inlined_subroutine) {
            call = (int32_t)s->calls.len;
            if (!TL_RESERVE(s->ctx, &s->calls, s->calls.len + 1) || !claim(s, &die, call)) continue;
            s->calls.at[s->calls.len++] = (inlined_call){die, outer};
        }
        walk(s, &die, call, depth + 1);
    } while (tl_ctx_ok(s->ctx) && dwarf_siblingof(&die, &die) == 0);
}

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *out) {
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), out) == 0;
}

/* The linker's name has the namespace and class, as a symbol does. */
static const char *function_of(Dwarf_Die *call) {
    const char *name = text_of(call, DW_AT_linkage_name);
    if (!name) name = text_of(call, DW_AT_MIPS_linkage_name);
    if (!name) name = text_of(call, DW_AT_name);
    return name ? name : "[inlined]";
}

static tl_source_place place_in(const char *folder, const char *file, int line) {
    bool is_whole = !folder || !file || *file == '/' || strncmp(file, folder, strlen(folder)) == 0;
    return (tl_source_place){NULL, is_whole ? NULL : folder, file, line};
}

static tl_source_place place_of_address(Dwarf_Die *unit, const char *folder, uint64_t address) {
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0) return (tl_source_place){0};
    return place_in(folder, dwarf_linesrc(row, NULL, NULL), line);
}

static tl_source_place place_of_call(Dwarf_Die *unit, const char *folder, Dwarf_Die *call) {
    Dwarf_Files *files;
    Dwarf_Word file, line = 0;
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0 || !number_of(call, DW_AT_call_file, &file))
        return (tl_source_place){0};
    number_of(call, DW_AT_call_line, &line);
    return place_in(folder, dwarf_filesrc(files, file, NULL, NULL), (int)TL_MIN(line, INT32_MAX));
}

static void report_unit(search *s, Dwarf_Die *unit, tl_places_fn *found, void *arg) {
    const char *folder = text_of(unit, DW_AT_comp_dir);
    tl_source_place places[DEEPEST + 1];
    TL_EACH (at, &s->in_unit) {
        size_t count = 0;
        places[count++] = place_of_address(unit, folder, s->addresses[*at]);
        for (int32_t id = s->innermost[*at]; id != NO_CALL; id = s->calls.at[id].outer) {
            places[count - 1].function = function_of(&s->calls.at[id].die);
            places[count++] = place_of_call(unit, folder, &s->calls.at[id].die);
        }
        found(arg, *at, places, count);
    }
}

/* Lists the addresses that the unit covers and no earlier one did. */
static void enter_unit(search *s, Dwarf_Die *unit) {
    s->in_unit.len = s->calls.len = 0;
    for (range r = {0}; next_range(s, unit, &r);) {
        for (size_t at = r.first; at < r.end; at++) {
            if (s->done[at]) continue;
            s->done[at] = true;
            s->innermost[at] = NO_CALL;
            TL_PUSH(s->ctx, &s->in_unit, at);
        }
    }
}

static void search_units(search *s, Dwarf *dwarf, tl_places_fn *found, void *arg) {
    Dwarf_CU *cu = NULL;
    Dwarf_Die unit;
    uint8_t type;
    while (tl_ctx_ok(s->ctx) && dwarf_get_units(dwarf, cu, &cu, NULL, &type, &unit, NULL) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
        enter_unit(s, &unit);
        if (!s->in_unit.len) continue;
        /* With -gsplit-dwarf, the functions are described in a .dwo file. */
        Dwarf_Die split = {0};
        if (type == DW_UT_skeleton) dwarf_cu_info(cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
        walk(s, split.addr ? &split : &unit, NO_CALL, 0);
        if (tl_ctx_ok(s->ctx)) report_unit(s, &unit, found, arg);
    }
}

/* libdw 0.188 trusts the last string of a section to end within it. The bytes are our own copy. */
static void end_strings(Elf *file) {
    static const char *const names[] = {".debug_str", ".debug_line_str", ".zdebug_str",
                                        ".zdebug_line_str"};
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        GElf_Shdr header;
        Elf_Data *strings = elf_getdata(tl_elf_section(file, names[i], &header), NULL);
        if (strings && strings->d_buf && strings->d_size)
            ((char *)strings->d_buf)[strings->d_size - 1] = '\0';
    }
}

void tl_lines_look_up(tl_ctx *ctx, const char *path, uint32_t version, const uint64_t *addresses,
                      size_t count, tl_places_fn *found, void *arg) {
    TL_AUTO tl_elf_handle *file = tl_elf_handle_open(ctx, path, version);
    TL_AUTO bool *done = tl_zeros(ctx, count, sizeof *done);
    TL_AUTO int32_t *innermost = tl_array(ctx, count, sizeof *innermost);
    if (!file || !done || !innermost) return;
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!dwarf) return;
    end_strings(file->elf);
    search s = {ctx, addresses, count, done, innermost};
    search_units(&s, dwarf, found, arg);
    tl_unref(s.in_unit.at);
    tl_unref(s.calls.at);
    dwarf_end(dwarf);
}
