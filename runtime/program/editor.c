/* "tracelua.editor": the REPL's lines, edited with libedit on a terminal and plain elsewhere. There
 * is one standard input, so there is one editor. */
#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

#include "parser/base/ctx.h"
#include "runtime/bind/bind.h"
#include "runtime/modules/modules.h"
#include "runtime/program/keyboard.h"

enum { PROMPT = 1, COMPLETE }; /* the arguments of editor.read */

static EditLine *editor;
static History *past;
static FILE *screen;
static lua_State *reader; /* during editor.read */
static bool cancelled;
static atomic_int interrupted; /* also the cancel flag of the host's own loads and operators */

static const char *prompt(EditLine *unused) {
    (void)unused;
    return lua_tostring(reader, PROMPT);
}

static void let_signal_strike(void) {
    el_set(editor, EL_PREP_TERM, 0);
    tl_keyboard_release_signals();
    tl_keyboard_hold_signals();
    el_set(editor, EL_PREP_TERM, 1);
    el_set(editor, EL_REFRESH);
}

/* Bytes that are not UTF-8 are passed over. */
static int next_character(EditLine *unused, wchar_t *character) {
    (void)unused;
    for (mbstate_t state = {0}; !cancelled;) {
        int key = tl_keyboard_next();
        if (key == TL_KEY_END) return 0;
        if (key == TL_KEY_INTERRUPT) cancelled = true;
        if (key == TL_KEY_RESIZE) el_resize(editor);
        if (key == TL_KEY_SIGNAL) let_signal_strike();
        if (key < 0) continue;
        size_t len = mbrtowc(character, &(char){(char)key}, 1, &state);
        if (len <= 1) return 1;
        if (len == (size_t)-1) state = (mbstate_t){0};
    }
    return 0;
}

static int ask_for_completion(lua_State *L) {
    const LineInfo *line = el_line(editor);
    lua_pushlstring(L, line->buffer, line->cursor - line->buffer);
    lua_call(L, 1, 2);
    return 2;
}

/* No error may jump through libedit. */
static unsigned char complete(EditLine *unused, int key) {
    (void)unused;
    (void)key;
    lua_settop(reader, COMPLETE);
    lua_pushcfunction(reader, ask_for_completion);
    lua_pushvalue(reader, COMPLETE);
    if (lua_pcall(reader, 1, 2, 0) != LUA_OK) return CC_ERROR;
    if (lua_type(reader, -2) == LUA_TSTRING)
        return el_insertstr(editor, lua_tostring(reader, -2)) == 0 ? CC_REFRESH : CC_ERROR;
    if (lua_type(reader, -1) != LUA_TSTRING) return CC_ERROR;
    fprintf(screen, "\n%s", lua_tostring(reader, -1));
    return CC_REDISPLAY;
}

static void bind_keys(void) {
    static const char *const keys[][2] = {
        {"^I", "tracelua-complete"},   {"^R", "em-inc-search-prev"},
        {"^W", "ed-delete-prev-word"}, {"\\e[3~", "ed-delete-next-char"},
        {"\\e[1~", "ed-move-to-beg"},  {"\\e[4~", "ed-move-to-end"},
        {"\\e[1;5C", "em-next-word"},  {"\\e[1;5D", "ed-prev-word"},
    };
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_ADDFN, "tracelua-complete", "Complete a name", complete);
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        el_set(editor, EL_BIND, keys[i][0], keys[i][1], NULL);
    el_source(editor, NULL);
}

static void on_interrupt(int number) {
    (void)number;
    interrupted = true;
}

/* editor.open(history_size) -> whether lines are edited, as they are on a terminal. Ctrl-C
 * then no longer ends the process. */
static int editor_open(lua_State *L) {
    int size = (int)luaL_checkinteger(L, 1);
    screen = isatty(STDOUT_FILENO) ? stdout : stderr;
    if (!isatty(STDIN_FILENO) || !isatty(fileno(screen))) return 0;
    setlocale(LC_CTYPE, "C.UTF-8");
    editor = el_init("traceLua", stdin, screen, stderr);
    if (!editor || !(past = history_init())) return luaL_error(L, "out of memory");
    history(past, &(HistEvent){0}, H_SETSIZE, size);
    el_set(editor, EL_HIST, history, past);
    el_set(editor, EL_PROMPT, prompt);
    el_set(editor, EL_GETCFN, next_character);
    bind_keys();
    tl_lua_configure(L, NULL, &interrupted, NULL);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
              NULL);
    lua_pushboolean(L, true);
    return 1;
}

static int read_plain(lua_State *L) {
    luaL_Buffer line;
    luaL_buffinit(L, &line);
    int key;
    while ((key = tl_keyboard_next()) >= 0 && key != '\n') luaL_addchar(&line, (char)key);
    luaL_pushresult(&line);
    return key >= 0 || lua_rawlen(L, -1) > 0;
}

/* editor.read(prompt, complete) -> a line; false after Ctrl-C; nil at the end. At Tab, `complete`
 * gets the text before the cursor, and returns text to insert, or nil and lines to show. */
static int editor_read(lua_State *L) {
    if (!editor) return read_plain(L);
    luaL_checkstring(L, PROMPT);
    reader = L;
    cancelled = false;
    tl_keyboard_hold_signals();
    interrupted = false;
    el_resize(editor);
    el_set(editor, EL_PREP_TERM, 1); /* ahead of the prompt, so that no key meets the old mode */
    const char *line = el_gets(editor, &(int){0});
    el_set(editor, EL_PREP_TERM, 0);
    tl_keyboard_release_signals();
    if (cancelled) {
        lua_pushboolean(L, false);
        return 1;
    }
    if (line) lua_pushlstring(L, line, strcspn(line, "\n"));
    return line != NULL;
}

/* editor.ahead(milliseconds) -> the input that waits to be read, or arrives within that time. */
static int editor_ahead(lua_State *L) {
    int milliseconds = (int)luaL_checkinteger(L, 1);
    if (editor) el_set(editor, EL_PREP_TERM, 1); /* so that the terminal does not echo it */
    tl_str ahead = tl_keyboard_ahead(milliseconds);
    if (editor) el_set(editor, EL_PREP_TERM, 0);
    lua_pushlstring(L, ahead.at, ahead.len);
    return 1;
}

/* editor.discard() forgets that input. */
static int editor_discard(lua_State *L) {
    (void)L;
    tl_keyboard_discard();
    return 0;
}

/* editor.remember(line) adds to the history. */
static int editor_remember(lua_State *L) {
    const char *line = luaL_checkstring(L, 1);
    if (past) history(past, &(HistEvent){0}, H_ENTER, line);
    return 0;
}

/* editor.interrupted() -> whether Ctrl-C came, outside any box, since the last prompt. */
static int editor_interrupted(lua_State *L) {
    lua_pushboolean(L, interrupted);
    return 1;
}

int tl_open_editor(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"open", editor_open},
        {"read", editor_read},
        {"ahead", editor_ahead},
        {"discard", editor_discard},
        {"remember", editor_remember},
        {"interrupted", editor_interrupted},
        {0},
    };
    luaL_newlib(L, functions);
    return 1;
}
