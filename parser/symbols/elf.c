/* The headers of an ELF file: where its bytes are loaded, its build id, and what else it holds. */
#include "parser/symbols/elf.h"

#include "parser/base/endian.h"
#include "parser/symbols/handle.h"

#include <errno.h>

typedef struct tl_elf_segment {
    uint64_t offset, size, address;
} segment;

enum { MOST_SEGMENTS = 256 }; /* which every look-up goes through; programs have about four */

static void destroy(void *block) {
    tl_elf *elf = block;
    tl_unref(elf->segments.at);
    tl_unref(elf->symbols.at);
    tl_unref(elf->stubs.at);
    tl_unref(elf->cfi);
    tl_arena_free(&elf->names);
}

/* A debug file's segments have lost their bytes, and with them their offsets. Linkers put each at
 * the first offset after the one before that is aligned like its address. */
static segment as_it_was_linked(const GElf_Phdr *header, uint64_t previous_end) {
    uint64_t alignment = TL_MAX(header->p_align, 1);
    uint64_t padding = (header->p_vaddr - previous_end) % alignment;
    return (segment){previous_end + padding, header->p_memsz, header->p_vaddr};
}

static void read_segments(tl_ctx *ctx, tl_elf *elf, Elf *file) {
    GElf_Phdr header;
    uint64_t end = 0;
    for (int i = 0; gelf_getphdr(file, i, &header) && elf->segments.len < MOST_SEGMENTS; i++) {
        if (header.p_type != PT_LOAD) continue;
        segment loaded = {header.p_offset, header.p_filesz, header.p_vaddr};
        if (!elf->has_code) loaded = as_it_was_linked(&header, end);
        end = loaded.offset + loaded.size;
        TL_PUSH(ctx, &elf->segments, loaded);
    }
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

/* The section holds a file's name, padding, and the file's checksum. */
static void read_debuglink(tl_ctx *ctx, tl_elf *elf, Elf *file, bool big_endian) {
    GElf_Shdr header;
    const Elf_Data *link = elf_rawdata(tl_elf_section(file, ".gnu_debuglink", &header), NULL);
    if (!link || !link->d_buf || link->d_size <= sizeof elf->debuglink_crc) return;
    size_t crc_at = link->d_size - sizeof elf->debuglink_crc;
    tl_str name = {link->d_buf, strnlen(link->d_buf, crc_at)};
    elf->debuglink = tl_arena_copy(ctx, &elf->names, name).at;
    elf->debuglink_crc = tl_load32((const uint8_t *)link->d_buf + crc_at, big_endian);
}

static bool has_section(Elf *file, const char *name) {
    GElf_Shdr header;
    return tl_elf_section(file, name, &header) && header.sh_type != SHT_NOBITS;
}

static void read_sections(tl_elf *elf, Elf *file) {
    bool code_was_removed = false, code_is_here = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header)) continue;
        if (header.sh_type == SHT_NOTE) read_build_id(elf, elf_getdata(section, NULL));
        if (header.sh_type == SHT_SYMTAB) elf->has_symtab = true;
        if (!(header.sh_flags & SHF_EXECINSTR)) continue;
        code_was_removed |= header.sh_type == SHT_NOBITS;
        code_is_here |= header.sh_type != SHT_NOBITS;
    }
    elf->has_code = code_is_here || !code_was_removed;
    elf->has_mini_debug_info = has_section(file, ".gnu_debugdata");
    elf->has_lines = has_section(file, ".debug_line") || has_section(file, ".zdebug_line");
    elf->has_debug_frame = has_section(file, ".debug_frame") || has_section(file, ".zdebug_frame");
}

static tl_elf *read_headers(tl_ctx *ctx, const char *path, const struct stat *status) {
    TL_AUTO tl_elf_handle *file = tl_elf_handle_open(ctx, path, tl_elf_version(status));
    GElf_Ehdr header;
    if (!file || !gelf_getehdr(file->elf, &header)) return NULL;
    TL_AUTO tl_elf *elf = tl_new(ctx, sizeof *elf, destroy);
    if (!elf) return NULL;
    elf->path = tl_arena_copy(ctx, &elf->names, tl_str_of(path)).at;
    elf->version = tl_elf_version(status);
    elf->modified = status->st_mtim;
    elf->machine = header.e_machine;
    read_sections(elf, file->elf);
    read_segments(ctx, elf, file->elf);
    read_debuglink(ctx, elf, file->elf, header.e_ident[EI_DATA] == ELFDATA2MSB);
    return elf->path ? tl_ref(elf) : NULL;
}

tl_elf *tl_elf_open(tl_ctx *ctx, tl_elf_files *files, const char *path) {
    struct stat status;
    if (!tl_elf_stat(path, &status)) return NULL;
    if (!files->inodes && !(files->inodes = tl_pool_new(ctx))) return NULL;
    if (!TL_RESERVE(ctx, &files->files, files->files.len + 1)) return NULL;
    uint64_t inode[] = {status.st_dev, status.st_ino};
    size_t id = tl_pool_intern(ctx, files->inodes, (tl_str){(const char *)inode, sizeof inode});
    if (id > files->files.len) {
        errno = 0;
        files->files.at[files->files.len++] = read_headers(ctx, path, &status);
        /* libelf gives NULL alike for what is absent and for what it had no memory to read. */
        if (errno == ENOMEM) tl_fail(ctx, TL_NO_MEMORY, "out of memory");
    }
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
