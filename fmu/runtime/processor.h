/* Which instructions this processor has. The compiler's own test would need its runtime library. */
#ifndef PROCESSOR_H
#define PROCESSOR_H

enum { UNKNOWN_LEVEL, SSE2_LEVEL, AVX2_LEVEL, AVX512_LEVEL };

#if defined __clang__ && defined __x86_64__
#include <cpuid.h>

/* A level counts only where the operating system saves its registers too. */
static inline int processor_level(void) {
    unsigned a, b, features, d, extended = 0, saved = 0;
    __cpuid(1, a, b, features, d);
    __get_cpuid_count(7, 0, &a, &extended, &b, &d);
    if (features & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    const unsigned avx2 = bit_AVX2 | bit_BMI | bit_BMI2;
    const unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL;
    const unsigned ymm_registers = 0x06, zmm_registers = 0xe6;
    if ((extended & avx2) != avx2 || (saved & ymm_registers) != ymm_registers) return SSE2_LEVEL;
    return (extended & avx512) != avx512 || (saved & zmm_registers) != zmm_registers ? AVX2_LEVEL : AVX512_LEVEL;
}
#else
static inline int processor_level(void) { return UNKNOWN_LEVEL; }
#endif

#endif
