/* The 34 entry points of FMI 2.0 for co-simulation: the state machine, logging, and the floating-point mode. */
#include "instance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Whatever the host has chosen, a call rounds to nearest, traps nothing and flushes denormals, which are slow. */
#if defined __x86_64__ || defined _M_X64
#include <xmmintrin.h>
enum { OWN_MODE = 0x9FC0 };
static uint64_t swap_mode(uint64_t mode) {
    const uint64_t before = _mm_getcsr();
    _mm_setcsr((unsigned)mode);
    return before;
}
#elif defined __aarch64__
enum { OWN_MODE = 1 << 24 };
static uint64_t swap_mode(uint64_t mode) {
    uint64_t before;
    __asm__ volatile("mrs %0, fpcr\n\tmsr fpcr, %1" : "=&r"(before) : "r"(mode) : "memory");
    return before;
}
#else
enum { OWN_MODE };
static uint64_t swap_mode(uint64_t mode) { return mode; }
#endif

enum { ANY_MODE = 31, SETTABLE = INSTANTIATED | INITIALISING | STEPPING, INITIALISED = STEPPING | FAILED | TERMINATED };

/* Hosts read a message as a printf format in which # refers to a variable, and some ignore its arguments. */
static void report(const Instance *self, fmi2Status status, const char *function, const char *message) {
    char text[2 * MAX_MESSAGE + 64];
    char *end = text + snprintf(text, 64, "%s: ", function);
    for (; *message; *end++ = *message++)
        if (*message == '%' || *message == '#') *end++ = *message;
    *end = 0;
    const char *category = status == fmi2Error ? "logStatusError" : "logEvents";
    if (self->logger) self->logger(self->environment, self->name, status, category, text);
}

static const char *check_mode(Instance *self, unsigned allowed) {
    const unsigned mode = self->progress.mode;
    if (mode & allowed) return NULL;
    return mode == INSTANTIATED   ? "not allowed before fmi2EnterInitializationMode"
           : mode == INITIALISING ? "not allowed in initialisation mode"
           : mode == STEPPING     ? "not allowed after fmi2ExitInitializationMode"
           : mode == FAILED       ? "not allowed after a failed step; reset the unit or restore a state"
                                  : "not allowed after fmi2Terminate";
}

/* The body of an entry point: in one of the allowed modes, evaluate `action` to a failure or NULL. */
#define PERFORM(allowed, action)                                                                                       \
    Instance *self = component;                                                                                        \
    if (!self) return fmi2Error;                                                                                       \
    const uint64_t host_mode = swap_mode(OWN_MODE);                                                                    \
    const char *error = check_mode(self, allowed);                                                                     \
    if (!error) error = (action);                                                                                      \
    swap_mode(host_mode);                                                                                              \
    if (error) report(self, fmi2Error, __func__, error);                                                               \
    return error ? fmi2Error : fmi2OK

static const char *enter(Instance *self, Mode mode) {
    const char *error = mode == STEPPING ? initialise(self) : NULL;
    if (!error) self->progress.mode = mode;
    return error;
}

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }
const char *fmi2GetVersion(void) { return fmi2Version; }

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String given_guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible, fmi2Boolean logging) {
    (void)visible;
    Instance *self = calloc(1, sizeof(Instance) + model.value_count * sizeof(double));
    if (!self) return NULL;
    if (callbacks) self->logger = callbacks->logger, self->environment = callbacks->componentEnvironment;
    snprintf(self->name, sizeof self->name, "%s", name ? name : "");
    const char *error = !name || !*name                           ? "the instance needs a name"
                        : type != fmi2CoSimulation                ? "this unit is for co-simulation only"
                        : !given_guid || strcmp(given_guid, guid) ? "the GUID is not that of this binary"
                                                                  : NULL;
    if (error) {
        report(self, fmi2Error, __func__, error);
        free(self);
        return NULL;
    }
    self->log_events = logging;
    find_resources(self, resources);
    reset(self);
    return self;
}

void fmi2FreeInstance(fmi2Component component) {
    if (component) free(((Instance *)component)->table);
    free(component);
}

