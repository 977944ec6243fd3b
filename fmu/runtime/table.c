/* Finds and reads a model's table file, which is not trusted. */
#include "instance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_NUMBERS 300000000u
#define LARGEST_NUMBER 1e9
enum { TABLE_MARGIN = 4 }; /* zeros before and after a table, since vector code loads four neighbours at a time */

/* Adler-32, as zlib has it. */
uint32_t checksum(uint32_t sum, const void *data, size_t size) {
    const unsigned char *byte = data;
    uint32_t low = sum & 0xffff, high = sum >> 16;
    while (size) {
        size_t run = size < 5552 ? size : 5552;
        for (size -= run; run--; high += low) low += *byte++;
        low %= 65521, high %= 65521;
    }
    return high << 16 | low;
}

static int hex_digit(char c) {
    const int lower = c | 0x20;
    return c >= '0' && c <= '9' ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* Hosts write file:/path, file:///path, file:////path, file://localhost/path or a bare path. */
void find_resources(Instance *self, const char *uri) {
    if (!uri) return;
    const int escaped = !strncmp(uri, "file:", 5);
    if (escaped) uri += strncmp(uri + 5, "//localhost/", 12) ? 5 : 16;
    while (!strncmp(uri, "///", 3)) uri++;
#ifdef _WIN32
    const char *drive = uri + strspn(uri, "/");
    if (drive[0] && drive[1] == ':') uri = drive;
#endif
    for (size_t length = 0; *uri && length < sizeof self->resources - 1; uri++) {
        if (escaped && *uri == '%' && hex_digit(uri[1]) >= 0 && hex_digit(uri[2]) >= 0) {
            self->resources[length++] = (char)(16 * hex_digit(uri[1]) + hex_digit(uri[2]));
            uri += 2;
        } else {
            self->resources[length++] = *uri;
        }
    }
}

#ifdef _WIN32
__declspec(dllimport) int __stdcall MultiByteToWideChar(unsigned, unsigned long, const char *, int, wchar_t *, int);

static FILE *open_utf8(const char *path) {
    enum { UTF8 = 65001 };
    wchar_t wide[2 * MAX_PATH_BYTES];
    return MultiByteToWideChar(UTF8, 0, path, -1, wide, 2 * MAX_PATH_BYTES) ? _wfopen(wide, L"rb") : NULL;
}
#else
static FILE *open_utf8(const char *path) { return fopen(path, "rb"); }
#endif

/* Little-endian, and followed by `count` single-precision numbers. The checksum covers `header` and those. */
typedef struct {
    char magic[8];
    uint32_t count, checksum;
    double header[MAX_HEADER];
} TableHead;

void free_table(Instance *self) {
    if (self->table) free(self->table - TABLE_MARGIN);
}

static void drop_table(Instance *self) {
    free_table(self);
    self->table = NULL, self->table_checksum = 0;
    memset(self->v + TABLE_LENGTH, 0, (1 + MAX_HEADER) * sizeof(double));
}

static const char *read_table(Instance *self, FILE *file) {
    TableHead head;
    if (fread(&head, sizeof head, 1, file) != 1 || memcmp(head.magic, "STRKTAB1", 8))
        return "is not a singletrack table";
    if (head.count == 0 || head.count > MOST_NUMBERS) return "is empty, or holds more than 300 million numbers";
    if (self->table && head.checksum == self->table_checksum && head.count == self->v[TABLE_LENGTH] &&
        !memcmp(head.header, self->v + TABLE_HEADER, sizeof head.header))
        return NULL; /* so that a reset does not read it all again */
    const size_t size = head.count * sizeof(float);
    if (fseek(file, 0, SEEK_END) || (size_t)ftell(file) != sizeof head + size || fseek(file, sizeof head, SEEK_SET))
        return "is damaged: it does not have the length that it states";
    drop_table(self);
    float *memory = calloc(head.count + 2 * TABLE_MARGIN, sizeof(float));
    if (!memory) return "does not fit in memory";
    self->table = memory + TABLE_MARGIN;
    if (fread(self->table, size, 1, file) != 1) return "cannot be read";
    if (checksum(checksum(1, head.header, sizeof head.header), self->table, size) != head.checksum)
        return "is damaged: its checksum is wrong";
    int sound = 1;
    for (int i = 0; i < MAX_HEADER; i++) sound &= fabs(head.header[i]) < LARGEST_NUMBER;
    for (size_t i = 0; i < head.count; i++) sound &= fabsf(self->table[i]) < (float)LARGEST_NUMBER;
    if (!sound) return "is damaged: it holds a number that is NaN or huge";
    self->table_checksum = head.checksum;
    self->v[TABLE_LENGTH] = head.count;
    memcpy(self->v + TABLE_HEADER, head.header, sizeof head.header);
    return NULL;
}

const char *load_table(Instance *self) {
    const char *name = self->progress.file, *fault = NULL;
    char path[2 * MAX_PATH_BYTES];
    if (*name) {
        const int absolute = name[0] == '/' || name[0] == '\\' || name[1] == ':';
        snprintf(path, sizeof path, "%s%s%s", absolute ? "" : self->resources, absolute ? "" : "/", name);
        FILE *file = open_utf8(path);
        fault = file ? read_table(self, file) : "cannot be opened";
        if (file) fclose(file);
    }
    if (fault || !*name) drop_table(self);
    self->progress.table_checksum = self->table_checksum;
    return fault ? explain(self, "the file %s %s", path, fault) : NULL;
}
