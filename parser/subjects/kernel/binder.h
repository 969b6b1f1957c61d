/* How markers name the binder call that a thread serves. */
#ifndef TL_SUBJECTS_KERNEL_BINDER_H
#define TL_SUBJECTS_KERNEL_BINDER_H

#include "parser/import/import.h"

static inline bool tl_binder_is_idl(tl_str name) {
    return tl_str_starts(name, TL_STR("AIDL::")) || tl_str_starts(name, TL_STR("HIDL::"));
}

/* The emitter began a slice whose name passes tl_binder_is_idl. */
void tl_binder_name_call(tl_import *im, tl_str name);

#endif
