/* Android's markers are switched on by category, so a trace may have thousands and still say
 * nothing of, say, garbage collection. `trace:has("atrace_dalvik")` tells. A Perfetto config names
 * its categories; in a trace without one, they show by markers that only they write. */
#include "parser/subjects/android/atrace.h"

extern tl_subject tl_atrace_subject;

#define WITNESS(category, prefix)                                                                  \
    {                                                                                              \
        "atrace_" category, { prefix, sizeof(prefix) - 1 }                                         \
    }

static const struct {
    const char *category;
    tl_str prefix;
} witnesses[] = {
    WITNESS("aidl", "AIDL::"),
    WITNESS("am", "ErrorId:"),
    WITNESS("am", "MetricsLogger:launchObserver"),
    WITNESS("am", "Start proc: "),
    WITNESS("am", "activityPause"),
    WITNESS("am", "activityResume"),
    WITNESS("am", "bindApplication"),
    WITNESS("am", "broadcastReceive"),
    WITNESS("am", "launching: "),
    WITNESS("am", "launchingActivity#"),
    WITNESS("am", "serviceCreate"),
    WITNESS("am", "updateOomAdj"),
    WITNESS("dalvik", "Alloc concurrent "),
    WITNESS("dalvik", "Background concurrent "),
    WITNESS("dalvik", "Background partial concurrent "),
    WITNESS("dalvik", "Background sticky concurrent "),
    WITNESS("dalvik", "Background young concurrent "),
    WITNESS("dalvik", "CollectorTransition concurrent "),
    WITNESS("dalvik", "Explicit concurrent "),
    WITNESS("dalvik", "Heap size (KB)"),
    WITNESS("dalvik", "JIT compiling"),
    WITNESS("dalvik", "Lock contention on "),
    WITNESS("dalvik", "NativeAlloc concurrent "),
    WITNESS("dalvik", "OpenDexFilesFromOat"),
    WITNESS("dalvik", "VerifyClass "),
    WITNESS("dalvik", "monitor contention with owner "),
    WITNESS("power", "SuspendBlocker"),
    WITNESS("power", "WakeLock ("),
    WITNESS("power", "WakeLocks"),
    WITNESS("res", "ResourcesManager#"),
    WITNESS("view", "Choreographer#doFrame"),
    WITNESS("view", "DrawFrame"),
};

/* For each of a name's first bytes, a bit for each witness that has it there. Nearly every other
 * name is ruled out by those. */
enum { INDEXED_BYTES = 4 }; /* no witness is shorter */
static uint64_t by_byte[INDEXED_BYTES][UINT8_MAX + 1];
_Static_assert(TL_COUNT(witnesses) <= 64, "each witness has a bit");

__attribute__((constructor)) static void index_witnesses(void) {
    for (size_t i = 0; i < TL_COUNT(witnesses); i++)
        for (int at = 0; at < INDEXED_BYTES; at++)
            by_byte[at][(uint8_t)witnesses[i].prefix.at[at]] |= UINT64_C(1) << i;
}

int tl_atrace_witness_of(tl_str name) {
    if (name.len < INDEXED_BYTES) return 0;
    const uint8_t *bytes = (const uint8_t *)name.at;
    uint64_t left =
        by_byte[0][bytes[0]] & by_byte[1][bytes[1]] & by_byte[2][bytes[2]] & by_byte[3][bytes[3]];
    for (; left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        if (tl_str_starts(name, witnesses[i].prefix)) return i + 1;
    }
    return 0;
}

typedef struct {
    bool seen[TL_COUNT(witnesses)];
} atrace_state;

void tl_atrace_confirm(tl_import *im, int witness) {
    atrace_state *state = tl_state(im, &tl_atrace_subject);
    if (!witness || state->seen[witness - 1]) return;
    state->seen[witness - 1] = true;
    tl_recording_expect(im->ctx, im->recording, tl_str_of(witnesses[witness - 1].category));
}

static const tl_recipe recipes[] = {
    {"atrace_aidl", .atrace = "aidl", .within = "slice"},
    {"atrace_am", .atrace = "am", .within = "slice"},
    {"atrace_dalvik", .atrace = "dalvik", .within = "slice"},
    {"atrace_input", .atrace = "input", .within = "slice"},
    {"atrace_power", .atrace = "power", .within = "slice"},
    {"atrace_res", .atrace = "res", .within = "slice"},
    {"atrace_view", .atrace = "view gfx", .within = "slice"},
    {"anr_reports", .atrace = "am", .within = "counter", .tracks = "name=ErrorId:*"},
    {"java_heap_size", .atrace = "dalvik", .within = "counter", .tracks = "name=Heap size (KB)"},
    {0},
};

tl_subject tl_atrace_subject = {
    .name = "atrace",
    .recipes = recipes,
    .state_size = sizeof(atrace_state),
};
