/* Linked with a unit's shipped sources under the sanitizers: fuzzer RESOURCE_FOLDER TABLE_NAME ROUNDS SEED.
   It damages the table file and saved states, mostly with their checksums put right so that the damage gets through,
   and rides on with whatever is accepted. Any answer will do but a crash, a hang, a leak or a value that is
   not finite. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fmi2Functions.h"
#include "instance.h"

static uint64_t seed;
static uint64_t any(uint64_t below) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (seed >> 33) % below;
}

static void seal(unsigned char *sum_at, const unsigned char *data, size_t size) {
    uint32_t low = 1, high = 0;
    while (size--) low = (low + *data++) % 65521, high = (high + low) % 65521;
    low |= high << 16;
    memcpy(sum_at, &low, 4);
}

/* Doubles are damaged from `doubles` to `floats`, and floats from there on. */
static void damage(unsigned char *bytes, size_t size, size_t doubles, size_t floats) {
    static const double odd[] = {0, -1, 1, 0.5, 2, 5, 1e-3, 1e-300, 1e3, 1e8, -1e8, 1e11, 1e300, INFINITY, NAN};
    for (int count = 1 + any(3); count--;) {
        double wide = odd[any(sizeof odd / sizeof *odd)], old;
        const float narrow = (float)wide;
        unsigned char *at = bytes + doubles + 8 * any((floats - doubles) / 8);
        memcpy(&old, at, 8);
        switch (any(4)) {
        case 0: bytes[any(size)] ^= 1 << any(8); break;
        case 1: wide += old; /* fall through */
        case 2: memcpy(at, &wide, 8); break;
        default: /* often near the start, where a grid with layers keeps their headers and directories */
            if (floats < size) memcpy(bytes + floats + 4 * (any((size - floats) / 4) % (any(2) ? 128 : size)), &narrow, 4);
        }
    }
}

static int ride(fmi2Component unit) {
    double time = 0, value;
    int steps = 0;
    fmi2GetRealStatus(unit, fmi2LastSuccessfulTime, &time);
    while (steps < 3 && fmi2DoStep(unit, time + steps * 0.002, 0.002, 1) == fmi2OK) steps++;
    for (int i = 0; i < model.variable_count; i++)
        if (fmi2GetReal(unit, &model.variables[i].reference, 1, &value) == fmi2OK && !is_finite(value)) abort();
    return steps > 0;
}

static fmi2Component begun(const char *folder, const char *file) {
    fmi2Component unit = fmi2Instantiate("fuzzed", fmi2CoSimulation, guid, folder, NULL, 0, 0);
    for (int i = 0; i < model.variable_count; i++)
        if (model.variables[i].type == STRING) fmi2SetString(unit, &model.variables[i].reference, 1, &file);
    fmi2EnterInitializationMode(unit);
    fmi2ExitInitializationMode(unit);
    return unit;
}

int main(int count, char **arguments) {
    static unsigned char table[1 << 20], bytes[1 << 20], sound[1 << 16];
    char path[4096];
    seed = atoi(arguments[4]);
    snprintf(path, sizeof path, "%s/%s", arguments[1], arguments[2]);
    FILE *file = fopen(path, "rb");
    const size_t table_size = fread(table, 1, sizeof table, file), state_size = saved_size();
    fclose(file);
    snprintf(path, sizeof path, "%s/damaged", arguments[1]);

    fmi2Component unit = begun(arguments[1], arguments[2]);
    fmi2FMUstate state = NULL;
    if (!ride(unit) || fmi2GetFMUstate(unit, &state) || fmi2SerializeFMUstate(unit, state, (char *)sound, state_size))
        abort();
    int tables = 0, states = 0;
    for (int round = atoi(arguments[3]); round--;) {
        alarm(120);
        memcpy(bytes, table, table_size);
        damage(bytes, table_size, 16, 16 + 8 * MAX_HEADER);
        if (any(8)) seal(bytes + 12, bytes + 16, table_size - 16);
        file = fopen(path, "wb");
        fwrite(bytes, 1, any(16) ? table_size : any(table_size + 8), file);
        fclose(file);
        fmi2Component other = begun(arguments[1], "damaged");
        tables += ride(other);
        fmi2FreeInstance(other);

        memcpy(bytes + 1, sound, state_size); /* and misaligned */
        damage(bytes + 1, state_size, any(8) ? 24 + sizeof(Progress) : 24,
               any(2) ? state_size : 24 + sizeof(Progress) + 64);
        if (any(8)) seal(bytes + 1, bytes + 5, state_size - 4);
        fmi2FreeFMUstate(unit, &state);
        if (fmi2DeSerializeFMUstate(unit, (char *)bytes + 1, any(16) ? state_size : any(state_size), &state) == fmi2OK)
            states += fmi2SetFMUstate(unit, state) == fmi2OK && ride(unit);
    }
    fmi2FreeFMUstate(unit, &state);
    fmi2FreeInstance(unit);
    printf("rode on %d tables and %d states\n", tables, states);
    return 0;
}
