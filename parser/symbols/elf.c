/* Copies what is needed out of an ELF file and closes it, so that none stays open or mapped. */
#include "parser/symbols/elf.h"

#include "parser/symbols/plt.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct tl_elf_segment {
    uint64_t offset, size, address;
} segment;

typedef tl_elf_symbol symbol;

enum { MOST_SEGMENTS = 256 }; /* which every look-up goes through; programs have about four */
enum { IS_GLOBAL = 1, NOT_WEAK = 2, HAS_SIZE = 4 };

static void destroy(void *block) {
    tl_elf *elf = block;
    tl_unref(elf->segments.at);
    tl_unref(elf->symbols.at);
    tl_unref(elf->stubs.at);
    tl_arena_free(&elf->names);
}

static void read_segments(tl_ctx *ctx, tl_elf *elf, Elf *file) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(file, i, &header); i++)
        if (header.p_type == PT_LOAD && elf->segments.len < MOST_SEGMENTS)
            TL_PUSH(ctx, &elf->segments,
                    (segment){header.p_offset, header.p_filesz, header.p_vaddr});
}

static void read_build_id(tl_elf *elf, Elf_Data *notes) {
    GElf_Nhdr note;
    size_t name_at, id_at;
    for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name_at, &id_at));) {
        const char *bytes = notes->d_buf;
        if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof ELF_NOTE_GNU ||
            memcmp(bytes + name_at, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) != 0)
            continue;
        elf->build_id = (tl_build_id){.len = TL_MIN(note.n_descsz, sizeof elf->build_id.bytes)};
        memcpy(elf->build_id.bytes, bytes + id_at, elf->build_id.len);
    }
}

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

static void read_sections(tl_ctx *ctx, tl_elf *elf, Elf *file) {
    Elf_Scn *symtab = NULL, *dynsym = NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header)) continue;
        if (header.sh_type == SHT_NOTE) read_build_id(elf, elf_getdata(section, NULL));
        if (header.sh_type == SHT_SYMTAB) symtab = section;
        if (header.sh_type == SHT_DYNSYM) dynsym = section;
    }
    elf->has_symtab = symtab != NULL;
    if (symtab || dynsym) read_symbols(ctx, elf, file, symtab ? symtab : dynsym);
    tl_elf_add_stubs(ctx, elf, file);
    order_symbols(&elf->symbols);
    order_symbols(&elf->stubs);
}

/* Even opening a device can have an effect, so the caller has seen a regular file at `path`. */
static tl_elf *read_file(tl_ctx *ctx, const char *path) {
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) return NULL;
    elf_version(EV_CURRENT);
    errno = 0;
    Elf *file = elf_begin(fd, ELF_C_READ, NULL);
    tl_elf *elf = elf_kind(file) == ELF_K_ELF ? tl_new(ctx, sizeof *elf, destroy) : NULL;
    if (elf) {
        read_segments(ctx, elf, file);
        read_sections(ctx, elf, file);
    }
    /* libelf gives NULL alike for what is absent and for what it had no memory to read. */
    if (errno == ENOMEM) tl_fail(ctx, TL_NO_MEMORY, "out of memory");
    elf_end(file);
    close(fd);
    return elf;
}

const tl_elf *tl_elf_open(tl_ctx *ctx, tl_elf_files *files, const char *path) {
    struct stat status;
    /* The files in /proc that block or change when they are read claim to be empty. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return NULL;
    if (!files->inodes && !(files->inodes = tl_pool_new(ctx))) return NULL;
    if (!TL_RESERVE(ctx, &files->files, files->files.len + 1)) return NULL;
    uint64_t inode[] = {status.st_dev, status.st_ino};
    size_t id = tl_pool_intern(ctx, files->inodes, (tl_str){(const char *)inode, sizeof inode});
    if (id > files->files.len) files->files.at[files->files.len++] = read_file(ctx, path);
    return id == TL_NO_STRING ? NULL : files->files.at[id - 1];
}

void tl_elf_files_free(tl_elf_files *files) {
    TL_EACH (elf, &files->files) tl_unref(*elf);
    tl_unref(files->files.at);
    tl_unref(files->inodes);
}

bool tl_elf_address(const tl_elf *elf, uint64_t offset, uint64_t *address) {
    TL_EACH (loaded, &elf->segments) {
        *address = offset - loaded->offset + loaded->address;
        if (offset - loaded->offset < loaded->size) return true;
    }
    return false;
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
