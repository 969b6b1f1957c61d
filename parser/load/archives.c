/* Listing an archive's traces, and taking one out. */
#include "parser/load/archives.h"

#include "parser/import/loss.h"
#include "parser/load/unwrap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LONGEST_LABEL = 1024 };

static void destroy(void *block) {
    tl_archive *archive = block;
    tl_unref(archive->input);
    tl_unref(archive->traces.at);
    tl_unref(archive->others.at);
    tl_unref(archive->labels);
    tl_unref(archive->refusal);
    tl_unref(archive->harms_all);
    tl_unref(archive->harms_rest);
}

/* --- Listing --- */

/* The name without empty parts and `.`, with `__` for `..`, and with its place after a repeat. */
static const char *label_of(tl_ctx *ctx, tl_archive *archive, const char *name, size_t position) {
    char label[LONGEST_LABEL + 1];
    size_t len = 0;
    for (tl_str rest = tl_str_of(name); rest.at;) {
        tl_str part = tl_str_cut(&rest, '/');
        if (!part.len || tl_str_equal(part, TL_STR("."))) continue;
        if (tl_str_equal(part, TL_STR(".."))) part = TL_STR("__");
        if (len + part.len + 1 > LONGEST_LABEL) break;
        if (len) label[len++] = '/';
        memcpy(label + len, part.at, part.len);
        len += part.len;
    }
    label[len] = '\0';
    TL_AUTO char *unique = tl_format(ctx, "%s", label);
    while (unique && (!*unique || tl_pool_find(archive->labels, tl_str_of(unique)))) {
        TL_AUTO char *taken = unique;
        unique = tl_format(ctx, "%s#%zu", taken, position + 1);
    }
    if (!unique) return NULL;
    return tl_pool_get(archive->labels, tl_pool_intern(ctx, archive->labels, tl_str_of(unique))).at;
}

/* A sentence on a fault, as a new block; NULL if there was none. */
static char *fault_of(tl_ctx *ctx, const tl_archive *archive, tl_unpacker *unpacker) {
    tl_unpacked outcome = tl_unpacker_outcome(ctx, unpacker);
    const char *kind = tl_packing_name(tl_packing_of(ctx, archive->input));
    if (outcome.result == TL_INFLATE_PARTIAL)
        return tl_format(ctx, "the %s archive is cut short at byte %" PRIu64, kind,
                         outcome.reached);
    if (outcome.result != TL_INFLATE_CORRUPT) return NULL;
    return tl_format(ctx, "the %s archive cannot be read near byte %" PRIu64 " (%s)", kind,
                     outcome.reached, outcome.detail);
}

static void note_fault(tl_ctx *ctx, tl_archive *archive, tl_unpacker *unpacker) {
    if (!archive->harms_rest) archive->harms_rest = fault_of(ctx, archive, unpacker);
}

static int compare_labels(const void *first, const void *second) {
    return strcmp(((const tl_archived_trace *)first)->label,
                  ((const tl_archived_trace *)second)->label);
}

static void keep_best(tl_ctx *ctx, tl_archive *archive) {
    tl_member_rank best = TL_NO_TRACE;
    TL_EACH (trace, &archive->traces) best = TL_MAX(best, trace->rank);
    size_t kept = 0;
    TL_EACH (trace, &archive->traces) {
        if (trace->rank == best)
            archive->traces.at[kept++] = *trace;
        else
            TL_PUSH(ctx, &archive->others, *trace);
    }
    archive->traces.len = kept;
    if (kept) qsort(archive->traces.at, kept, sizeof *archive->traces.at, compare_labels);
}

/* The members of a zip archive may share their bytes, so the limit is on all traces together. */
static bool list_traces(tl_ctx *ctx, tl_archive *archive, tl_packing packing) {
    TL_AUTO tl_unpacker *unpacker = tl_unpacker_new(ctx, archive->input, packing);
    if (!unpacker) return false;
    tl_member_survey survey = {archive->layers};
    uint64_t stated = 0, largest_refused = 0;
    tl_member member;
    for (size_t position = 0; tl_unpacker_next(ctx, unpacker, &member); position++) {
        if (!member.is_file) continue;
        TL_AUTO char *name = tl_format(ctx, "%s", member.name ? member.name : "");
        if (!name) return false;
        tl_member_rank rank = tl_member_rank_of(ctx, unpacker, &survey);
        if (!tl_check_growth(ctx, archive->input->size, survey.inflated)) return false;
        if (rank == TL_NO_TRACE) {
            note_fault(ctx, archive, unpacker);
            if (!survey.refusal.status || member.size < largest_refused) continue;
            largest_refused = member.size;
            tl_unref(archive->refusal);
            archive->refusal = tl_format(ctx, "%.80s: %s", name, survey.refusal.message);
            continue;
        }
        if (packing == TL_PACKED_ZIP) stated += TL_MIN(member.size, UINT64_C(1) << 60);
        const char *label = label_of(ctx, archive, name, position);
        if (!label || !tl_check_growth(ctx, archive->input->size, stated)) return false;
        TL_PUSH(ctx, &archive->traces, (tl_archived_trace){label, position, rank});
    }
    note_fault(ctx, archive, unpacker);
    keep_best(ctx, archive);
    return tl_ctx_ok(ctx);
}

