/* What procedures that are printed in lanes are made of. WIDTH is the number of lanes. Each operation gives in each
   lane the bits that its scalar namesake gives. Idle lanes compute too, so every index is kept within its array. */
#ifndef LANES_H
#define LANES_H

#define VECTOR(Type, length) Type __attribute__((ext_vector_type(length)))
#define INLINE static inline __attribute__((always_inline))
#define EACH_LANE for (int lane = 0; lane < WIDTH; lane++)

typedef VECTOR(double, WIDTH) Lanes;
typedef __typeof__((Lanes)0 < (Lanes)0) Mask;
typedef VECTOR(unsigned long long, WIDTH) LaneBits;
typedef VECTOR(int, WIDTH) Indices;

INLINE int any(Mask mask) { return __builtin_reduce_or(mask) < 0; }
INLINE Lanes blend(Mask mask, Lanes if_true, Lanes if_false) { return mask ? if_true : if_false; }
INLINE Lanes each_larger(Lanes a, Lanes b) { return a > b ? a : b; }
INLINE Lanes each_smaller(Lanes a, Lanes b) { return a < b ? a : b; }
INLINE Lanes each_abs(Lanes x) { return __builtin_elementwise_abs(x); }
INLINE Lanes each_sqrt(Lanes x) { return __builtin_elementwise_sqrt(x); }
INLINE Lanes each_floor(Lanes x) { return __builtin_elementwise_floor(x); }
INLINE Lanes each_nearest(Lanes x) { return (x + 0x1.8p52) - 0x1.8p52; }
INLINE Lanes each_two_to(Lanes n) { return (Lanes)((LaneBits)(n + (0x1p52 + 1023)) << 52); }
INLINE Lanes each_exponent(Lanes x) { return (Lanes)((LaneBits)x >> 52 | 0x433ull << 52) - (0x1p52 + 1023); }
INLINE Lanes each_mantissa(Lanes x) { return (Lanes)((LaneBits)x << 12 >> 12 | 1023ull << 52); }

INLINE Indices within(Lanes index, Lanes least, Lanes most) {
    return __builtin_convertvector(each_smaller(each_larger(index, least), most), Indices);
}

#if WIDTH == 2 && defined __x86_64__ /* SSE2 has no instruction that rounds */
INLINE Lanes each_whole(Lanes x) { return __builtin_convertvector(within(x, -0x1p31, 0x1p31 - 1), Lanes); }
#else
INLINE Lanes each_whole(Lanes x) { return __builtin_elementwise_trunc(x); }
#endif

/* From the numbers that lie `stride` apart from `first` on, where each lane's begin `shift` after the one before. */
INLINE Lanes gather(const double *first, int stride, int shift, Lanes index, int length) {
    const Indices at = within(index, 0, length - 1);
    Lanes found;
    EACH_LANE found[lane] = first[at[lane] * stride + lane * shift];
    return found;
}

/* Neighbouring numbers are loaded four at a time and transposed, and the compiler merges the loads that are alike.
   So four numbers before each such array and four after it must be readable. */
typedef struct {
    Lanes at[4];
} Four;

#define EVERY_FOURTH_2(n) n, n + 4
#define EVERY_FOURTH_4(n) EVERY_FOURTH_2(n), EVERY_FOURTH_2(n + 8)
#define EVERY_FOURTH_8(n) EVERY_FOURTH_4(n), EVERY_FOURTH_4(n + 16)
#define EVERY_FOURTH_OF(width, n) EVERY_FOURTH_##width(n)
#define EVERY_FOURTH(width, n) EVERY_FOURTH_OF(width, n)
#define COLUMN(all, n) __builtin_convertvector(__builtin_shufflevector(all, all, EVERY_FOURTH(WIDTH, n)), Lanes)
#define RETURN_FOUR(Type, array_of_lane, index, length)                                                                \
    const Indices at = within(index, -4, length);                                                                      \
    VECTOR(Type, 4 * WIDTH) all;                                                                                       \
    _Pragma("unroll") EACH_LANE __builtin_memcpy((Type *)&all + 4 * lane, array_of_lane + at[lane], 4 * sizeof(Type)); \
    return (Four) { { COLUMN(all, 0), COLUMN(all, 1), COLUMN(all, 2), COLUMN(all, 3) } }

INLINE Four four_samples(const float *table, Lanes index, double length) { RETURN_FOUR(float, table, index, length); }

#endif
