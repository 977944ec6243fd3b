/* Linked with a unit's shipped sources under the sanitizers, with FMI defined as 2 or 3: caller ROUNDS SEED.
   It calls the entry points in random order with odd arguments. Any answer will do but a crash, a hang, a leak or an
   accepted value that is not finite. It prints how often each call was accepted and refused. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instance.h"

#if FMI == 2
#include "fmi2Functions.h"
#define EITHER(two, three) two
typedef fmi2Boolean Flag;
#else
#include "fmi3Functions.h"
#define EITHER(two, three) three
typedef fmi3Boolean Flag;
#endif

static uint64_t seed;
static size_t any(size_t below) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (seed >> 33) % below;
}

static double odd_number(void) {
    static const double odd[] = {0, -1, 1, 1e-300, -1e-12, 1e3, 2e5, 1e11, -1e300, INFINITY, NAN};
    return any(24) ? any(1000) * 1e-5 : odd[any(sizeof odd / sizeof *odd)];
}

/* Each array has just the length that is stated, so that the sanitizer sees any reach beyond it. */
static double *numbers(size_t count) {
    double *values = malloc(count * sizeof(double));
    for (size_t i = 0; i < count; i++) values[i] = odd_number();
    return values;
}

static unsigned *references(size_t count) {
    unsigned *chosen = malloc(count * sizeof(unsigned));
    for (size_t i = 0; i < count; i++)
        chosen[i] = any(32) ? model.variables[any(model.variable_count)].reference : any(UINT32_MAX);
    return chosen;
}

#define OR_NULL(pointer) (any(32) ? (pointer) : NULL)
#define NAME(name) EITHER(fmi2##name, fmi3##name)

enum { CALLS = 22 };
static struct {
    const char *name;
    int accepted, refused;
} tally[CALLS];

/* `results` must hold `count` finite numbers if the call is accepted. */
#define CASE(number, label, call, results, count)                                                                      \
    case number:                                                                                                       \
        tally[number].name = label;                                                                                    \
        if (call) tally[number].refused++;                                                                             \
        else if (tally[number].accepted++, results)                                                                    \
            for (size_t i = 0; i < (count); i++)                                                                       \
                if (!is_finite(((const double *)(results))[i])) abort();                                               \
        break;
#define ACT(number, label, call) CASE(number, label, call, NULL, 0)

