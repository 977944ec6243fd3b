/* One instance of a model: the core that each version of FMI is a thin layer on.
   A failure is returned as its message, and NULL is success. A refused call changes nothing. */
#ifndef INSTANCE_H
#define INSTANCE_H

#include <stdint.h>

#include "model.h"

enum { MAX_PATH_BYTES = 2048, MAX_MESSAGE = 2 * MAX_PATH_BYTES + 256 };

/* One bit each, so that a set of modes is a number too. */
typedef enum {
    INSTANTIATED = 1,
    INITIALISING = 2,
    STEPPING = 4, /* co-simulation only */
    FAILED = 8,
    TERMINATED = 16,
    AT_EVENT = 32,  /* Model Exchange only */
    CONTINUOUS = 64 /* likewise */
} Mode;
enum {
    RUNNING = STEPPING | AT_EVENT | CONTINUOUS,
    SETTABLE = INSTANTIATED | INITIALISING | RUNNING,
    INITIALISED = RUNNING | FAILED | TERMINATED,
    READABLE = INITIALISING | INITIALISED,
    ANY_MODE = INSTANTIATED | READABLE
};

/* What a saved state holds besides the model's own numbers. */
typedef struct {
    double stop_time, update_time;
    uint32_t mode, table_checksum;
    char file[MAX_PATH_BYTES];
} Progress;

typedef struct {
    Progress progress;
    enum { UNSETTLED, SETTLED, STARTED } readiness;
    Stepper stepper;
    int can_run_cases;
    int motion_is_fresh; /* `motion` holds the results for the present state */
    char *fresh_groups;  /* for each group, whether it is up to date */
    float *table;
    uint32_t table_checksum;
    int *lookup, lookup_shift; /* a hash table from value references to places in Model.variables, counted from 1 */
    double *v, *unknowns, *motion;
    double *work;   /* scratch for one function at a time */
    double *column; /* of a Jacobian */
    void *backup;   /* room for a saved state, to go back to */
    char resources[MAX_PATH_BYTES], message[MAX_MESSAGE];
} Instance;

/* How a host passes numbers. */
typedef enum { AS_DOUBLE, AS_INT, AS_BOOL } Format;

typedef struct {
    const unsigned *references;
    size_t count;
} Selection;

static inline int is_for_exchange(void) { return model.derivatives.count > 0; }
static inline int is_sampled(void) { return !model.stepper.motion; }
static inline int motion_size(void) { return model.integrated.count + FIRST_OBSERVATION + model.observation_count; }

/* instance.c */
INTERNAL const char *create_instance(Instance *self);
INTERNAL void destroy_instance(Instance *self);
INTERNAL const char *explain(Instance *self, const char *format, ...);
INTERNAL const char *call(Instance *self, Procedure *procedure, const double *in, double *out);
INTERNAL void forget_results(Instance *self);
INTERNAL void hold_inputs(Instance *self);
INTERNAL const char *prepare_constants(Instance *self);
INTERNAL void reset(Instance *self);
INTERNAL const char *set_times(Instance *self, double start, int has_stop, double stop);
INTERNAL const char *initialise(Instance *self);
INTERNAL const char *enter(Instance *self, Mode mode);
INTERNAL const char *leave_initialisation(Instance *self);
INTERNAL const char *do_step(Instance *self, double time, double span);

/* access.c */
INTERNAL void index_variables(Instance *self);
INTERNAL const char *find_variable(Instance *self, Type type, unsigned reference, const Variable **variable);
INTERNAL const char *compute_group(Instance *self, int group);
INTERNAL const char *read_variable(Instance *self, const Variable *variable, double *value);
INTERNAL const char *check_value(Instance *self, const Variable *variable, double value);
INTERNAL const char *get_numbers(Instance *self, Type type, Selection selection, Format format, void *values);
INTERNAL const char *set_numbers(Instance *self, Type type, Selection selection, Format format, const void *values);
INTERNAL const char *get_file(Instance *self, Selection selection, const char **values);
INTERNAL const char *set_file(Instance *self, Selection selection, const char *const *values);

/* settling.c */
INTERNAL size_t settling_work(void);
INTERNAL const char *find_settled_start(Instance *self);

/* solver.c */
INTERNAL size_t solver_work(void);
INTERNAL const char *take_first_state(Instance *self);
INTERNAL void halt_at_event(Instance *self, const double *indicators);
INTERNAL void evaluate_motion(Instance *self);
INTERNAL const char *update_memory(Instance *self, double span);
INTERNAL const char *integrate(Instance *self, double span);

/* table.c */
INTERNAL uint32_t checksum(uint32_t sum, const void *data, size_t size);
INTERNAL void find_resources(Instance *self, const char *uri);
INTERNAL void free_table(Instance *self);
INTERNAL const char *load_table(Instance *self);

/* saving.c */
INTERNAL size_t saved_size(void);
INTERNAL void save(const Instance *self, void *saved);
INTERNAL const Progress *saved_progress(const void *saved);
INTERNAL const char *roll_back(Instance *self, const char *cause);
INTERNAL const char *get_state(Instance *self, void **state);
INTERNAL const char *set_state(Instance *self, const void *state);
INTERNAL const char *free_state(void **state);
INTERNAL const char *measure_state(size_t *size);
INTERNAL const char *serialise(const void *state, void *bytes, size_t size);
INTERNAL const char *deserialise(Instance *self, const void *bytes, size_t size, void **state);

/* exchange.c */
INTERNAL const char *set_time(Instance *self, double time);
INTERNAL const char *get_states(Instance *self, double *states, size_t count);
INTERNAL const char *set_states(Instance *self, const double *states, size_t count);
INTERNAL const char *get_nominals(Instance *self, double *nominals, size_t count);
INTERNAL const char *check_evaluation(Instance *self, Slots slots, const double *values, size_t count);
INTERNAL const char *evaluate(Instance *self, int group, Slots slots, double *values);
INTERNAL const char *complete_step(Instance *self);
INTERNAL const char *handle_event(Instance *self);

/* sensitivity.c */
INTERNAL const char *directional_derivative(Instance *self, Selection unknowns, Selection knowns, const double *seed,
                                            double *result);
INTERNAL const char *adjoint_derivative(Instance *self, Selection unknowns, Selection knowns, const double *seed,
                                        double *result);

#endif
