/* What a DLL needs when it links to Windows' own C library alone. MinGW's takes two minutes to compile. */
#include <stdarg.h>
#include <stddef.h>

__declspec(dllimport) int __stdio_common_vsprintf(unsigned long long, char *, size_t, const char *, void *, va_list);

int vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
    enum { STANDARD_TRUNCATION = 2 };
    return __stdio_common_vsprintf(STANDARD_TRUNCATION, text, size, format, NULL, arguments);
}

int snprintf(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length;
}

/* Called before a large stack frame, whose size is in rax: Windows grows a stack only one touched page at a time. */
__asm__(".globl ___chkstk_ms\n___chkstk_ms: push %rcx; push %rax; lea 24(%rsp), %rcx\n"
        "1: sub $4096, %rcx; test %rcx, (%rcx); sub $4096, %rax; ja 1b\n"
        "pop %rax; pop %rcx; ret");

int DllMainCRTStartup(void *library, unsigned long reason, void *reserved) { return 1; }
