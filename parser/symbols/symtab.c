/* Symbols come from the full table; or else from the exported ones, together with MiniDebugInfo. */
#include "parser/symbols/symtab.h"

#include "parser/symbols/handle.h"
#include "parser/symbols/plt.h"

#include <errno.h>
#include <lzma.h>
#include <stdlib.h>

typedef tl_elf_symbol symbol;

enum { IS_GLOBAL = 1, NOT_WEAK = 2, HAS_SIZE = 4 };
enum { LARGEST_MINI_DEBUG_INFO = 256 << 20, XZ_STEP = 64 << 10 };

/* Functions, objects, and the labels of assembly code. `$x`, `$d` and the like only mark where code
 * and data begin on Arm and RISC-V. */
static bool names_a_place(const GElf_Sym *entry, const GElf_Shdr *section, const char *name) {
    int type = GELF_ST_TYPE(entry->st_info);
    if (!name || !*name || !(section->sh_flags & SHF_ALLOC)) return false;
    if (type == STT_NOTYPE) return section->sh_flags & SHF_EXECINSTR && *name != '$';
    return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
}

static symbol symbol_of(const GElf_Sym *entry, const GElf_Shdr *section, int machine) {
    int binding = GELF_ST_BIND(entry->st_info);
    bool may_be_thumb = machine == EM_ARM && GELF_ST_TYPE(entry->st_info) == STT_FUNC;
    uint64_t start = entry->st_value & ~(uint64_t)may_be_thumb;
    /* Without a size it lasts until the next symbol of its section. */
    uint64_t end = entry->st_size ? start + entry->st_size : section->sh_addr + section->sh_size;
    return (symbol){start, end,
                    .merit = (entry->st_size ? HAS_SIZE : 0) |
                             (binding != STB_WEAK ? NOT_WEAK : 0) |
                             (binding == STB_GLOBAL ? IS_GLOBAL : 0)};
}

static void read_symbols(tl_ctx *ctx, tl_elf *elf, Elf *file, Elf_Scn *table) {
    GElf_Ehdr header;
    GElf_Shdr table_header, section;
    if (!gelf_getehdr(file, &header) || !gelf_getshdr(table, &table_header)) return;
    Elf_Data *entries = elf_getdata(table, NULL);
    Elf_Data *strings = elf_getdata(elf_getscn(file, table_header.sh_link), NULL);
    if (!entries || !strings || !strings->d_buf) return;
    tl_str names = tl_arena_copy(ctx, &elf->names, (tl_str){strings->d_buf, strings->d_size});
    GElf_Sym entry;
    for (int i = 0; names.at && gelf_getsym(entries, i, &entry); i++) {
        const char *name = entry.st_name < names.len ? names.at + entry.st_name : NULL;
        if (entry.st_shndx >= SHN_LORESERVE ||
            !gelf_getshdr(elf_getscn(file, entry.st_shndx), &section) ||
            !names_a_place(&entry, &section, name))
            continue;
        symbol found = symbol_of(&entry, &section, header.e_machine);
        found.name = name;
        found.index = (uint32_t)i;
        if (!TL_PUSH(ctx, &elf->symbols, found)) return;
    }
}

/* Of the names of one address, the one that perf would show comes first. */
static int by_address_and_merit(const void *left, const void *right) {
    const symbol *a = left, *b = right;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    if (a->merit != b->merit) return a->merit > b->merit ? -1 : 1;
    size_t a_underscores = strspn(a->name, "_"), b_underscores = strspn(b->name, "_");
    if (a_underscores != b_underscores) return a_underscores < b_underscores ? -1 : 1;
    size_t a_len = strlen(a->name), b_len = strlen(b->name);
    if (a_len != b_len) return a_len > b_len ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

/* Keeps one name for each address, and drops the labels inside a function. */
static void order_symbols(tl_elf_symbols *symbols) {
    if (!symbols->len) return;
    qsort(symbols->at, symbols->len, sizeof(symbol), by_address_and_merit);
    symbol *last = symbols->at;
    TL_EACH (next, symbols) {
        bool inner_label =
            last->merit & HAS_SIZE && !(next->merit & HAS_SIZE) && next->start < last->end;
        if (next->start != last->start && !inner_label) *++last = *next;
    }
    symbols->len = (size_t)(last - symbols->at) + 1;
}

/* False if the file has no table of that type. */
static bool read_table(tl_ctx *ctx, tl_elf *elf, Elf *file, GElf_Word type) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != type) continue;
        read_symbols(ctx, elf, file, section);
        return true;
    }
    return false;
}

