/* Files are read and never mapped, so one that is rebuilt meanwhile cannot raise SIGBUS. */
#include "parser/symbols/handle.h"

#include "parser/base/platform.h"

#include <fcntl.h>
#include <unistd.h>

static void destroy(void *block) {
    tl_elf_handle *handle = block;
    elf_end(handle->elf);
    if (handle->fd >= 0) close(handle->fd);
    tl_unref(handle->bytes);
}

bool tl_elf_stat(const char *path, struct stat *status) {
    *status = (struct stat){0};
    if (strcmp(path, TL_OWN_VDSO) == 0) return true;
    /* Even opening a device can have an effect, and the files in /proc that block or change when
     * they are read claim to be empty. */
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size > 0;
}

uint32_t tl_elf_version(const struct stat *status) {
    uint64_t facts[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                        (uint64_t)status->st_mtim.tv_sec, (uint64_t)status->st_mtim.tv_nsec};
    return (uint32_t)(tl_hash_bytes(facts, sizeof facts) >> 32);
}

static tl_elf_handle *new_handle(tl_ctx *ctx) {
    elf_version(EV_CURRENT);
    tl_elf_handle *handle = tl_new(ctx, sizeof *handle, destroy);
    if (handle) handle->fd = -1;
    return handle;
}

tl_elf_handle *tl_elf_handle_of_bytes(tl_ctx *ctx, char *bytes, size_t len) {
    TL_AUTO tl_elf_handle *handle = new_handle(ctx);
    if (!handle) return NULL;
    handle->bytes = tl_ref(bytes);
    handle->elf = elf_memory(bytes, len);
    return elf_kind(handle->elf) == ELF_K_ELF ? tl_ref(handle) : NULL;
}

/* libelf may write to the bytes that it is given, so it gets a copy. */
static tl_elf_handle *open_own_vdso(tl_ctx *ctx) {
    size_t len;
    const void *vdso = tl_platform_vdso(&len);
    TL_AUTO char *copy = vdso ? tl_array(ctx, len, 1) : NULL;
    return copy ? tl_elf_handle_of_bytes(ctx, memcpy(copy, vdso, len), len) : NULL;
}

tl_elf_handle *tl_elf_handle_open(tl_ctx *ctx, const char *path, uint32_t version) {
    if (strcmp(path, TL_OWN_VDSO) == 0) return open_own_vdso(ctx);
    struct stat status;
    if (!tl_elf_stat(path, &status) || tl_elf_version(&status) != version) return NULL;
    TL_AUTO tl_elf_handle *handle = new_handle(ctx);
    if (!handle) return NULL;
    handle->fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (handle->fd < 0) return NULL;
    handle->elf = elf_begin(handle->fd, ELF_C_READ, NULL);
    return elf_kind(handle->elf) == ELF_K_ELF ? tl_ref(handle) : NULL;
}

void tl_elf_handle_detach(tl_elf_handle *handle) {
    if (handle->fd < 0) return;
    elf_cntl(handle->elf, ELF_C_FDDONE);
    close(handle->fd);
    handle->fd = -1;
}

Elf_Scn *tl_elf_section(Elf *file, const char *name, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(file, &names) != 0) return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));) {
        if (!gelf_getshdr(section, header)) continue;
        const char *own = elf_strptr(file, names, header->sh_name);
        if (own && strcmp(own, name) == 0) return section;
    }
    return NULL;
}
