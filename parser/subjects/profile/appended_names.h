/* The symbols and deobfuscation maps that tools append to a Perfetto trace. They have no time, and
 * apply to all of the file. */
#ifndef TL_SUBJECTS_PROFILE_APPENDED_NAMES_H
#define TL_SUBJECTS_PROFILE_APPENDED_NAMES_H

#include "parser/packets/lookup.h"

/* What tells one build of a file from all others. */
uint64_t tl_module_key(tl_str path, tl_str build_id);

/* What the trace says of an address in that file, or NULL. It lasts for the pass. */
const Pb__AddressSymbols *tl_appended_symbols(tl_import *im, const tl_packets *packets,
                                              uint64_t module, uint64_t address);

/* One package's deobfuscation map, or TL_NO_ENTRY for none. */
typedef tl_entry_id tl_name_map;

/* The map of a process's own package. `upid` may be -1. */
tl_name_map tl_name_map_of_process(tl_import *im, const tl_payload *payload, tl_upid upid);

/* The map for the code in a file: that of its package if it is an installed app's, and else `own`,
 * the process's. */
tl_name_map tl_name_map_of_file(const tl_packets *packets, tl_str path, tl_name_map own);

/* The same for a frame. Only the process tells whose code the JIT compiled, so for a process that
 * is no app, such code takes the trace's map if there is just one. */
tl_name_map tl_name_map_of_frame(const tl_packets *packets, tl_str path, tl_name_map own);

/* These give the name from before obfuscation or, if the map has none, the name itself. A class may
 * be within `java.lang.Class<>` and before `[]`, and the others are CLASS.MEMBER. */
tl_string_id tl_class_name(tl_import *im, const tl_packets *packets, tl_name_map map, tl_str name);
tl_string_id tl_field_name(tl_import *im, const tl_packets *packets, tl_name_map map, tl_str name);
tl_string_id tl_method_name(tl_import *im, const tl_packets *packets, tl_name_map map, tl_str name);

#endif
