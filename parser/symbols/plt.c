/* Stubs lie in the order of their slots in the global offset table, which relocations name. */
#include "parser/symbols/plt.h"

#include "parser/symbols/handle.h"

enum { LONGEST_NAME = 4096 };

typedef struct {
    int machine;
    unsigned header, stub; /* sizes */
} layout;

static const layout layouts[] = {
    {EM_X86_64, 16, 16}, {EM_386, 16, 16},   {EM_AARCH64, 32, 16},
    {EM_ARM, 20, 12},    {EM_RISCV, 32, 16},
};

typedef struct {
    Elf *file;
    Elf_Data *entries, *symbols;
    bool has_addends;
    size_t strings; /* the section of the symbols' names */
} relocations;

static bool find_relocations(Elf *file, relocations *out) {
    GElf_Shdr header;
    Elf_Scn *section = tl_elf_section(file, ".rela.plt", &header);
    *out = (relocations){file, .has_addends = section != NULL};
    if (!section && !(section = tl_elf_section(file, ".rel.plt", &header))) return false;
    Elf_Scn *symbols = elf_getscn(file, header.sh_link);
    if (!gelf_getshdr(symbols, &header)) return false;
    out->entries = elf_getdata(section, NULL);
    out->symbols = elf_getdata(symbols, NULL);
    out->strings = header.sh_link;
    return out->entries && out->symbols;
}

static bool relocation_at(const relocations *all, int index, GElf_Rel *out) {
    GElf_Rela full;
    if (!all->has_addends) return gelf_getrel(all->entries, index, out);
    if (!gelf_getrela(all->entries, index, &full)) return false;
    *out = (GElf_Rel){full.r_offset, full.r_info};
    return true;
}

static const char *stub_name(tl_ctx *ctx, tl_elf *elf, const relocations *all, GElf_Rel entry) {
    GElf_Sym target;
    if (!gelf_getsym(all->symbols, (int)GELF_R_SYM(entry.r_info), &target)) return NULL;
    const char *name = elf_strptr(all->file, all->strings, target.st_name);
    TL_AUTO char *text = name && *name ? tl_format(ctx, "%.*s@plt", LONGEST_NAME, name) : NULL;
    return text ? tl_arena_copy(ctx, &elf->names, tl_str_of(text)).at : NULL;
}

static void add_stubs(tl_ctx *ctx, tl_elf *elf, const relocations *all, GElf_Shdr stubs,
                      layout sizes) {
    GElf_Rel entry;
    uint64_t first_slot = UINT64_MAX, word = gelf_getclass(all->file) == ELFCLASS64 ? 8 : 4;
    int count = 0;
    for (; relocation_at(all, count, &entry); count++)
        first_slot = TL_MIN(first_slot, entry.r_offset);
    /* Some linkers and options make larger stubs, and a wrong name is worse than none. */
    if (stubs.sh_size / sizes.stub > count + (sizes.header + 32) / sizes.stub) return;
    for (int i = 0; relocation_at(all, i, &entry); i++) {
        uint64_t place = (entry.r_offset - first_slot) / word;
        uint64_t start = stubs.sh_addr + sizes.header + place * sizes.stub;
        const char *name = place < (uint64_t)count ? stub_name(ctx, elf, all, entry) : NULL;
        if (name) TL_PUSH(ctx, &elf->stubs, (tl_elf_symbol){start, start + sizes.stub, name, i});
    }
}

void tl_elf_add_stubs(tl_ctx *ctx, tl_elf *elf, Elf *file) {
    GElf_Ehdr header;
    GElf_Shdr stubs;
    relocations all;
    if (!gelf_getehdr(file, &header) || !find_relocations(file, &all)) return;
    for (const layout *sizes = layouts; sizes < layouts + TL_COUNT(layouts); sizes++) {
        if (sizes->machine != header.e_machine) continue;
        if (tl_elf_section(file, ".plt.sec", &stubs)) /* x86's, with control-flow protection */
            add_stubs(ctx, elf, &all, stubs, (layout){.stub = sizes->stub});
        else if (tl_elf_section(file, ".plt", &stubs))
            add_stubs(ctx, elf, &all, stubs, *sizes);
    }
}
