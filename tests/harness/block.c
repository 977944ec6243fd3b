/* Another maker's FMU, for FMI 2 and FMI 3, which holds its host to the standards' order of calls.
   y = gain u + bias + x, or gain / u if `divides`; x grows by `rate` u a second. blocks.py describes it. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { U, Y, GAIN, BIAS, X, RATE, DIVIDES, STOP_AT, NAN_AT, FATAL_AT, SPAN, STEPS, FLAG, MODE, COUNT };
enum { OK, WARNING, DISCARD, ERROR, FATAL };
typedef struct { double v[COUNT], time; bool entered, stopped, corrupted; } Block;

static int reset(Block *b) {
    *b = (Block){.v = {[GAIN] = 1, [STOP_AT] = 1e9, [NAN_AT] = 1e9, [FATAL_AT] = 1e9, [MODE] = 1}};
    return OK;
}
static Block *create(void) { Block *b = malloc(sizeof *b); reset(b); return b; }
static void destroy(Block *b) { if (b->corrupted) abort(); free(b); }
static int enter(Block *b) { b->entered = true; return OK; }

static int set(Block *b, unsigned reference, double value) {
    b->v[reference] = value;
    return (reference == U && !b->entered) || isnan(value) ? ERROR : OK;
}
static int update(Block *b, unsigned reference) {
    double *v = b->v;
    if (reference != Y) return OK;
    if (v[DIVIDES] && v[U] == 0) return ERROR;
    v[Y] = b->time >= v[NAN_AT] ? NAN : v[DIVIDES] ? v[GAIN] / v[U] : v[MODE] * v[GAIN] * v[U] + v[BIAS] + v[X];
    return OK;
}
static int step(Block *b, double time, double span) {
    if (b->stopped || fabs(time - b->time) > 1e-9) return ERROR;
    if (time >= b->v[FATAL_AT]) return b->corrupted = true, FATAL;
    b->stopped = time + span >= b->v[STOP_AT] - 1e-9;
    b->time = b->stopped ? b->v[STOP_AT] : round((time + span) * 1e9) / 1e9;
    b->v[X] += b->v[RATE] * b->v[U] * (b->time - time);
    b->v[SPAN] = span;
    b->v[STEPS]++;
    return OK;
}

#define ACCESS(version, Name, type)                                                      \
    int fmi##version##Get##Name(Block *b, const unsigned *r, size_t n, type *values) {   \
        for (size_t i = 0; i < n; i++) {                                                 \
            if (update(b, r[i])) return ERROR;                                           \
            values[i] = (type)b->v[r[i]];                                                \
        }                                                                                \
        return OK;                                                                       \
    }                                                                                    \
    int fmi##version##Set##Name(Block *b, const unsigned *r, size_t n, type *values) {   \
        for (size_t i = 0; i < n; i++) if (set(b, r[i], values[i])) return ERROR;        \
        return OK;                                                                       \
    }
#define LIFE(version)                                                                    \
    int fmi##version##ExitInitializationMode(Block *b) { return OK; }                    \
    int fmi##version##Terminate(Block *b) { return OK; }                                 \
    int fmi##version##Reset(Block *b) { return reset(b); }                               \
    void fmi##version##FreeInstance(Block *b) { destroy(b); }

LIFE(2) ACCESS(2, Real, double) ACCESS(2, Integer, int) ACCESS(2, Boolean, int)
Block *fmi2Instantiate(void) { return create(); }
int fmi2SetupExperiment(Block *b, int has_tolerance, double tolerance, double start) {
    reset(b); /* as 20-sim's do */
    b->time = start;
    return OK;
}
int fmi2EnterInitializationMode(Block *b) { return enter(b); }
int fmi2DoStep(Block *b, double time, double span) {
    int status = step(b, time, span);
    return !status && b->stopped ? DISCARD : status;
}
int fmi2GetBooleanStatus(Block *b, int kind, int *value) { *value = b->stopped; return OK; }
int fmi2GetRealStatus(Block *b, int kind, double *value) { *value = b->time; return OK; }

LIFE(3) ACCESS(3, Float64, double) ACCESS(3, Float32, float) ACCESS(3, UInt16, uint16_t) ACCESS(3, Int64, int64_t)
ACCESS(3, Boolean, bool)
Block *fmi3InstantiateCoSimulation(void) { return create(); }
int fmi3EnterInitializationMode(Block *b, bool has_tolerance, double tolerance, double start) {
    b->time = start;
    return enter(b);
}
int fmi3DoStep(Block *b, double time, double span, bool forget, bool *event, bool *end, bool *early, double *reached) {
    int status = step(b, time, span);
    *event = *early = false, *end = b->stopped, *reached = b->time;
    return status;
}
