/* Binding the fields of event types to slots. */
#include "parser/stream/catalog.h"

#include "parser/base/limits.h"

#include <pthread.h>

static bool append(tl_ctx *ctx, tl_catalog *catalog, tl_str text, char end) {
    size_t len = catalog->scratch.len + text.len + 2;
    if (!TL_RESERVE(ctx, &catalog->scratch, len)) return false;
    if (text.len) memcpy(catalog->scratch.at + catalog->scratch.len, text.at, text.len);
    catalog->scratch.at[len - 2] = '\0';
    catalog->scratch.at[len - 1] = end;
    catalog->scratch.len = len;
    return true;
}

/* The name and each field's name, each followed by a NUL and one byte for its kind. */
static tl_string_id signature_of(tl_ctx *ctx, tl_catalog *catalog, tl_str name,
                                 const tl_event_field *fields, int count) {
    if (!catalog->signatures && !(catalog->signatures = tl_pool_new(ctx))) return TL_NO_STRING;
    catalog->scratch.len = 0;
    bool ok = append(ctx, catalog, tl_str_cut(&name, '\0'), 0);
    for (int i = 0; ok && i < count; i++)
        ok = append(ctx, catalog, tl_str_of(fields[i].name), (char)fields[i].kind);
    if (!ok) return TL_NO_STRING;
    return tl_pool_intern(ctx, catalog->signatures,
                          (tl_str){catalog->scratch.at, catalog->scratch.len});
}

static bool names_field(const char *pattern, const char *name) {
    size_t len = strlen(pattern);
    return pattern[len - 1] == '*' ? strncmp(pattern, name, len - 1) == 0
                                   : strcmp(pattern, name) == 0;
}

/* The handler's fields take the first slots, in its order, and the others follow. */
static void bind(tl_event_type *type) {
    int next = 0;
    for (; type->def && next < TL_HANDLER_FIELDS && type->def->fields[next]; next++) {
        for (int i = 0; i < type->field_count; i++) {
            tl_event_field *field = &type->fields[i];
            if (field->slot >= 0 || !names_field(type->def->fields[next], field->name)) continue;
            field->slot = next;
            break;
        }
    }
    for (int i = 0; i < type->field_count; i++)
        if (type->fields[i].slot < 0) type->fields[i].slot = next++;
}

static bool handler_reads(const tl_catalog *catalog, const tl_event_type *type,
                          const tl_event_field *field) {
    const tl_event_def *def = type->def;
    if (!type->handle || field->unread || field->slot >= TL_HANDLER_FIELDS ||
        !def->fields[field->slot])
        return false;
    return !def->args_from || field->slot < def->args_from || catalog->with_args;
}

static bool is_needed(const tl_catalog *catalog, const tl_event_def *def) {
    return !def->only_for || tl_table_sets_meet(def->only_for, catalog->tables);
}

static int16_t mention_kind(const tl_catalog *catalog, const tl_event_type *type) {
    if (type->wanted || tl_table_sets_meet("track ftrace_event", catalog->tables))
        return TL_NO_MENTION;
    if (!type->handle) return TL_MENTION;
    if (!type->def->mentions || tl_table_sets_meet(type->def->mentions_unless, catalog->tables))
        return TL_NO_MENTION;
    return TL_MENTION_UNKNOWN;
}

static void prepare(const tl_catalog *catalog, tl_event_type *type) {
    const tl_event_def *def = type->def;
    type->handle = def && is_needed(catalog, def) ? def->handle : NULL;
    type->wanted =
        catalog->wanted ? tl_pool_find(catalog->wanted, tl_str_of(type->name)) : TL_NO_STRING;
    bool finds_emitter = type->handle && def->keeps_itself && !type->compact;
    type->is_only_handled = !type->wanted && !finds_emitter;
    type->mention_kind = mention_kind(catalog, type);
    type->width = type->text_slot = 0;
    bool with_text = tl_table_sets_meet("event_text", catalog->tables);
    for (int i = 0; i < type->field_count; i++)
        if (type->wanted || with_text || handler_reads(catalog, type, &type->fields[i]))
            type->width = TL_MAX(type->width, type->fields[i].slot + 1);
    if (!with_text) return;
    /* A handler's slots must stay absent where the type lacks their fields. */
    type->text_slot = TL_MAX(type->width, type->def ? TL_HANDLER_FIELDS : 1);
    type->width = type->text_slot + 1;
}

