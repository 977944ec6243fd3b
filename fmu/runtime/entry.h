/* What the entry points of every version of FMI share: the floating-point mode, the order of calls, and logging.
   The file that includes this defines FMI_NAME and Logger first, and `send_to_log` later. */
#ifndef ENTRY_H
#define ENTRY_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "floating_point.h"
#include "instance.h"

typedef enum { CALL_OK = 0, CALL_DISCARDED = 2, CALL_FAILED = 3 } Outcome; /* numbered as in both standards */

typedef struct {
    Instance instance; /* first, so that a host's pointer is one to this too */
    Logger logger;
    void *environment;
    int log_events, log_errors;
    char name[256];
} Component;

static void send_to_log(const Component *component, Outcome outcome, const char *category, const char *text);

/* In a message # refers to a variable. FMI 2 also reads it as a printf format, and some hosts ignore its arguments. */
static void report(const Component *component, Outcome outcome, const char *function, const char *message) {
    if (!component->logger || !(outcome == CALL_FAILED ? component->log_errors : component->log_events)) return;
    const int is_format = !strcmp(FMI_NAME, "fmi2");
    char text[2 * MAX_MESSAGE + 128];
    char *end = text + snprintf(text, 128, "%.120s: ", function);
    for (; *message; *end++ = *message++)
        if (*message == '#' || (*message == '%' && is_format)) *end++ = *message;
    *end = 0;
    send_to_log(component, outcome, outcome == CALL_FAILED ? "logStatusError" : "logEvents", text);
}

static const char *check_mode(const Instance *self, unsigned allowed) {
    const unsigned mode = self->progress.mode;
    if (mode & allowed) return NULL;
    if (!(allowed & ~STEPPING) && is_for_exchange()) return "this unit is for Model Exchange only";
    if (!(allowed & ~(AT_EVENT | CONTINUOUS)) && !is_for_exchange()) return "this unit is for co-simulation only";
    switch (mode) {
    case INSTANTIATED: return "not allowed before " FMI_NAME "EnterInitializationMode";
    case INITIALISING: return "not allowed in initialisation mode";
    case STEPPING: return "not allowed after " FMI_NAME "ExitInitializationMode";
    case AT_EVENT: return "not allowed in event mode";
    case CONTINUOUS: return "not allowed in continuous-time mode";
    case FAILED: return "not allowed after a failed step; reset the unit or restore a state";
    default: return "not allowed after " FMI_NAME "Terminate";
    }
}

/* The body of an entry point. In one of the allowed modes it evaluates `action`, and then `attempt`, to a failure or
   NULL. The failure of an attempt is one that the host may get round. Both see the instance as `self`. */
#define PERFORM_THEN_ATTEMPT(allowed, action, attempt)                                                                 \
    Instance *self = component;                                                                                        \
    if (!self) return (int)CALL_FAILED;                                                                                \
    const uint64_t host_mode = swap_mode(OWN_MODE);                                                                    \
    const char *error = check_mode(self, allowed);                                                                     \
    if (!error) error = (action);                                                                                      \
    const Outcome outcome = error ? CALL_FAILED : (error = (attempt)) ? CALL_DISCARDED : CALL_OK;                      \
    swap_mode(host_mode);                                                                                              \
    if (error) report(component, outcome, __func__, error);                                                            \
    return (int)outcome
#define PERFORM(allowed, action) PERFORM_THEN_ATTEMPT(allowed, action, NULL)

typedef struct {
    const char *name, *token, *resources;
    int for_exchange, logging;
    const char *objection; /* to something that only one version of FMI can ask for */
    Logger logger;
    void *environment;
} Request;

static void free_component(void *component) {
    if (component) destroy_instance(component);
    free(component);
}

static const char *check_request(const Request *request) {
    if (request->objection) return request->objection;
    if (!request->name || !*request->name) return "the instance needs a name";
    if (request->for_exchange != is_for_exchange())
        return is_for_exchange() ? "this unit is for Model Exchange only" : "this unit is for co-simulation only";
    return request->token && !strcmp(request->token, guid) ? NULL : "the GUID or token is not that of this binary";
}

static void *instantiate(const char *function, Request request) {
    Component *component = calloc(1, sizeof(Component));
    if (!component) return NULL;
    component->logger = request.logger, component->environment = request.environment;
    component->log_events = request.logging, component->log_errors = 1;
    snprintf(component->name, sizeof component->name, "%s", request.name ? request.name : "");
    const char *error = check_request(&request);
    if (error || (error = create_instance(&component->instance))) {
        report(component, CALL_FAILED, function, error);
        free_component(component);
        return NULL;
    }
    find_resources(&component->instance, request.resources);
    return component;
}

/* FMI 2 asks that errors be logged whatever the host says. FMI 3 lets it switch them off. */
static const char *switch_logging(Component *component, int on, size_t count, const char *const categories[]) {
    int events = count == 0, errors = count == 0;
    for (size_t i = 0; i < count; i++) {
        if (!categories || !categories[i]) return "a category is NULL";
        if (!strcmp(categories[i], "logEvents")) events = 1;
        else if (!strcmp(categories[i], "logStatusError")) errors = 1;
        else return explain(&component->instance, "unknown category %s", categories[i]);
    }
    if (events) component->log_events = on;
    if (errors && strcmp(FMI_NAME, "fmi2")) component->log_errors = on;
    return NULL;
}

static const char *step_and_tell(Component *component, double time, double span) {
    Instance *self = &component->instance;
    const double was_halted = self->v[HALTED];
    const char *error = do_step(self, time, span);
    if (!error && self->v[HALTED] != was_halted)
        report(component, CALL_OK, FMI_NAME "DoStep", explain(self, "the state froze in the step from %g s", time));
    return error;
}

#endif