static void call_anything(void *unit, void **state) {
    const size_t n = any(3), m = any(3), length = any(8) ? (size_t)model.derivatives.count : any(4);
    const size_t events = any(8) ? (size_t)model.indicators.count : any(4), stated = any(16) ? n : any(n + 1);
    unsigned *these = references(n), *those = references(m);
    double *values = numbers(n), *others = numbers(m), *vector = numbers(length), *margins = numbers(events), time;
    const double now = ((Instance *)unit)->v[TIME];
    Flag flags[5] = {0};
    int wholes[2] = {0, 1};
    for (size_t i = 0; i < length && is_for_exchange() && length == (size_t)model.state_count; i++)
        vector[i] = ((Instance *)unit)->v[model.integrated.first + i] + (any(16) ? 0 : vector[i]);
    switch (any(CALLS)) {
        ACT(0, "Reset", any(8) ? 1 : NAME(Reset)(OR_NULL(unit)))
        ACT(1, "Terminate", any(8) ? 1 : NAME(Terminate)(unit))
        ACT(2, "EnterInitializationMode",
            EITHER(fmi2SetupExperiment(unit, 0, 0, odd_number(), !any(8), odd_number()) |
                       fmi2EnterInitializationMode(unit),
                   fmi3EnterInitializationMode(unit, 0, 0, odd_number(), !any(8), odd_number())))
        ACT(3, "ExitInitializationMode", NAME(ExitInitializationMode)(unit))
        CASE(4, "GetReal",
             EITHER(fmi2GetReal(unit, OR_NULL(these), n, OR_NULL(values)),
                    fmi3GetFloat64(unit, OR_NULL(these), n, OR_NULL(values), stated)),
             values, n)
        ACT(5, "SetReal",
            EITHER(fmi2SetReal(unit, OR_NULL(these), n, OR_NULL(values)),
                   fmi3SetFloat64(unit, OR_NULL(these), n, OR_NULL(values), stated)))
        ACT(6, "GetBoolean",
            EITHER(fmi2GetBoolean(unit, these, n, flags), fmi3GetBoolean(unit, these, n, flags, stated)))
        ACT(7, "SetInteger",
            EITHER(fmi2SetInteger(unit, these, n, wholes), fmi3SetInt32(unit, these, n, wholes, stated)))
        ACT(8, "GetFMUState", EITHER(fmi2GetFMUstate, fmi3GetFMUState)(unit, OR_NULL(state)))
        ACT(9, "SetFMUState", any(4) ? 1 : EITHER(fmi2SetFMUstate, fmi3SetFMUState)(unit, OR_NULL(*state)))
        CASE(10, "GetDirectionalDerivative",
             EITHER(fmi2GetDirectionalDerivative(unit, OR_NULL(these), n, OR_NULL(those), m, OR_NULL(others),
                                                 OR_NULL(values)),
                    fmi3GetDirectionalDerivative(unit, OR_NULL(these), n, OR_NULL(those), m, OR_NULL(others), m,
                                                 OR_NULL(values), stated)),
             values, n)
#if FMI == 3
        CASE(11, "GetAdjointDerivative",
             fmi3GetAdjointDerivative(unit, OR_NULL(these), n, OR_NULL(those), m, OR_NULL(values), stated,
                                      OR_NULL(others), m),
             others, m)
#endif
        ACT(12, "DoStep",
            EITHER(fmi2DoStep(unit, any(16) ? now : odd_number(), smaller(0.01, odd_number()), 1),
                   fmi3DoStep(unit, any(16) ? now : odd_number(), smaller(0.01, odd_number()), 1, OR_NULL(flags),
                              OR_NULL(flags + 1), OR_NULL(flags + 2), OR_NULL(&time))))
        ACT(13, "EnterEventMode", any(2) ? 1 : NAME(EnterEventMode)(unit))
        ACT(14, "UpdateDiscreteStates",
            EITHER(fmi2NewDiscreteStates(unit, OR_NULL(&(fmi2EventInfo){0})),
                   fmi3UpdateDiscreteStates(unit, OR_NULL(flags), flags + 1, flags + 2, flags + 3, flags + 4,
                                            OR_NULL(&time))))
        ACT(15, "EnterContinuousTimeMode", NAME(EnterContinuousTimeMode)(unit))
        ACT(16, "SetTime", NAME(SetTime)(unit, now + odd_number()))
        ACT(17, "SetContinuousStates", NAME(SetContinuousStates)(unit, OR_NULL(vector), length))
        CASE(18, "GetContinuousStates", NAME(GetContinuousStates)(unit, OR_NULL(vector), length), vector, length)
        CASE(19, "GetDerivatives",
             EITHER(fmi2GetDerivatives, fmi3GetContinuousStateDerivatives)(unit, OR_NULL(vector), length),
             vector, length)
        CASE(20, "GetEventIndicators", NAME(GetEventIndicators)(unit, OR_NULL(margins), events), margins, events)
        ACT(21, "CompletedIntegratorStep", NAME(CompletedIntegratorStep)(unit, 1, OR_NULL(flags), OR_NULL(flags + 1)))
    }
    free(these), free(those), free(values), free(others), free(vector), free(margins);
}

int main(int count, char **arguments) {
    seed = atoi(arguments[2]);
    void *state = NULL;
    void *unit = EITHER(fmi2Instantiate("fuzzed", !is_for_exchange(), guid, NULL, NULL, 0, 0),
                        is_for_exchange()
                            ? fmi3InstantiateModelExchange("fuzzed", guid, NULL, 0, 0, NULL, NULL)
                            : fmi3InstantiateCoSimulation("fuzzed", guid, NULL, 0, 0, 0, 0, NULL, 0, NULL, NULL, NULL));
    for (int round = atoi(arguments[1]); round--;) alarm(120), call_anything(unit, &state);
    EITHER(fmi2FreeFMUstate, fmi3FreeFMUState)(unit, &state);
    NAME(FreeInstance)(unit);
    for (int i = 0; i < CALLS; i++)
        if (tally[i].name) printf("%s %d %d\n", tally[i].name, tally[i].accepted, tally[i].refused);
    return 0;
}
