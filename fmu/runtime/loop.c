/* Steps wired FMI 2 units many times without returning to the caller. It is a library of its own, which knows the
   units only by their functions: at each step it performs a list of actions. `fmu/loop.py` declares the same types. */
#include <math.h>
#include <stddef.h>

#include "fmi2FunctionTypes.h"

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

typedef enum { LOAD, RECORD, GATHER, MOVE_REALS, GET_WHOLES, SET_WHOLES, STEP } Kind;

typedef struct {
    ptrdiff_t kind, count;
    double *signals;
    ptrdiff_t column;              /* RECORD */
    const double *const *sources;  /* GATHER */
    void (*function)(void);        /* the rest */
    fmi2Component instance;
    const fmi2ValueReference *references;
    int *wholes;
} Action;

typedef struct {
    ptrdiff_t steps;
    double span;
    double *rows; /* each begins with its time */
    const double *given;
    ptrdiff_t row_length, given_length;
    ptrdiff_t steps_done, failed_action; /* results */
} Block;

static fmi2Status perform(const Action *action, double *row, const double *given, double span) {
    double *signals = action->signals;
    const ptrdiff_t count = action->count;
    fmi2Status status = fmi2OK;
    switch ((Kind)action->kind) {
    case LOAD:
        for (ptrdiff_t i = 0; i < count; i++) signals[i] = given[i];
        break;
    case RECORD:
        for (ptrdiff_t i = 0; i < count; i++) row[action->column + i] = signals[i];
        break;
    case GATHER:
        for (ptrdiff_t i = 0; i < count; i++) signals[i] = *action->sources[i];
        break;
    case MOVE_REALS: return ((fmi2GetRealTYPE *)action->function)(action->instance, action->references, count, signals);
    case GET_WHOLES:
        status = ((fmi2GetIntegerTYPE *)action->function)(action->instance, action->references, count, action->wholes);
        for (ptrdiff_t i = 0; i < count; i++) signals[i] = action->wholes[i];
        break;
    case SET_WHOLES:
        for (ptrdiff_t i = 0; i < count; i++) action->wholes[i] = (int)rint(signals[i]);
        return ((fmi2SetIntegerTYPE *)action->function)(action->instance, action->references, count, action->wholes);
    case STEP: return ((fmi2DoStepTYPE *)action->function)(action->instance, row[0], span, fmi2True);
    }
    return status;
}

/* Stops at the first status that is worse than a warning, and returns it. */
EXPORTED int run_block(const Action *actions, ptrdiff_t count, Block *block) {
    for (block->steps_done = 0; block->steps_done < block->steps; block->steps_done++) {
        double *row = block->rows + block->steps_done * block->row_length;
        const double *given = block->given ? block->given + block->steps_done * block->given_length : NULL;
        for (ptrdiff_t i = 0; i < count; i++) {
            const fmi2Status status = perform(actions + i, row, given, block->span);
            if (status > fmi2Warning) return block->failed_action = i, status;
        }
    }
    return fmi2OK;
}
