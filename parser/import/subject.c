/* The subjects that have been added, and finding an event's handler among them. */
#include "parser/import/subject.h"

#include <limits.h>

static tl_subject *first, *last;

/* A load looks up several hundred names. So each subject notes, by a hash, which it may have. */
static size_t name_slot(const char *name) {
    size_t hash = 0;
    for (; *name; name++) hash = hash * 31 + (unsigned char)*name;
    return hash % (sizeof first->event_names * CHAR_BIT);
}

static void note_event_names(tl_subject *subject) {
    for (const tl_event_def *def = subject->events; def && def->name; def++) {
        size_t slot = name_slot(def->name);
        subject->event_names[slot / 64] |= UINT64_C(1) << slot % 64;
        subject->has_patterns |= def->matches || strchr(def->name, '*');
    }
}

void tl_subject_add(tl_subject *subject) {
    note_event_names(subject);
    if (last) {
        subject->index = last->index + 1;
        last->next = subject;
    } else {
        first = subject;
    }
    last = subject;
    for (tl_table_def *const *table = subject->tables; table && *table; table++)
        tl_schema_add(*table);
}

const tl_subject *tl_subjects_first(void) { return first; }

int tl_subjects_len(void) { return last ? last->index + 1 : 0; }

static bool names_event(const char *pattern, const char *name) {
    if (pattern[0] != name[0]) return false;
    size_t stem = strcspn(pattern, "*");
    if (!pattern[stem]) return strcmp(pattern, name) == 0;
    return strncmp(pattern, name, stem) == 0 && name[stem];
}

const tl_event_def *tl_event_def_named(const char *name) {
    size_t slot = name_slot(name);
    TL_EACH_SUBJECT (subject) {
        bool may_have = subject->event_names[slot / 64] >> slot % 64 & 1;
        if (!may_have && !subject->has_patterns) continue;
        for (const tl_event_def *def = subject->events; def->name; def++)
            if (!def->matches && names_event(def->name, name)) return def;
    }
    return NULL;
}

static bool has_field(const tl_event_type *type, const char *name, bool is_integer) {
    for (int i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, name) == 0)
            return (type->fields[i].kind == TL_FIELD_INT) == is_integer;
    return false;
}

static bool has_shape(const tl_event_type *type, const tl_event_def *def) {
    for (size_t slot = 0; def->shape && def->shape[slot]; slot++)
        if (!has_field(type, def->fields[slot], def->shape[slot] == 'i')) return false;
    return true;
}

const tl_event_def *tl_event_def_of(const tl_event_type *type) {
    const tl_event_def *named = tl_event_def_named(type->name);
    if (named) return has_shape(type, named) ? named : NULL;
    TL_EACH_SUBJECT (subject) {
        if (!subject->has_patterns) continue;
        for (const tl_event_def *def = subject->events; def->name; def++)
            if (def->matches && def->matches(type)) return def;
    }
    return NULL;
}

tl_table_set tl_tables_fed_by(const char *event) {
    const tl_event_def *def = tl_event_def_named(event);
    if (!def) return NULL;
    /* An end without a begin gives no slice, but it does make a track. */
    return def->feeds || !def->only_for ? def->feeds : "track";
}
