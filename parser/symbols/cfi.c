/* From libdw's frames to rules. Only libdw's reader of tables is used, and none of the part that
 * looks for files, which can ask a debuginfod server. */
#include "parser/symbols/cfi.h"

#include "parser/symbols/handle.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

enum { LONGEST_EXPRESSION = 256 };

typedef struct {
    tl_elf_handle *file;
    Dwarf *dwarf; /* if the table is in .debug_frame; it then owns `cfi` */
    Dwarf_CFI *cfi;
    bool opened;
} table;

typedef struct tl_cfi {
    table eh_frame, debug_frame;
    TL_VEC(const tl_cfi_rule *) rules;
    tl_map rule_at; /* by address */
    tl_arena arena;
} tl_cfi;

static void close_table(table *t) {
    if (t->dwarf)
        dwarf_end(t->dwarf);
    else if (t->cfi)
        dwarf_cfi_end(t->cfi);
    tl_unref(t->file);
}

static void destroy(void *block) {
    tl_cfi *cfi = block;
    close_table(&cfi->eh_frame);
    close_table(&cfi->debug_frame);
    tl_unref(cfi->rules.at);
    tl_map_free(&cfi->rule_at);
    tl_arena_free(&cfi->arena);
}

static Dwarf_CFI *eh_frame(tl_ctx *ctx, table *t, const tl_elf *elf) {
    if (t->opened || !elf->has_code) return t->cfi;
    t->opened = true;
    t->file = tl_elf_handle_open(ctx, elf->path, elf->version);
    if (!t->file) return NULL;
    t->cfi = dwarf_getcfi_elf(t->file->elf);
    tl_elf_handle_detach(t->file);
    return t->cfi;
}

/* libdw reads all the debug sections to get this one, so it is the second choice. */
static Dwarf_CFI *debug_frame(tl_ctx *ctx, table *t, const tl_dso *dso) {
    if (t->opened) return t->cfi;
    t->opened = true;
    const tl_elf *files[] = {dso->image, dso->symbols, dso->debug};
    for (size_t i = 0; i < TL_COUNT(files) && !t->file; i++)
        if (files[i] && files[i]->has_debug_frame)
            t->file = tl_elf_handle_open(ctx, files[i]->path, files[i]->version);
    if (!t->file) return NULL;
    t->dwarf = dwarf_begin_elf(t->file->elf, DWARF_C_READ, NULL);
    t->cfi = dwarf_getcfi(t->dwarf);
    tl_elf_handle_detach(t->file);
    return t->cfi;
}

/* libdw describes a location: the result is an address, unless it is a register or is marked as a
 * value. False if the expression is of no use. */
static bool copy_value(tl_ctx *ctx, tl_arena *arena, const Dwarf_Op *ops, size_t count,
                       tl_cfi_value *out) {
    if (!count || count > LONGEST_EXPRESSION) return false;
    *out = (tl_cfi_value){.is_address = ops[count - 1].atom != DW_OP_stack_value};
    if (!out->is_address) count--;

    if (count == 1 && (ops[0].atom == DW_OP_regx || ops[0].atom == DW_OP_bregx)) {
        out->base = (int8_t)ops[0].number;
        out->offset = ops[0].atom == DW_OP_bregx ? (int64_t)ops[0].number2 : 0;
        if (ops[0].atom == DW_OP_regx) out->is_address = false;
        return ops[0].number < TL_REGISTERS;
    }
    bool adds_offset = count == 2 && ops[1].atom == DW_OP_plus_uconst;
    if (ops[0].atom == DW_OP_call_frame_cfa && (count == 1 || adds_offset)) {
        out->base = TL_FROM_CFA;
        out->offset = adds_offset ? (int64_t)ops[1].number : 0;
        return true;
    }
    tl_cfi_operation *copy = tl_arena_alloc(ctx, arena, count * sizeof *copy);
    if (!copy) return false;
    for (size_t i = 0; i < count; i++)
        copy[i] = (tl_cfi_operation){ops[i].atom, {ops[i].number, ops[i].number2}};
    out->base = TL_FROM_EXPRESSION;
    out->operations = copy;
    out->operation_count = (uint16_t)count;
    return true;
}

static const tl_cfi_rule *copy_rule(tl_ctx *ctx, tl_arena *arena, Dwarf_Frame *frame) {
    tl_cfi_rule head = {0};
    head.return_column = dwarf_frame_info(frame, NULL, NULL, &head.is_signal);
    Dwarf_Op *ops;
    size_t count;
    if (head.return_column < 0 || head.return_column >= TL_REGISTERS) return NULL;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0) return NULL;
    if (!copy_value(ctx, arena, ops, count, &head.cfa)) return NULL;
    head.cfa.is_address = false;

    tl_cfi_value saved[TL_REGISTERS];
    for (int number = 0; number < TL_REGISTERS; number++) {
        Dwarf_Op room[3];
        if (dwarf_frame_register(frame, number, room, &ops, &count) != 0) return NULL;
        /* libdw also calls a register undefined if the table does not mention it, which compilers
         * mean as unchanged. So that counts only for the return address. */
        bool is_undefined = count == 0 && ops == room;
        if (is_undefined && number == head.return_column) head.is_outermost = true;
        if (count == 0) continue;
        if (!copy_value(ctx, arena, ops, count, &saved[head.saved_count])) return NULL;
        saved[head.saved_count++].target = (int8_t)number;
    }
    size_t saved_size = (size_t)head.saved_count * sizeof *saved;
    tl_cfi_rule *rule = tl_arena_alloc(ctx, arena, sizeof *rule + saved_size);
    if (!rule) return NULL;
    *rule = head;
    memcpy(rule->saved, saved, saved_size);
    return rule;
}

static const tl_cfi_rule *read_rule(tl_ctx *ctx, tl_cfi *cfi, Dwarf_CFI *from, uint64_t address) {
    Dwarf_Frame *frame;
    if (!from || dwarf_cfi_addrframe(from, address, &frame) != 0) return NULL;
    const tl_cfi_rule *rule = copy_rule(ctx, &cfi->arena, frame);
    free(frame);
    return rule;
}

const tl_cfi_rule *tl_cfi_rule_at(tl_ctx *ctx, const tl_dso *dso, uint64_t offset) {
    tl_elf *elf = dso->image;
    uint64_t address;
    if (!tl_dso_address(dso, offset, &address)) return NULL;
    if (!elf->cfi) elf->cfi = tl_new(ctx, sizeof *elf->cfi, destroy);
    tl_cfi *cfi = elf->cfi;
    if (!cfi) return NULL;
    int32_t known = tl_map_get(&cfi->rule_at, address, -1);
    if (known >= 0) return cfi->rules.at[known];

    const tl_cfi_rule *rule = read_rule(ctx, cfi, eh_frame(ctx, &cfi->eh_frame, elf), address);
    if (!rule) rule = read_rule(ctx, cfi, debug_frame(ctx, &cfi->debug_frame, dso), address);
    if (TL_PUSH(ctx, &cfi->rules, rule))
        tl_map_put(ctx, &cfi->rule_at, address, (int32_t)cfi->rules.len - 1);
    return rule;
}