/* Errors are always logged, as the standard asks, so only the events can be switched. */
static const char *switch_logging(Instance *self, int on, size_t count, const fmi2String categories[]) {
    int events = count == 0;
    for (size_t i = 0; i < count; i++) {
        if (!categories || !categories[i]) return "a category is NULL";
        if (!strcmp(categories[i], "logEvents")) events = 1;
        else if (strcmp(categories[i], "logStatusError")) return explain(self, "unknown category %s", categories[i]);
    }
    if (events) self->log_events = on;
    return NULL;
}

fmi2Status fmi2SetDebugLogging(fmi2Component component, fmi2Boolean on, size_t count, const fmi2String categories[]) {
    PERFORM(ANY_MODE, switch_logging(self, on, count, categories));
}

static const char *set_times(Instance *self, double start, int has_stop, double stop) {
    if (!is_finite(start)) return "the start time is not finite";
    if (has_stop && !(stop >= start))
        return explain(self, "the stop time %g s is before the start time %g s", stop, start);
    self->progress.time = start;
    self->progress.stop_time = has_stop ? stop : INFINITY;
    return NULL;
}

fmi2Status fmi2SetupExperiment(fmi2Component component, fmi2Boolean has_tolerance, fmi2Real tolerance, fmi2Real start,
                               fmi2Boolean has_stop, fmi2Real stop) {
    (void)has_tolerance, (void)tolerance; /* a parameter sets it, so that every host gets the same result */
    PERFORM(INSTANTIATED, set_times(self, start, has_stop, stop));
}

fmi2Status fmi2EnterInitializationMode(fmi2Component component) { PERFORM(INSTANTIATED, enter(self, INITIALISING)); }
fmi2Status fmi2ExitInitializationMode(fmi2Component component) { PERFORM(INITIALISING, enter(self, STEPPING)); }
fmi2Status fmi2Terminate(fmi2Component component) { PERFORM(STEPPING | FAILED, enter(self, TERMINATED)); }
fmi2Status fmi2Reset(fmi2Component component) { PERFORM(ANY_MODE, (reset(self), (const char *)NULL)); }

#define ACCESSORS(Name, TYPE)                                                                                          \
    fmi2Status fmi2Get##Name(fmi2Component component, const fmi2ValueReference references[], size_t count,             \
                             fmi2##Name values[]) {                                                                    \
        PERFORM(ANY_MODE, get_numbers(self, TYPE, references, count, values));                                         \
    }                                                                                                                  \
    fmi2Status fmi2Set##Name(fmi2Component component, const fmi2ValueReference references[], size_t count,             \
                             const fmi2##Name values[]) {                                                              \
        PERFORM(SETTABLE, set_numbers(self, TYPE, references, count, values));                                         \
    }
ACCESSORS(Real, REAL)
ACCESSORS(Integer, INTEGER)
ACCESSORS(Boolean, BOOLEAN)

fmi2Status fmi2GetString(fmi2Component component, const fmi2ValueReference references[], size_t count,
                         fmi2String values[]) {
    PERFORM(ANY_MODE, get_file(self, references, count, values));
}

fmi2Status fmi2SetString(fmi2Component component, const fmi2ValueReference references[], size_t count,
                         const fmi2String values[]) {
    PERFORM(SETTABLE, set_file(self, references, count, values));
}

static const char *step_and_tell(Instance *self, double time, double span) {
    const double was_halted = self->v[HALTED];
    const char *error = step(self, time, span);
    if (self->log_events && self->v[HALTED] != was_halted)
        report(self, fmi2OK, "fmi2DoStep", explain(self, "the state froze in the step from %g s", time));
    return error;
}

fmi2Status fmi2DoStep(fmi2Component component, fmi2Real time, fmi2Real span, fmi2Boolean final) {
    (void) final;
    PERFORM(STEPPING, step_and_tell(self, time, span));
}

static const char *get_state(Instance *self, fmi2FMUstate *state) {
    if (!state) return "the state is NULL";
    if (!*state && !(*state = malloc(saved_size()))) return "out of memory";
    save(self, *state);
    return NULL;
}

static const char *free_state(fmi2FMUstate *state) {
    if (state) free(*state), *state = NULL;
    return NULL;
}

static const char *measure(size_t *size) { return size ? (*size = saved_size(), NULL) : "the size is NULL"; }

