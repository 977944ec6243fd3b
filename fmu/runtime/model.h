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
    Procedure *tangent; /* their directional derivatives; several groups may share one */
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
    int variable_count, group_count, value_count, kept_end;
    Slots inputs, held_inputs, buffers, memory;
    Slots integrated; /* the continuous states, then the guesses. It lies between `memory` and `held_inputs`. */
    int state_count, observation_count, event_count, unknown_count;
    int motion_reads_memory;
    int tangent_offset; /* from a state, a held input or a computed variable to its tangent; 0 if there are none */
    Slots derivatives, indicators; /* computed variables that only a model for Model Exchange has */
    int derivative_group, indicator_group;
    const double *state_weights, *unknown_scales;
    const char *unsettled;
    Procedure *prepare, *guess, *settle, *start, *update;
    Stepper (*stepper)(double *v); /* the quickest one for these parameters; NULL for a sampled model */
} Model;

INTERNAL extern const Model model;

/* What differs between two builds of one model. */
INTERNAL extern const char guid[], signature[], start_file[];
INTERNAL extern const double start_values[];

static inline int is_finite(double value) { return fabs(value) < INFINITY; }
static inline double larger(double a, double b) { return a > b ? a : b; }
static inline double smaller(double a, double b) { return a < b ? a : b; }
static inline double clamp(double value, double low, double high) { return smaller(larger(value, low), high); }

#endif
