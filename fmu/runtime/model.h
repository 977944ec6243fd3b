/* The seam between a generated model and the runtime that serves every model. */
#ifndef MODEL_H
#define MODEL_H

#include <math.h>
#include <stddef.h>

#if defined __GNUC__ && !defined _WIN32
#define INTERNAL __attribute__((visibility("hidden")))
#else
#define INTERNAL
#endif

/* With clang, the code for the cases uses AVX2, and is chosen only on a processor that has it. What runs seldom is not
   optimised, which halves the time to compile. */
#if defined __clang__ && defined __x86_64__
#define CASES_NEED_AVX2 1
#define BEGIN_CASES _Pragma("clang attribute push(__attribute__((target(\"avx2\"))), apply_to = function)")
#define END_CASES _Pragma("clang attribute pop")
#else
#define CASES_NEED_AVX2 0
#define BEGIN_CASES
#define END_CASES
#endif
#ifdef __clang__
#define SELDOM __attribute__((optnone))
#else
#define SELDOM
#endif

/* All of an instance's numbers are in one array, `v`. It begins with these slots. */
enum { MAX_HEADER = 16 };
enum {
    DETAIL,        /* the number in a refusal's message */
    SHORTEST_STEP, /* 0, unless the solver's work is bounded */
    TABLE_LENGTH,
    TABLE_HEADER,
    TIME = TABLE_HEADER + MAX_HEADER, /* from here to Model.kept_end, the slots make up a saved state */
    HALTED,
    HALTING_EVENT,
    WANTED_STEP, /* what the error control asks for next */
    FIRST_VARIABLE
};

/* Returns NULL, or a refusal: a format in which %g stands for v[DETAIL]. */
typedef const char *Procedure(double *v, const float *table, const double *in, double *out);

typedef enum { REAL, INTEGER, BOOLEAN, STRING } Type;
typedef enum { FIXED, AFTER_SETTLING, TUNABLE, INPUT, STATE, MEMORY, COMPUTED } Role;

typedef struct {
    const char *name;
    unsigned reference;
    Type type;
    Role role;
    int slot;
    int group; /* of a computed variable */
    double minimum, maximum;
} Variable;

typedef struct {
    int first, count;
} Slots;

/* Variables that are computed together, from the slots alone. */
typedef struct {
    Procedure *report;
    Procedure *tangent; /* their directional derivatives; neighbouring groups may share one */
} Group;

/* What the solver calls in a step. Both take the integrated states. */
enum { STABLE_STEP, TOLERANCE, FIRST_OBSERVATION };
typedef struct {
    Procedure *motion;      /* the derivatives, followed by the values named above */
    Procedure *constraints; /* the projected states, followed by the event indicators */
} Stepper;

typedef struct {
    const Variable *variables;
    const Group *groups;
    Stepper stepper;   /* for any parameters; a sampled model has none */
    Procedure *choice; /* gives the number of the case that the present parameters are, counted from 1, or 0 */
    int variable_count, group_count, value_count, kept_end;
    Slots inputs, held_inputs, buffers, memory;
    Slots integrated; /* the continuous states, then the guesses. It lies between `memory` and `held_inputs`. */
    int state_count, observation_count, event_count, unknown_count;
    int motion_reads_memory;
    int tangent_offset; /* from a state, a held input or a computed variable to its tangent */
    Slots derivatives, indicators; /* computed variables that only a model for Model Exchange has */
    int derivative_group, indicator_group;
    const double *state_weights, *unknown_scales;
    const char *unsettled;
    Procedure *prepare, *guess, *settle, *start, *update;
} Model;

/* With WITHOUT_MODEL or WITHOUT_CASES, a model's file defines only the other, so that two compilers can share it. */
INTERNAL extern const Model model;
INTERNAL extern const Stepper model_cases[];

/* What differs between two builds of one model. */
INTERNAL extern const char guid[], signature[], start_file[];
INTERNAL extern const double start_values[];

static inline int is_finite(double value) { return fabs(value) < INFINITY; }
static inline double larger(double a, double b) { return a > b ? a : b; }
static inline double smaller(double a, double b) { return a < b ? a : b; }
static inline double clamp(double value, double low, double high) { return smaller(larger(value, low), high); }

#endif
