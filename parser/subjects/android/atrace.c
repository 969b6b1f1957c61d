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

/* For each first byte of a name, a bit for each witness whose category is yet to be seen. */
typedef struct {
    uint64_t awaited[UINT8_MAX + 1];
} atrace_state;
_Static_assert(TL_COUNT(witnesses) <= 64, "each witness has a bit");

static uint64_t *awaited_for(atrace_state *state, tl_str name) {
    return &state->awaited[(uint8_t)name.at[0]];
}

static void begin(tl_import *im, void *state) {
    (void)im;
    for (size_t i = 0; i < TL_COUNT(witnesses); i++)
        *awaited_for(state, witnesses[i].prefix) |= UINT64_C(1) << i;
}

static void confirm(tl_import *im, atrace_state *state, const char *category) {
    tl_recording_expect(im->ctx, im->recording, tl_str_of(category));
    for (size_t i = 0; i < TL_COUNT(witnesses); i++)
        if (strcmp(witnesses[i].category, category) == 0)
            *awaited_for(state, witnesses[i].prefix) &= ~(UINT64_C(1) << i);
}

void tl_atrace_witness(tl_import *im, tl_str name) {
    if (!name.len) return;
    atrace_state *state = tl_state(im, &tl_atrace_subject);
    for (uint64_t left = *awaited_for(state, name); left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        if (tl_str_starts(name, witnesses[i].prefix)) confirm(im, state, witnesses[i].category);
    }
}

#define CATEGORY(name) "atrace_categories: \"" name "\"\n"
#define RECIPE(name, lines)                                                                        \
    { "atrace_" name, .config = {TL_FTRACE_CONFIG(lines)}, .within = "slice" }

static const tl_recipe recipes[] = {
    RECIPE("aidl", CATEGORY("aidl")),
    RECIPE("am", CATEGORY("am")),
    RECIPE("dalvik", CATEGORY("dalvik")),
    RECIPE("input", CATEGORY("input")),
    RECIPE("power", CATEGORY("power")),
    RECIPE("res", CATEGORY("res")),
    RECIPE("view", CATEGORY("view") CATEGORY("gfx")),
    {0},
};

tl_subject tl_atrace_subject = {
    .name = "atrace",
    .recipes = recipes,
    .state_size = sizeof(atrace_state),
    .begin = begin,
};
