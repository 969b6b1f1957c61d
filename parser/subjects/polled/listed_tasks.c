/* Reading the entries of a ProcessTree. */
#include "parser/subjects/polled/listed_tasks.h"

#include "protos/numbers.h"

/* A field of ours with another wire type means that the bytes are something else. */
static bool is_unknown(uint64_t tag, uint32_t ours) {
    return tag >> 3 >= 32 || !(ours >> (tag >> 3) & 1);
}

static bool read_thread(tl_wire entry, tl_listed_thread *thread) {
    const uint32_t ours =
        1 << PB_TreeThread_tid | 1 << PB_TreeThread_name | 1 << PB_TreeThread_tgid;
    *thread = (tl_listed_thread){0};
    for (tl_wire_field f; tl_wire_next(&entry, &f);) {
        if (f.tag == TL_VARINT_TAG(PB_TreeThread_tid))
            thread->tid = (int32_t)f.value;
        else if (f.tag == TL_VARINT_TAG(PB_TreeThread_tgid))
            thread->tgid = (int32_t)f.value;
        else if (f.tag == TL_BYTES_TAG(PB_TreeThread_name))
            thread->name = tl_wire_text(&f);
        else if (!is_unknown(f.tag, ours))
            return false;
    }
    return tl_wire_done(entry);
}

/* Each argument has a tag before it, so `room` as long as the entry holds them all. */
static void add_argument(tl_listed_process *process, char *room, tl_str argument) {
    size_t len = process->cmdline.len;
    if (process->cmdline.at)
        room[len++] = ' ';
    else
        process->first_len = argument.len;
    memcpy(room + len, argument.at, argument.len);
    process->cmdline = (tl_str){room, len + argument.len};
}

static bool read_process(tl_wire entry, char *room, tl_listed_process *process) {
    const uint32_t ours = 1 << PB_TreeProcess_pid | 1 << PB_TreeProcess_ppid |
                          1 << PB_TreeProcess_cmdline | 1 << PB_TreeProcess_uid |
                          1 << PB_TreeProcess_process_start_from_boot |
                          1 << PB_TreeProcess_cmdline_is_comm;
    *process = (tl_listed_process){0};
    for (tl_wire_field f; tl_wire_next(&entry, &f);) {
        switch (f.tag) {
        case TL_VARINT_TAG(PB_TreeProcess_pid): process->pid = (int32_t)f.value; break;
        case TL_VARINT_TAG(PB_TreeProcess_ppid): process->ppid = (int32_t)f.value; break;
        case TL_BYTES_TAG(PB_TreeProcess_cmdline):
            add_argument(process, room, tl_wire_text(&f));
            break;
        case TL_VARINT_TAG(PB_TreeProcess_cmdline_is_comm):
            process->cmdline_is_comm = f.value;
            break;
        case TL_VARINT_TAG(PB_TreeProcess_uid):
            process->uid = (uint32_t)f.value;
            process->has_uid = true;
            break;
        case TL_VARINT_TAG(PB_TreeProcess_process_start_from_boot):
            process->start_from_boot = f.value;
            process->has_start = true;
            break;
        default:
            if (!is_unknown(f.tag, ours)) return false;
        }
    }
    return tl_wire_done(entry);
}

static bool make_room(tl_ctx *ctx, tl_arena *arena, tl_wire tree, tl_listed_tasks *list) {
    const uint32_t ours = 1 << PB_ProcessTree_processes | 1 << PB_ProcessTree_threads;
    size_t processes = 0, threads = 0;
    for (tl_wire_field f; tl_wire_next(&tree, &f);) {
        if (f.tag == TL_BYTES_TAG(PB_ProcessTree_processes))
            processes++;
        else if (f.tag == TL_BYTES_TAG(PB_ProcessTree_threads))
            threads++;
        else if (!is_unknown(f.tag, ours))
            return false;
    }
    *list = (tl_listed_tasks){tl_arena_alloc(ctx, arena, processes * sizeof *list->processes),
                              tl_arena_alloc(ctx, arena, threads * sizeof *list->threads)};
    return tl_wire_done(tree) && list->processes && list->threads;
}

bool tl_listed_tasks_read(tl_ctx *ctx, tl_arena *arena, tl_wire tree, tl_listed_tasks *list) {
    if (!make_room(ctx, arena, tree, list)) return false;
    for (tl_wire_field f; tl_wire_next(&tree, &f);) {
        if (f.tag == TL_BYTES_TAG(PB_ProcessTree_threads)) {
            if (!read_thread(tl_wire_inside(&f), &list->threads[list->thread_count++]))
                return false;
        } else if (f.tag == TL_BYTES_TAG(PB_ProcessTree_processes)) {
            char *room = tl_arena_alloc(ctx, arena, f.value);
            if (!room ||
                !read_process(tl_wire_inside(&f), room, &list->processes[list->process_count++]))
                return false;
        }
    }
    return true;
}

static bool has_field(tl_wire message, uint64_t number) {
    for (tl_wire_field field; tl_wire_next(&message, &field);)
        if (field.tag >> 3 == number) return true;
    return false;
}

bool tl_listed_tasks_have_namespaces(tl_wire tree) {
    for (tl_wire_field task; tl_wire_next(&tree, &task);) {
        bool is_thread = task.tag == TL_BYTES_TAG(PB_ProcessTree_threads);
        uint64_t inner_ids = is_thread ? PB_TreeThread_nstid : PB_TreeProcess_nspid;
        if (task.bytes && has_field(tl_wire_inside(&task), inner_ids)) return true;
    }
    return false;
}