/* NULL if the data is corrupt. */
static tl_elf_handle *open_xz(tl_ctx *ctx, const Elf_Data *packed) {
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret outcome = lzma_stream_decoder(&stream, LARGEST_MINI_DEBUG_INFO, 0);
    stream.next_in = packed->d_buf;
    stream.avail_in = packed->d_size;
    TL_VEC(char) plain = {0};
    while (outcome == LZMA_OK && plain.len < LARGEST_MINI_DEBUG_INFO) {
        if (!TL_RESERVE(ctx, &plain, plain.len + XZ_STEP)) break;
        stream.next_out = (uint8_t *)plain.at + plain.len;
        stream.avail_out = XZ_STEP;
        outcome = lzma_code(&stream, LZMA_FINISH);
        plain.len = stream.total_out;
    }
    lzma_end(&stream);
    TL_AUTO char *bytes = plain.at;
    return outcome == LZMA_STREAM_END ? tl_elf_handle_of_bytes(ctx, bytes, plain.len) : NULL;
}

/* It is a compressed ELF file with the functions that are not exported. */
static void read_mini_debug_info(tl_ctx *ctx, tl_elf *elf, Elf *file) {
    GElf_Shdr header;
    const Elf_Data *packed = elf_rawdata(tl_elf_section(file, ".gnu_debugdata", &header), NULL);
    if (!packed || !packed->d_buf) return;
    TL_AUTO tl_elf_handle *inner = open_xz(ctx, packed);
    if (inner) read_table(ctx, elf, inner->elf, SHT_SYMTAB);
}

void tl_elf_read_symbols(tl_ctx *ctx, tl_elf *elf) {
    if (elf->symbols_read) return;
    elf->symbols_read = true;
    errno = 0;
    TL_AUTO tl_elf_handle *file = tl_elf_handle_open(ctx, elf->path, elf->version);
    if (file && !read_table(ctx, elf, file->elf, SHT_SYMTAB)) {
        read_table(ctx, elf, file->elf, SHT_DYNSYM);
        read_mini_debug_info(ctx, elf, file->elf);
    }
    if (file && elf->has_code) tl_elf_add_stubs(ctx, elf, file->elf);
    /* libelf gives NULL alike for what is absent and for what it had no memory to read. */
    if (errno == ENOMEM) tl_fail(ctx, TL_NO_MEMORY, "out of memory");
    order_symbols(&elf->symbols);
    order_symbols(&elf->stubs);
}

uint64_t tl_elf_address_of(tl_ctx *ctx, const tl_elf *elf, const char *name) {
    TL_AUTO tl_elf_handle *file = tl_elf_handle_open(ctx, elf->path, elf->version);
    GElf_Shdr header;
    Elf_Scn *table = file ? tl_elf_section(file->elf, ".symtab", &header) : NULL;
    Elf_Data *entries = elf_getdata(table, NULL);
    GElf_Sym entry;
    for (int i = 0; table && gelf_getsym(entries, i, &entry); i++) {
        const char *own = elf_strptr(file->elf, header.sh_link, entry.st_name);
        if (own && strcmp(own, name) == 0) return entry.st_value;
    }
    return 0;
}

const tl_elf_symbol *tl_elf_symbol_at(const tl_elf_symbols *symbols, uint64_t address) {
    size_t low = 0, high = symbols->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->at[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < symbols->at[low - 1].end ? &symbols->at[low - 1] : NULL;
}
