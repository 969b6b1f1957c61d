/* System calls as slices. */
#ifndef TL_SUBJECTS_KERNEL_SYSCALLS_H
#define TL_SUBJECTS_KERNEL_SYSCALLS_H

#include "parser/import/import.h"

enum { TL_ARM64, TL_ARM32, TL_X86, TL_X86_64, TL_ARCHITECTURES };

typedef struct {
    const char *name;
    int16_t numbers[TL_ARCHITECTURES];
} tl_syscall;

extern const tl_syscall tl_syscalls[]; /* up to one without a name */

/* A marker is written from inside write(), and would otherwise be a child that outlives its parent.
 * This ends the emitter's open write, whose real exit is then ignored. */
void tl_syscall_cut_write(tl_import *im, int64_t ts);

/* A binder call is received in one ioctl() and answered in another, so its slices cannot nest with
 * theirs. This moves the emitter's open system call to a second track of the thread. */
void tl_syscall_set_aside(tl_import *im, int64_t ts);

#endif
