/* Whatever the host has chosen, a call rounds to nearest, traps nothing and flushes denormals, which are slow. */
#ifndef FLOATING_POINT_H
#define FLOATING_POINT_H

#include <stdint.h>

#if defined __x86_64__ || defined _M_X64
#include <xmmintrin.h>
enum { OWN_MODE = 0x9FC0 };
static inline uint64_t swap_mode(uint64_t mode) {
    const uint64_t before = _mm_getcsr();
    _mm_setcsr((unsigned)mode);
    return before;
}
#elif defined __aarch64__
enum { OWN_MODE = 1 << 24 };
static inline uint64_t swap_mode(uint64_t mode) {
    uint64_t before;
    __asm__ volatile("mrs %0, fpcr\n\tmsr fpcr, %1" : "=&r"(before) : "r"(mode) : "memory");
    return before;
}
#else
enum { OWN_MODE };
static inline uint64_t swap_mode(uint64_t mode) { return mode; }
#endif

#endif