/* The type's names point into its signature. */
static tl_event_type *make_type(tl_ctx *ctx, tl_catalog *catalog, const char *signature,
                                const tl_event_field *fields, int count) {
    tl_event_type *type = tl_arena_alloc(ctx, &catalog->arena, sizeof *type);
    tl_event_field *own = tl_arena_alloc(ctx, &catalog->arena, count * sizeof *own);
    if (!type || !own) return NULL;
    *type = (tl_event_type){
        .name = signature, .id = (int)catalog->types.len, .field_count = count, .fields = own};
    for (int i = 0; i < count; i++) {
        signature += strlen(signature) + 2;
        own[i] = (tl_event_field){signature, fields[i].kind, fields[i].unread, -1};
    }
    type->has_flags = catalog->all_have_flags;
    type->def = catalog->def_of(type);
    bind(type);
    prepare(catalog, type);
    return TL_PUSH(ctx, &catalog->types, type) ? type : NULL;
}

static tl_event_type *find_or_make(tl_ctx *ctx, tl_catalog *catalog, tl_str name,
                                   const tl_event_field *fields, int field_count) {
    if (field_count > TL_MAX_EVENT_FIELDS) {
        tl_fail(ctx, TL_BAD_TRACE, "the event '%.*s' has more fields than the limit of %d",
                TL_STR_ARGS(name), TL_MAX_EVENT_FIELDS);
        return NULL;
    }
    size_t id = signature_of(ctx, catalog, name, fields, field_count);
    if (id == TL_NO_STRING) return NULL;
    if (id <= catalog->types.len) return catalog->types.at[id - 1];
    /* An earlier signature was left without its type when memory ran out. */
    if (id > catalog->types.len + 1) {
        tl_fail(ctx, TL_NO_MEMORY, "out of memory");
        return NULL;
    }
    return make_type(ctx, catalog, tl_pool_get(catalog->signatures, id).at, fields, field_count);
}

tl_event_type *tl_catalog_type(tl_ctx *ctx, tl_catalog *catalog, tl_str name,
                               const tl_event_field *fields, int field_count) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    tl_event_type *type = find_or_make(ctx, catalog, name, fields, field_count);
    pthread_mutex_unlock(&lock);
    return type;
}

const char *tl_catalog_name(const tl_catalog *catalog, size_t index) {
    if (index < catalog->listed.len) return catalog->listed.at[index];
    index -= catalog->listed.len;
    return index < catalog->types.len ? catalog->types.at[index]->name : NULL;
}

int tl_event_slot(const tl_event_type *type, const char *field) {
    for (int i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, field) == 0) return type->fields[i].slot;
    return UINT8_MAX;
}

bool tl_catalog_want(tl_ctx *ctx, tl_catalog *catalog, tl_pool *events, tl_table_set tables) {
    tl_unref(catalog->wanted);
    catalog->wanted = tl_ref(events);
    tl_unref(catalog->tables);
    catalog->tables = tl_format(ctx, "%s", tables ? tables : "");
    catalog->with_args = tl_table_sets_meet("slice_args", tables);
    /* An event that never fired still has its columns. */
    for (size_t id = 1; events && catalog->make_listed && id < events->strings.len; id++)
        catalog->make_listed(ctx, catalog, tl_pool_get(events, (int64_t)id).at);
    TL_EACH (type, &catalog->types) prepare(catalog, *type);
    return ctx->status == TL_OK;
}

void tl_catalog_free(tl_catalog *catalog) {
    tl_unref(catalog->types.at);
    tl_unref(catalog->listed.at);
    tl_unref(catalog->signatures);
    tl_unref(catalog->scratch.at);
    tl_unref(catalog->wanted);
    tl_unref(catalog->tables);
    tl_arena_free(&catalog->arena);
}
