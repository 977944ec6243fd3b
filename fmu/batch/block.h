/* How procedures that are printed in lanes reach what each instance of a block has for itself. */
#ifndef BLOCK_H
#define BLOCK_H

#include "batch.h"
#include "lanes.h"

INLINE Mask mask_of(const int64_t *lanes) {
    Mask mask;
    __builtin_memcpy(&mask, lanes, sizeof mask);
    return mask;
}

INLINE void activate(Block *block, Mask mask) { __builtin_memcpy(block->active, &mask, sizeof mask); }

static Mask refuse(Block *block, Mask mask, const char *format, Lanes detail) {
    EACH_LANE if (mask[lane]) block->failures[lane] = format, block->details[lane] = detail[lane];
    return mask;
}

INLINE Four from_tables(const Lanes *v, const Block *block, Lanes index) {
    RETURN_FOUR(float, block->tables[lane], index, v[TABLE_LENGTH]);
}

INLINE Four from_rows(const Block *block, int slot, int row_length, Lanes index) {
    RETURN_FOUR(double, block->rows[lane] + slot, index, row_length - slot);
}

INLINE void to_rows(Block *block, Mask mask, int slot, Lanes index, Lanes value) {
    EACH_LANE if (mask[lane]) block->rows[lane][slot + (ptrdiff_t)index[lane]] = value[lane];
}

#endif
