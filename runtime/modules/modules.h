/* The C modules of a trusted state. A new one is a declaration here and a row in embedded.c. */
#ifndef TL_MODULES_H
#define TL_MODULES_H

#include <lauxlib.h>

int tl_open_args(lua_State *L);
int tl_open_decode(lua_State *L);
int tl_open_editor(lua_State *L); /* only the command has it, so its row is in main.c */
int tl_open_encode(lua_State *L);
int tl_open_gzip(lua_State *L);
int tl_open_process(lua_State *L);
int tl_open_protobuf(lua_State *L);
int tl_open_samples(lua_State *L);
int tl_open_program(lua_State *L);
int tl_open_sandbox(lua_State *L);
int tl_open_sqlite(lua_State *L); /* likewise */
int tl_open_system(lua_State *L);
int tl_open_thin(lua_State *L);
int tl_open_unicode(lua_State *L);

/* The stream of an argument that must be an open file of Lua's io library. */
FILE *tl_check_file(lua_State *L, int index);

#endif
