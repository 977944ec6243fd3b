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

/* All of an instance's numbers are in one array. It begins with these. */
enum { MAX_HEADER = 16 };
enum { DETAIL, TABLE_LENGTH, TABLE_HEADER, HALTED = TABLE_HEADER + MAX_HEADER, FIRST_VARIABLE };
enum { MAX_STATES = 128, MAX_UNKNOWNS = 32 };

/* Returns NULL, or a refusal: a format in which %g stands for v[DETAIL]. */
typedef const char *Procedure(double *v, const float *table, const double *in, double *out);

typedef enum { REAL, INTEGER, BOOLEAN, STRING } Type;
typedef enum { FIXED, AFTER_SETTLING, TUNABLE, INPUT, STATE, COMPUTED } Role;

typedef struct {
    const char *name;
    Type type;
    Role role;
    int slot;
    int group; /* the output procedure that computes it */
    double minimum, maximum;
} Variable;

typedef struct {
    const Variable *variables; /* by value reference */
    unsigned variable_count;
    int value_count, kept_end; /* the slots from HALTED to kept_end make up a saved state */
    int first_input, first_held_input, input_count;
    int first_state, state_count, unknown_count;
    const double *state_weights, *unknown_scales;
    const char *unsettled;
    Procedure *prepare, *guess, *settle, *start, *rates, *correct, *update;
    Procedure *const *outputs;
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
