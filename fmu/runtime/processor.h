/* Which instructions this processor has. The compiler's own test would need its runtime library. */
#ifndef PROCESSOR_H
#define PROCESSOR_H

#if defined __GNUC__ && defined __x86_64__
static inline int has_avx2(void) {
    const unsigned avx_and_xsave = 1u << 28 | 1u << 27, avx2 = 1u << 5, sse_and_avx_registers = 6;
    unsigned a, b, c, d;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(1), "c"(0));
    if ((c & avx_and_xsave) != avx_and_xsave) return 0;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0)); /* the registers that the operating system saves */
    if ((a & sse_and_avx_registers) != sse_and_avx_registers) return 0;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(7), "c"(0));
    return (b & avx2) != 0;
}
#else
static inline int has_avx2(void) { return 0; }
#endif

#endif
