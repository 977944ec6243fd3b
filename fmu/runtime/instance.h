/* One instance of a model, and what the runtime's files offer each other. Failures are messages; NULL is success. */
#ifndef INSTANCE_H
#define INSTANCE_H

#include <stdint.h>

#include "fmi2Functions.h"
#include "model.h"

enum { MAX_PATH_BYTES = 2048, MAX_MESSAGE = 2 * MAX_PATH_BYTES + 256 };
typedef enum { INSTANTIATED = 1, INITIALISING = 2, STEPPING = 4, FAILED = 8, TERMINATED = 16 } Mode;

/* What a saved state holds besides the model's own numbers. */
typedef struct {
    double time, stop_time, next_step;
    uint32_t mode, table_checksum;
    char file[MAX_PATH_BYTES];
} Progress;

typedef struct {
    Progress progress;
    enum { UNSETTLED, SETTLED, STARTED } readiness;
    unsigned fresh_groups; /* a bit for each group of outputs that is up to date */
    int log_events;
    double unknowns[MAX_UNKNOWNS];
    float *table;
    uint32_t table_checksum;
    fmi2CallbackLogger logger;
    fmi2ComponentEnvironment environment;
    char name[256], resources[MAX_PATH_BYTES], message[MAX_MESSAGE];
    double v[];
} Instance;

/* instance.c */
INTERNAL const char *explain(Instance *self, const char *format, ...);
INTERNAL const char *call(Instance *self, Procedure *procedure, const double *in, double *out);
INTERNAL void reset(Instance *self);
INTERNAL const char *initialise(Instance *self);
INTERNAL const char *get_numbers(Instance *self, Type type, const unsigned *references, size_t count, void *values);
INTERNAL const char *set_numbers(Instance *self, Type type, const unsigned *references, size_t count,
                                 const void *values);
INTERNAL const char *check_value(Instance *self, const Variable *variable, double value);
INTERNAL const char *get_file(Instance *self, const unsigned *references, size_t count, const char **values);
INTERNAL const char *set_file(Instance *self, const unsigned *references, size_t count, const char *const *values);
INTERNAL const char *step(Instance *self, double time, double span);

/* solver.c */
INTERNAL const char *settle(Instance *self);
INTERNAL const char *begin(Instance *self);
INTERNAL const char *integrate(Instance *self, double span);

/* storage.c */
INTERNAL void find_resources(Instance *self, const char *uri);
INTERNAL const char *load_table(Instance *self);
INTERNAL size_t saved_size(void);
INTERNAL void save(const Instance *self, void *saved);
INTERNAL const char *check_saved(Instance *self, const void *saved, size_t size);
INTERNAL const char *restore(Instance *self, const void *saved);

#endif