/* `input` is an archive, which `im` has taken `layers` of compression off. */
static tl_archive *archive_of(tl_import *im, tl_input *input, int layers) {
    tl_ctx *ctx = im->ctx;
    tl_packing packing = tl_packing_of(ctx, input);
    TL_AUTO tl_archive *archive = tl_new(ctx, sizeof *archive, destroy);
    if (!archive || !(archive->labels = tl_pool_new(ctx))) return NULL;
    archive->input = tl_ref(input);
    archive->layers = layers + (packing == TL_PACKED_ZIP);
    if (archive->layers > TL_MOST_LAYERS) {
        tl_fail(ctx, TL_BAD_TRACE, "it is compressed more than twice over; unpack it first");
        return NULL;
    }
    if (!list_traces(ctx, archive, packing)) return NULL;
    /* A cut takes only what follows it, but a failed checksum may be any member's. */
    const char *damage = tl_first_damage(im);
    if (damage && strstr(damage, "cut short")) {
        tl_unref(archive->harms_rest);
        archive->harms_rest = tl_format(ctx, "%s", damage);
    } else if (damage) {
        archive->harms_all = tl_format(ctx, "%s", damage);
    }
    return tl_ctx_ok(ctx) ? tl_ref(archive) : NULL;
}

/* --- Archives that are kept --- */

/* Each holds a file open. The others are unpacked again for each of their traces. */
enum { MOST_KEPT = 32 };

static struct {
    struct stat file;
    tl_archive *archive;
} kept[MOST_KEPT];

static size_t kept_len;

static tl_archive *kept_for(const char *path) {
    struct stat now;
    if (!kept_len || stat(path, &now) != 0) return NULL;
    for (size_t i = 0; i < kept_len; i++) {
        const struct stat *then = &kept[i].file;
        if (then->st_dev == now.st_dev && then->st_ino == now.st_ino &&
            then->st_size == now.st_size && then->st_mtim.tv_sec == now.st_mtim.tv_sec &&
            then->st_mtim.tv_nsec == now.st_mtim.tv_nsec)
            return tl_ref(kept[i].archive);
    }
    return NULL;
}

static tl_archive *read_archive(tl_ctx *ctx, tl_input *file) {
    TL_AUTO tl_import *im = tl_trial_import(ctx);
    int layers = 0;
    TL_AUTO tl_input *input = im ? tl_unwrap(im, file, &layers) : NULL;
    if (!input || !tl_packing_has_members(tl_packing_of(ctx, input))) return NULL;
    return archive_of(im, input, layers);
}

tl_archive *tl_archive_keep(tl_ctx *ctx, const char *path) {
    enum { TAR_HEADER = 512 };
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0) return NULL;
    if (!S_ISREG(status.st_mode) || status.st_size == 0) return NULL;
    tl_archive *archive = kept_for(path);
    if (archive) return archive;

    TL_AUTO tl_input *file = tl_input_open(ctx, path);
    TL_AUTO tl_input *head = file ? tl_plain_head(ctx, file, TAR_HEADER) : NULL;
    if (!head || !tl_packing_has_members(tl_packing_of(ctx, head))) return NULL;
    archive = read_archive(ctx, file);
    if (archive && kept_len < MOST_KEPT) {
        kept[kept_len].file = status;
        kept[kept_len++].archive = tl_ref(archive);
    }
    return archive;
}

/* --- Taking a trace out --- */

