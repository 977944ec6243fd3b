/* A host with no Python and no FMI library: loader LIBRARY GUID RESOURCE_URI STEPS [set REF VALUE | get REF]...
   It steps the unit by 10 ms, and prints the values asked for after every hundredth step. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fmi2FunctionTypes.h"

#ifdef _WIN32
#include <windows.h>
#define OPEN(path) LoadLibraryA(path)
#define FIND(library, name) GetProcAddress(library, name)
#else
#include <dlfcn.h>
#define OPEN(path) dlopen(path, RTLD_NOW)
#define FIND(library, name) dlsym(library, name)
#endif
#define CALL(name, ...) ((name##TYPE *)FIND(library, #name))(__VA_ARGS__)
#define MUST(name, ...)                                                                                                \
    if (CALL(name, __VA_ARGS__) != fmi2OK) return fputs(#name " failed\n", stderr), 1

static void logger(fmi2ComponentEnvironment e, fmi2String n, fmi2Status s, fmi2String c, fmi2String message, ...) {
    fprintf(stderr, "%s\n", message);
}

int main(int count, char **arguments) {
    void *library = OPEN(arguments[1]);
    if (!library) return fputs("cannot load the library\n", stderr), 1;
    const fmi2CallbackFunctions callbacks = {logger, calloc, free, NULL, NULL};
    fmi2Component unit = CALL(fmi2Instantiate, "unit", fmi2CoSimulation, arguments[2], arguments[3], &callbacks, 0, 0);
    MUST(fmi2SetupExperiment, unit, 0, 0, 0, 0, 0);
    fmi2ValueReference wanted[64];
    size_t wanted_count = 0;
    for (int i = 5; i < count; i += 2) {
        const fmi2ValueReference reference = atoi(arguments[i + 1]);
        if (!strcmp(arguments[i], "get")) {
            wanted[wanted_count++] = reference;
        } else {
            const double value = atof(arguments[++i + 1]);
            MUST(fmi2SetReal, unit, &reference, 1, &value);
        }
    }
    MUST(fmi2EnterInitializationMode, unit);
    MUST(fmi2ExitInitializationMode, unit);
    for (int step = 1; step <= atoi(arguments[4]); step++) {
        double values[64];
        MUST(fmi2DoStep, unit, (step - 1) * 0.01, 0.01, 1);
        MUST(fmi2GetReal, unit, wanted, wanted_count, values);
        for (size_t i = 0; i < wanted_count && step % 100 == 0; i++) printf("%.17g\n", values[i]);
    }
    MUST(fmi2Terminate, unit);
    CALL(fmi2FreeInstance, unit);
    return 0;
}
