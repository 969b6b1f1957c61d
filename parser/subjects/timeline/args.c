/* Building the keys of nested args, and adding their rows. */
#include "parser/subjects/timeline/args.h"

#include <stdio.h>

static tl_arg_path extended(tl_args *args, tl_arg_path path, tl_str text) {
    if (!args->wanted) return path;
    size_t len = TL_MIN(text.len, sizeof args->key - path.len);
    if (len) memcpy(args->key + path.len, text.at, len);
    path.len += len;
    return path;
}

tl_arg_path tl_args_begin(tl_args *args, tl_import *im, tl_arg_owner owner, tl_str root) {
    args->im = im;
    args->owner = owner;
    args->wanted = tl_slice_args_wanted(im) && (owner.held || owner.slice != TL_NO_SLICE);
    return extended(args, (tl_arg_path){0}, root);
}

tl_arg_path tl_args_member(tl_args *args, tl_arg_path outer, tl_str name) {
    outer.depth++;
    return extended(args, extended(args, outer, TL_STR(".")), name);
}

tl_arg_path tl_args_element(tl_args *args, tl_arg_path outer, size_t index) {
    outer.depth++;
    if (!args->wanted) return outer;
    char text[24];
    snprintf(text, sizeof text, "[%zu]", index);
    return extended(args, outer, tl_str_of(text));
}

static void add(tl_args *args, tl_arg_path path, int64_t integer, tl_cell real, tl_string_id text) {
    if (!args->wanted) return;
    tl_string_id key = tl_import_text(args->im, (tl_str){args->key, path.len});
    tl_entry_row entry = {integer, real, args->owner.slice, key, text};
    if (args->owner.held) {
        TL_PUSH(args->im->ctx, args->owner.held, entry);
        return;
    }
    tl_entry_row *row = tl_import_row(args->im, &tl_slice_args_table);
    if (row) *row = entry;
}

void tl_args_int(tl_args *args, tl_arg_path path, int64_t value) {
    add(args, path, value, TL_NIL, TL_NO_STRING);
}

void tl_args_real(tl_args *args, tl_arg_path path, double value) {
    add(args, path, TL_NIL, tl_cell_of_real(value), TL_NO_STRING);
}

void tl_args_string(tl_args *args, tl_arg_path path, tl_string_id value) {
    add(args, path, TL_NIL, TL_NIL, value);
}

void tl_args_text(tl_args *args, tl_arg_path path, tl_str value) {
    if (args->wanted) tl_args_string(args, path, tl_import_text(args->im, value));
}