static const tl_archived_trace *choose(tl_ctx *ctx, const tl_archive *archive, const char *path,
                                       const char *label) {
    const tl_archived_trace *traces = archive->traces.at;
    size_t count = archive->traces.len;
    const char *fault = archive->harms_all ? archive->harms_all : archive->harms_rest;
    if (!count) {
        if (!fault) fault = archive->refusal;
        tl_fail(ctx, TL_BAD_TRACE, "it is a %s archive that holds no trace%s%s",
                tl_packing_name(tl_packing_of(ctx, archive->input)), fault ? ": " : "",
                fault ? fault : "");
        return NULL;
    }
    if (!label && count == 1) return traces;
    for (size_t i = 0; label && i < count; i++)
        if (strcmp(traces[i].label, label) == 0) return &traces[i];
    TL_EACH (other, &archive->others)
        if (label && strcmp(other->label, label) == 0) return other;
    if (label)
        tl_fail(ctx, TL_BAD_TRACE, "the archive holds no such trace; its first is %s/%s", path,
                traces->label);
    else if (strcmp(path, "-") == 0)
        tl_fail(ctx, TL_BAD_TRACE, "it is an archive of %zu traces, so it must be a file", count);
    else
        tl_fail(ctx, TL_BAD_TRACE, "it is an archive of %zu traces; name one, such as %s/%s", count,
                path, traces->label);
    return NULL;
}

static bool is_last(const tl_archive *archive, const tl_archived_trace *trace) {
    TL_EACH (other, &archive->traces)
        if (other->position > trace->position) return false;
    return true;
}

static tl_input *extract(tl_import *im, const tl_archive *archive, const tl_archived_trace *trace) {
    tl_ctx *ctx = im->ctx;
    TL_AUTO tl_unpacker *unpacker =
        tl_unpacker_new(ctx, archive->input, tl_packing_of(ctx, archive->input));
    TL_AUTO tl_input *bytes = unpacker ? tl_spool_new(ctx) : NULL;
    if (!bytes) return NULL;
    tl_member member = {0};
    size_t met = 0;
    while (met <= trace->position && tl_unpacker_next(ctx, unpacker, &member)) met++;
    if (met > trace->position) tl_unpacker_read(ctx, unpacker, bytes, UINT64_MAX);
    TL_AUTO char *fault = fault_of(ctx, archive, unpacker);
    if (!tl_ctx_ok(ctx) || !tl_input_unchanged(ctx, archive->input)) return NULL;

    if (archive->harms_all) tl_damage(im, TL_NIL, "%s", archive->harms_all);
    if (fault)
        tl_damage(im, TL_NIL, "%s; what came before it was read", fault);
    else if (archive->harms_rest && is_last(archive, trace))
        tl_damage(im, TL_NIL, "%s; this trace is whole, but others may be lost",
                  archive->harms_rest);
    im->recording->modified = member.modified;
    int layers = archive->layers;
    return tl_unwrap(im, bytes, &layers);
}

/* The start of a path that is not there, as far as a regular file, as a new block. NULL if there is
 * none. */
static char *archive_in(tl_ctx *ctx, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) return NULL;
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        TL_AUTO char *start = tl_format(ctx, "%.*s", (int)(slash - path), path);
        if (!start || stat(start, &status) != 0) return NULL;
        if (S_ISREG(status.st_mode)) return tl_ref(start);
    }
    return NULL;
}

tl_input *tl_open_trace(tl_import *im, const char *path) {
    tl_ctx *ctx = im->ctx;
    TL_AUTO char *outer = archive_in(ctx, path);
    const char *label = outer ? path + strlen(outer) + 1 : NULL;
    if (outer) path = outer;

    TL_AUTO tl_archive *archive = strcmp(path, "-") == 0 ? NULL : kept_for(path);
    if (!archive) {
        int layers = 0;
        TL_AUTO tl_input *input = tl_open_unwrapped(im, path, &layers);
        if (!input) return NULL;
        if (!tl_packing_has_members(tl_packing_of(ctx, input))) {
            if (label) tl_fail(ctx, TL_BAD_TRACE, "%s is neither a folder nor an archive", path);
            return tl_ctx_ok(ctx) ? tl_ref(input) : NULL;
        }
        if (!(archive = archive_of(im, input, layers))) return NULL;
        /* This import has already been told. */
        if (tl_first_damage(im) && archive->traces.len) {
            tl_unref(archive->harms_all);
            tl_unref(archive->harms_rest);
            archive->harms_all = archive->harms_rest = NULL;
        }
    }
    const tl_archived_trace *trace = choose(ctx, archive, path, label);
    return trace ? extract(im, archive, trace) : NULL;
}