static const char *serialise(fmi2FMUstate state, fmi2Byte bytes[], size_t size) {
    if (!state || !bytes || size < saved_size()) return "the state is NULL, or the buffer is too small";
    memcpy(bytes, state, saved_size());
    return NULL;
}

static const char *deserialise(Instance *self, const fmi2Byte bytes[], size_t size, fmi2FMUstate *state) {
    if (!bytes || !state) return "the bytes or the state are NULL";
    void *aligned = malloc(saved_size());
    if (!aligned) return "out of memory";
    if (size == saved_size()) memcpy(aligned, bytes, size);
    const char *error = check_saved(self, aligned, size);
    if (error) free(aligned);
    else *state = aligned;
    return error;
}

fmi2Status fmi2GetFMUstate(fmi2Component component, fmi2FMUstate *state) { PERFORM(ANY_MODE, get_state(self, state)); }
fmi2Status fmi2FreeFMUstate(fmi2Component component, fmi2FMUstate *state) { PERFORM(ANY_MODE, free_state(state)); }

fmi2Status fmi2SetFMUstate(fmi2Component component, fmi2FMUstate state) {
    PERFORM(ANY_MODE, state ? restore(self, state) : "the state is NULL");
}

fmi2Status fmi2SerializedFMUstateSize(fmi2Component component, fmi2FMUstate state, size_t *size) {
    (void)state;
    PERFORM(ANY_MODE, measure(size));
}

fmi2Status fmi2SerializeFMUstate(fmi2Component component, fmi2FMUstate state, fmi2Byte bytes[], size_t size) {
    PERFORM(ANY_MODE, serialise(state, bytes, size));
}

fmi2Status fmi2DeSerializeFMUstate(fmi2Component component, const fmi2Byte bytes[], size_t size, fmi2FMUstate *state) {
    PERFORM(ANY_MODE, deserialise(self, bytes, size, state));
}

/* A step never runs on in the background or ends early. The standard's answer to any other question is Discard. */
static fmi2Status may_ask(fmi2Component component, const void *value) {
    PERFORM(INITIALISED, value ? NULL : "the value is NULL");
}

#define STATUS(Name, Value, known, answer)                                                                             \
    fmi2Status Name(fmi2Component component, const fmi2StatusKind kind, Value *value) {                                \
        if (may_ask(component, value) != fmi2OK) return fmi2Error;                                                     \
        if ((int)kind != (known)) return fmi2Discard;                                                                  \
        *value = (answer);                                                                                             \
        return fmi2OK;                                                                                                 \
    }
STATUS(fmi2GetRealStatus, fmi2Real, fmi2LastSuccessfulTime, ((Instance *)component)->progress.time)
STATUS(fmi2GetBooleanStatus, fmi2Boolean, fmi2Terminated, fmi2False)
STATUS(fmi2GetStatus, fmi2Status, -1, fmi2OK)
STATUS(fmi2GetIntegerStatus, fmi2Integer, -1, 0)
STATUS(fmi2GetStringStatus, fmi2String, -1, "")

fmi2Status fmi2CancelStep(fmi2Component component) { PERFORM(ANY_MODE, "no step is in progress"); }

fmi2Status fmi2SetRealInputDerivatives(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                       const fmi2Integer orders[], const fmi2Real values[]) {
    (void)references, (void)orders, (void)values;
    PERFORM(ANY_MODE, count ? "inputs are held over a step, not interpolated" : NULL);
}

fmi2Status fmi2GetRealOutputDerivatives(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                        const fmi2Integer orders[], fmi2Real values[]) {
    (void)references, (void)orders, (void)values;
    PERFORM(ANY_MODE, count ? "this unit provides no derivatives of its outputs" : NULL);
}

fmi2Status fmi2GetDirectionalDerivative(fmi2Component component, const fmi2ValueReference unknowns[],
                                        size_t unknown_count, const fmi2ValueReference knowns[], size_t known_count,
                                        const fmi2Real seed[], fmi2Real result[]) {
    (void)unknowns, (void)unknown_count, (void)knowns, (void)known_count, (void)seed, (void)result;
    PERFORM(ANY_MODE, "this unit provides no directional derivatives");
}
