/* Getting and setting an instance's variables by their value references. */
#include "instance.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Single precision, or an optimiser that relaxes its bounds, overshoots a limit by less than this share. */
#define ROUND_OFF 1e-7

/* The place of this reference in the hash table, or the empty place where it would go. */
static int *place_in_lookup(const Instance *self, unsigned reference) {
    const uint32_t golden_ratio = 2654435769u, last = UINT32_MAX >> self->lookup_shift;
    for (uint32_t place = (uint32_t)(reference * golden_ratio) >> self->lookup_shift;; place = (place + 1) & last)
        if (!self->lookup[place] || model.variables[self->lookup[place] - 1].reference == reference)
            return self->lookup + place;
}

void index_variables(Instance *self) {
    int bits = 1;
    while (1 << bits < 2 * model.variable_count) bits++;
    self->lookup_shift = 32 - bits;
    self->lookup = calloc((size_t)1 << bits, sizeof(int));
    for (int i = 0; i < model.variable_count && self->lookup; i++)
        *place_in_lookup(self, model.variables[i].reference) = i + 1;
}

const char *find_variable(Instance *self, Type type, unsigned reference, const Variable **variable) {
    static const char *const types[] = {"a Real", "an Integer", "a Boolean", "a String"};
    const int number = *place_in_lookup(self, reference);
    if (!number) return explain(self, "unknown value reference %u", reference);
    *variable = &model.variables[number - 1];
    if ((*variable)->type == type) return NULL;
    return explain(self, "%s is %s, not %s", (*variable)->name, types[(*variable)->type], types[type]);
}

static const char *check_arrays(Selection selection, const void *values) {
    return selection.count && (!selection.references || !values) ? "an array is NULL" : NULL;
}

const char *compute_group(Instance *self, int group) {
    if (self->fresh_groups[group]) return NULL;
    const char *error = call(self, model.groups[group].report, NULL, NULL);
    self->fresh_groups[group] = !error;
    return error;
}

const char *read_variable(Instance *self, const Variable *variable, double *value) {
    const char *error;
    if (variable->role >= STATE && self->readiness != STARTED) {
        if (self->progress.mode == INSTANTIATED)
            return explain(self, "%s cannot be read before initialisation mode", variable->name);
        if ((error = initialise(self))) return error;
    }
    if (variable->role == COMPUTED && (error = compute_group(self, variable->group))) return error;
    *value = self->v[variable->slot];
    return is_finite(*value) ? NULL : explain(self, "%s has no finite value in this state", variable->name);
}

const char *get_numbers(Instance *self, Type type, Selection selection, Format format, void *values) {
    const char *error = check_arrays(selection, values);
    for (size_t i = 0; i < selection.count && !error; i++) {
        const Variable *variable;
        double value = 0;
        if ((error = find_variable(self, type, selection.references[i], &variable))) break;
        if ((error = read_variable(self, variable, &value))) break;
        if (format == AS_DOUBLE) ((double *)values)[i] = value;
        else if (format == AS_INT) ((int *)values)[i] = (int)clamp(value, INT32_MIN, INT32_MAX);
        else ((bool *)values)[i] = value != 0;
    }
    return error;
}

/* A value that has passed a limit by round-off alone is taken as that limit. */
static double without_round_off(const Variable *variable, double value) {
    const double limit = clamp(value, variable->minimum, variable->maximum);
    const double size = limit ? fabs(limit) : smaller(variable->maximum - variable->minimum, 1);
    return is_finite(value) && fabs(value - limit) <= ROUND_OFF * size ? limit : value;
}

const char *check_value(Instance *self, const Variable *variable, double value) {
    if (value != value) return explain(self, "%s is NaN", variable->name);
    if (!(value >= variable->minimum && value <= variable->maximum && is_finite(value)))
        return explain(self, "%s = %.10g is outside its limits, %g to %g", variable->name, value, variable->minimum,
                       variable->maximum);
    if (variable->type != REAL && value != floor(value)) return explain(self, "%s is not whole", variable->name);
    return NULL;
}

static const char *check_settable(Instance *self, const Variable *variable) {
    const int running = self->progress.mode & RUNNING;
    if (variable->role == STATE && is_for_exchange())
        return running ? NULL : explain(self, "%s cannot be set before initialisation has ended", variable->name);
    if (variable->role >= STATE) return explain(self, "%s is computed by the unit and cannot be set", variable->name);
    if (variable->role < TUNABLE && running)
        return explain(self, "%s is fixed once initialisation has ended", variable->name);
    return NULL;
}

static double given_value(const Variable *variable, Format format, const void *values, size_t i) {
    if (format == AS_DOUBLE) return without_round_off(variable, ((const double *)values)[i]);
    const int whole = format == AS_INT ? ((const int *)values)[i] : ((const unsigned char *)values)[i];
    return variable->type == BOOLEAN ? whole != 0 : whole;
}

const char *set_numbers(Instance *self, Type type, Selection selection, Format format, const void *values) {
    const char *error = check_arrays(selection, values);
    const Variable *variable;
    unsigned roles = 0;
    for (size_t i = 0; i < selection.count && !error; i++) {
        if ((error = find_variable(self, type, selection.references[i], &variable))) break;
        if ((error = check_settable(self, variable))) break;
        error = check_value(self, variable, given_value(variable, format, values, i));
        roles |= 1u << variable->role;
    }
    if (error || !roles) return error;

    const int running = self->progress.mode & RUNNING, constants_change = roles & (1u << FIXED | 1u << TUNABLE);
    if (running && constants_change) save(self, self->backup);
    for (size_t i = 0; i < selection.count; i++) {
        find_variable(self, type, selection.references[i], &variable);
        self->v[variable->slot] = given_value(variable, format, values, i);
    }
    if (!running) {
        if (constants_change) self->readiness = UNSETTLED;
        else if (self->readiness == STARTED) self->readiness = SETTLED;
        return NULL;
    }
    if (is_for_exchange()) hold_inputs(self);
    if (roles & 1u << STATE) forget_results(self);
    if (constants_change && (error = prepare_constants(self))) return roll_back(self, error);
    return NULL;
}

/* A model's only string is the name of its table file. */
const char *get_file(Instance *self, Selection selection, const char **values) {
    const char *error = check_arrays(selection, values);
    const Variable *variable;
    for (size_t i = 0; i < selection.count && !error; i++)
        if (!(error = find_variable(self, STRING, selection.references[i], &variable))) values[i] = self->progress.file;
    return error;
}

const char *set_file(Instance *self, Selection selection, const char *const *values) {
    const char *error = check_arrays(selection, values);
    const Variable *variable = NULL;
    for (size_t i = 0; i < selection.count && !error; i++)
        error = find_variable(self, STRING, selection.references[i], &variable);
    if (error || !variable || (error = check_settable(self, variable))) return error;
    const char *file = values[selection.count - 1];
    if (!file || strlen(file) >= MAX_PATH_BYTES)
        return explain(self, "%s must be a string of under %d bytes", variable->name, MAX_PATH_BYTES);
    const size_t length = strlen(file);
    memmove(self->progress.file, file, length);
    memset(self->progress.file + length, 0, MAX_PATH_BYTES - length);
    self->readiness = UNSETTLED;
    return NULL;
}
