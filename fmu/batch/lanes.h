/* What procedures that are printed in lanes are made of. WIDTH is the number of lanes. Each operation gives in each
   lane the bits that its scalar namesake gives. Idle lanes compute too, so every index is kept within its array. */
#ifndef LANES_H
#define LANES_H

#include "batch.h"

#define VECTOR(Type, length) Type __attribute__((ext_vector_type(length)))
#define INLINE static inline __attribute__((always_inline))
#define EACH_LANE for (int lane = 0; lane < WIDTH; lane++)

typedef VECTOR(double, WIDTH) Real;
typedef __typeof__((Real)0 < (Real)0) Mask;
typedef VECTOR(uint64_t, WIDTH) LaneBits;
typedef VECTOR(int, WIDTH) Index;

INLINE int any(Mask mask) { return __builtin_reduce_or(mask) < 0; }
INLINE Real blend(Mask mask, Real if_true, Real if_false) { return mask ? if_true : if_false; }
INLINE Real each_larger(Real a, Real b) { return a > b ? a : b; }
INLINE Real each_smaller(Real a, Real b) { return a < b ? a : b; }
INLINE Real each_abs(Real x) { return __builtin_elementwise_abs(x); }
INLINE Real each_sqrt(Real x) { return __builtin_elementwise_sqrt(x); }
INLINE Real each_floor(Real x) { return __builtin_elementwise_floor(x); }
INLINE Real each_whole(Real x) { return __builtin_convertvector(__builtin_convertvector(x, Index), Real); }
INLINE Real each_nearest(Real x) { return (x + 0x1.8p52) - 0x1.8p52; }
INLINE Real each_two_to(Real n) { return (Real)((LaneBits)(n + (0x1p52 + 1023)) << 52); }
INLINE Real each_exponent(Real x) { return (Real)((LaneBits)x >> 52 | 0x433ull << 52) - (0x1p52 + 1023); }
INLINE Real each_mantissa(Real x) { return (Real)((LaneBits)x << 12 >> 12 | 1023ull << 52); }

INLINE Mask active_lanes(const Block *block) {
    Mask mask;
    __builtin_memcpy(&mask, block->active, sizeof mask);
    return mask;
}

INLINE void activate(Block *block, Mask mask) { __builtin_memcpy(block->active, &mask, sizeof mask); }

static Mask refuse(Block *block, Mask mask, const char *format, Real detail) {
    EACH_LANE if (mask[lane]) block->failures[lane] = format, block->details[lane] = detail[lane];
    return mask;
}

INLINE Index within(Real index, Real least, Real most) {
    return __builtin_convertvector(each_smaller(each_larger(index, least), most), Index);
}

/* The numbers `stride` apart from `first` on, where each lane's own begins `shift` after the one before. */
INLINE Real gather(const double *first, int stride, int shift, Real index, int length) {
    const Index at = within(index, 0, length - 1);
    Real found;
    EACH_LANE found[lane] = first[at[lane] * stride + lane * shift];
    return found;
}

INLINE void scatter(Block *block, Mask mask, int slot, Real index, Real value) {
    EACH_LANE if (mask[lane]) block->rows[lane][slot + (ptrdiff_t)index[lane]] = value[lane];
}

/* Neighbouring numbers are loaded four at a time and transposed. The compiler merges the loads that are alike. */
typedef struct {
    Real at[4];
} Four;

#define EVERY_FOURTH_2(n) n, n + 4
#define EVERY_FOURTH_4(n) EVERY_FOURTH_2(n), EVERY_FOURTH_2(n + 8)
#define EVERY_FOURTH_8(n) EVERY_FOURTH_4(n), EVERY_FOURTH_4(n + 16)
#define EVERY_FOURTH_16(n) EVERY_FOURTH_8(n), EVERY_FOURTH_8(n + 32)
#define EVERY_FOURTH_OF(width, n) EVERY_FOURTH_##width(n)
#define EVERY_FOURTH(width, n) EVERY_FOURTH_OF(width, n)
#define COLUMN(all, n) __builtin_convertvector(__builtin_shufflevector(all, all, EVERY_FOURTH(WIDTH, n)), Real)
#define RETURN_TRANSPOSED(Type, address)                                                                               \
    VECTOR(Type, 4 * WIDTH) all;                                                                                       \
    _Pragma("unroll") EACH_LANE __builtin_memcpy((Type *)&all + 4 * lane, address, 4 * sizeof(Type));                  \
    return (Four) { { COLUMN(all, 0), COLUMN(all, 1), COLUMN(all, 2), COLUMN(all, 3) } }

/* The offset is from 0 to MARGIN - 4. */
INLINE Four from_table(const Real *v, const Block *block, Real index, int offset) {
    const Index at = within(index, -MARGIN, v[TABLE_LENGTH]);
    RETURN_TRANSPOSED(float, block->tables[lane] + at[lane] + offset);
}

INLINE Four from_row(const Block *block, int slot, int row_length, Real index, int offset) {
    const Index at = within(index, -MARGIN, row_length - slot);
    RETURN_TRANSPOSED(double, block->rows[lane] + slot + at[lane] + offset);
}

#endif
