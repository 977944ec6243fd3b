/* A batch keeps each instance twice. Its row is the `v` of a scalar instance, on which the runtime's core starts it.
   Its lane in a block holds the same numbers, but for the arrays, and is what a step changes. */
#ifndef BATCH_H
#define BATCH_H

#include <stdint.h>

#include "model.h"
#include "step_control.h"

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

enum { MOST_LANES = 8, MESSAGE_BYTES = 512 };

/* Instances that are computed together. */
typedef struct {
    double *v;                  /* slot n of lane l is v[n * width + l] */
    double *rows[MOST_LANES];
    const float *tables[MOST_LANES];
    int64_t active[MOST_LANES]; /* -1 for a lane whose results count, else 0 */
    const char *failures[MOST_LANES]; /* formats, in which %g stands for the detail */
    double details[MOST_LANES];
    int may_leave_some; /* unfinished, so that the many need not wait for the few */
    int64_t unfinished[MOST_LANES]; /* -1 for a lane that the next call must take further */
    StepControl controls[MOST_LANES];
} Block;

typedef void Kernel(Block *block, double span);

/* A table file in memory, which any number of instances share. */
typedef struct {
    const float *numbers;
    const char *file;
    uint32_t checksum;
    double head[1 + MAX_HEADER]; /* the slots from TABLE_LENGTH on */
} SharedTable;

/* Python owns the memory. */
typedef struct Batch {
    int64_t count, width, lane_length, row_length;
    double *blocks, *rows;
    const SharedTable **tables;      /* of each row */
    char (*messages)[MESSAGE_BYTES]; /* for each row, why it has failed; empty if it has not */
    uint8_t *switches;               /* for each row, the truth of each of the model's switches */
    const Variable *variables;
    int (*admit)(const Variable *input, double *value, char *message);
} Batch;

#endif
