/* A subject is one thing that traces tell of, such as scheduling, memory or binder. Its file
 * declares all that there is to know about it, and parser/load/subjects.c lists it. */
#ifndef TL_IMPORT_SUBJECT_H
#define TL_IMPORT_SUBJECT_H

#include "parser/stream/event.h"

/* Lines that a Perfetto config needs in one data source. "$APP" in them stands for --app. */
typedef struct {
    const char *source; /* such as "android.log" */
    const char *block;  /* the field that holds its options, if it has any */
    const char *lines;  /* between newlines */
} tl_source_config;

#define TL_FTRACE_CONFIG(lines)                                                                    \
    { "linux.ftrace", "ftrace_config", lines }
#define TL_SYS_STATS_CONFIG(lines)                                                                 \
    { "linux.sys_stats", "sys_stats_config", lines }
#define TL_PROCESS_STATS_CONFIG(lines)                                                             \
    { "linux.process_stats", "process_stats_config", lines }

enum { TL_RECIPE_SOURCES = 3 };

/* What a recorder must enable for one name that a metric may list in `needs` or `uses`: a table, a
 * *topic* that shares its table with others (as `psi` does `counter`), or an event that is of no
 * use without another. */
typedef struct {
    const char *name;
    /* The kernel's, each as group/name, between spaces. A|B asks for B if the kernel may lack A. */
    const char *events;
    tl_source_config config[TL_RECIPE_SOURCES];
    const char *note; /* what else the user must know or do */

    const char *android_events; /* as `events`, for those that an ordinary Linux kernel lacks */
    const char *rare_events;    /* and for those that depend on its architecture or config */
    const char *atrace;         /* Android's categories of markers, between spaces */
    const char *stacks;         /* the events that each need a stack, which Perfetto cannot give */
    const char *tracer;         /* the kernel's tracer, such as "timerlat"; trace-cmd sets it */
    const char *perf;           /* options of `perf record`, if it has a way other than `events` */

    /* For a topic: its table, and what besides `events` shows that it was recorded. */
    const char *within;
    const char *also;   /* a further event */
    const char *tracks; /* lines of COLUMN=GLOB, on the table `track` */
} tl_recipe;

/* Any member but the name may be left out. Each list ends with zeros. */
typedef struct tl_subject {
    const char *name;
    tl_table_def *const *tables;
    const tl_event_def *events; /* an event has one handler, among all subjects */
    const struct tl_payload_def *packets;
    const tl_recipe *recipes;

    /* Its state lasts for one pass, and starts as zeros; see tl_state. Subjects begin and finish in
     * the order of the list, so one may use the finished rows of those before it. */
    size_t state_size;
    void (*begin)(tl_import *im, void *state);
    void (*finish)(tl_import *im, void *state); /* after the last event */
    void (*destroy)(void *state);               /* as for tl_new */

    int index; /* this and the rest are set when it is added */
    struct tl_subject *next;
    uint64_t event_names[16]; /* a bit for the hash of each */
    bool has_patterns;        /* some row of `events` takes events of several names */
} tl_subject;

#define TL_TABLES(...) ((tl_table_def *const[]){__VA_ARGS__, NULL})

/* Adds a subject, and its tables to the schema. */
void tl_subject_add(tl_subject *subject);
const tl_subject *tl_subjects_first(void);
int tl_subjects_len(void);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator */
#define TL_EACH_SUBJECT(s) for (const tl_subject *s = tl_subjects_first(); s; s = s->next)

/* Both give NULL if no subject handles the event. */
const tl_event_def *tl_event_def_named(const char *name);
const tl_event_def *tl_event_def_of(const tl_event_type *type);

/* The tables that are built from the kernel events of that name. */
tl_table_set tl_tables_fed_by(const char *event);

#endif
