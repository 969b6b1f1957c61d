/* Cells: the one form in which the values of every column are read. */
#ifndef TL_MODEL_CELL_H
#define TL_MODEL_CELL_H

#include <stdint.h>
#include <string.h>

/* An integer, 0 or 1, the bits of a double, or a string's id in the column's pool; or TL_NIL. */
typedef int64_t tl_cell;

/* One bit pattern is given up so that nil needs no second array. As a double it is a signalling NaN
 * that no arithmetic yields; as an integer it is neither a limit, a mask nor an address. */
#define TL_NIL INT64_C(0x7FF5A3C96E1B47D2)

/* How nil is stored in fewer bytes. A stored string uses TL_NO_STRING. */
enum { TL_NIL8 = INT8_MIN, TL_NIL16 = INT16_MIN, TL_NIL32 = INT32_MIN };

/* A signed integer of 1, 2, 4 or 8 bytes. */
static inline tl_cell tl_cell_load(const char *at, size_t width) {
    union {
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
    } cell;
    switch (width) {
    case 1: memcpy(&cell, at, 1); return cell.i8;
    case 2: memcpy(&cell, at, 2); return cell.i16;
    case 4: memcpy(&cell, at, 4); return cell.i32;
    default: memcpy(&cell, at, 8); return cell.i64;
    }
}

static inline void tl_cell_store(char *at, size_t width, tl_cell cell) {
    switch (width) {
    case 1: memcpy(at, &(int8_t){(int8_t)cell}, 1); break;
    case 2: memcpy(at, &(int16_t){(int16_t)cell}, 2); break;
    case 4: memcpy(at, &(int32_t){(int32_t)cell}, 4); break;
    default: memcpy(at, &cell, 8); break;
    }
}

static inline double tl_cell_to_real(tl_cell cell) {
    double real;
    memcpy(&real, &cell, sizeof real);
    return real;
}

static inline tl_cell tl_cell_of_real(double real) {
    tl_cell cell;
    memcpy(&cell, &real, sizeof cell);
    return cell;
}

#endif
