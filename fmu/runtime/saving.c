/* Saved states. One is its own serialised form, and is not trusted when it comes back as bytes. */
#include "instance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_VALUE 1e12
#define LEAST_WANTED_STEP 1e-13

typedef struct {
    uint32_t checksum; /* of all that follows it, filled in when it is serialised */
    char signature[20];
    Progress progress;
    double values[]; /* the slots from TIME on */
} Saved;

static size_t kept_size(void) { return (model.kept_end - TIME) * sizeof(double); }

size_t saved_size(void) { return sizeof(Saved) + kept_size(); }

static uint32_t saved_checksum(const void *saved) {
    return checksum(1, (const char *)saved + sizeof(uint32_t), saved_size() - sizeof(uint32_t));
}

void save(const Instance *self, void *memory) {
    Saved *saved = memory;
    saved->checksum = 0;
    memcpy(saved->signature, signature, sizeof saved->signature);
    saved->progress = self->progress;
    memcpy(saved->values, self->v + TIME, kept_size());
}

const Progress *saved_progress(const void *saved) { return &((const Saved *)saved)->progress; }

static double saved_value(const Saved *saved, int slot) { return saved->values[slot - TIME]; }

static int is_possible(const Saved *saved) {
    const Progress *progress = &saved->progress;
    const unsigned modes = ANY_MODE & ~(is_for_exchange() ? STEPPING : AT_EVENT | CONTINUOUS), mode = progress->mode;
    const double halted = saved_value(saved, HALTED), event = saved_value(saved, HALTING_EVENT);
    int sound = (mode & modes) && !(mode & (mode - 1)) && !progress->file[MAX_PATH_BYTES - 1];
    sound &= is_finite(saved_value(saved, TIME)) && is_finite(progress->update_time) && progress->stop_time > -INFINITY;
    sound &= (halted == 0 || halted == 1) && event >= 0 && event <= model.event_count;
    if (mode & INITIALISED) {
        sound &= saved_value(saved, WANTED_STEP) > LEAST_WANTED_STEP;
        for (int slot = WANTED_STEP; slot < model.kept_end; slot++)
            sound &= fabs(saved_value(saved, slot)) < LARGEST_VALUE;
    }
    return sound;
}

static const char *check_saved(Instance *self, const Saved *saved) {
    if (saved->checksum != saved_checksum(saved)) return "the state is damaged: its checksum is wrong";
    if (memcmp(saved->signature, signature, sizeof saved->signature)) return "the state is of another model or version";
    if (!is_possible(saved)) return "the state is damaged: it holds impossible values";
    const char *error = NULL;
    for (int i = 0; i < model.variable_count && !error; i++) {
        const Variable *variable = &model.variables[i];
        if (variable->role <= INPUT && variable->type != STRING)
            error = check_value(self, variable, saved_value(saved, variable->slot));
    }
    return error;
}

static const char *adopt(Instance *self, const Saved *saved) {
    const int same_table = self->table_checksum == saved->progress.table_checksum;
    self->progress = saved->progress;
    memcpy(self->v + TIME, saved->values, kept_size());
    self->readiness = self->progress.mode & INITIALISED ? STARTED : UNSETTLED;
    if (self->readiness == UNSETTLED) return NULL;
    const char *error = same_table ? NULL : load_table(self);
    if (!error && self->table_checksum != saved->progress.table_checksum)
        error = explain(self, "the file %s has changed since the state was saved", saved->progress.file);
    return error ? error : prepare_constants(self);
}

/* Goes back to what was saved in `self->backup`, and returns the cause. */
const char *roll_back(Instance *self, const char *cause) {
    char kept[MAX_MESSAGE];
    snprintf(kept, sizeof kept, "%s", cause);
    if (adopt(self, self->backup)) reset(self);
    return explain(self, "%s", kept);
}

const char *get_state(Instance *self, void **state) {
    if (!state) return "the state is NULL";
    if (!*state && !(*state = malloc(saved_size()))) return "out of memory";
    save(self, *state);
    return NULL;
}

const char *set_state(Instance *self, const void *state) {
    if (!state) return "the state is NULL";
    save(self, self->backup);
    const char *error = adopt(self, state);
    return error ? roll_back(self, error) : NULL;
}

const char *free_state(void **state) {
    if (state) free(*state), *state = NULL;
    return NULL;
}

const char *measure_state(size_t *size) {
    if (size) *size = saved_size();
    return size ? NULL : "the size is NULL";
}

const char *serialise(const void *state, void *bytes, size_t size) {
    if (!state || !bytes || size < saved_size()) return "the state is NULL, or the buffer is too small";
    const uint32_t sum = saved_checksum(state);
    memcpy(bytes, state, saved_size());
    memcpy(bytes, &sum, sizeof sum);
    return NULL;
}

const char *deserialise(Instance *self, const void *bytes, size_t size, void **state) {
    if (!bytes || !state) return "the bytes or the state are NULL";
    if (size != saved_size())
        return explain(self, "the state has %g bytes instead of %g", (double)size, (double)saved_size());
    Saved *copy = malloc(size); /* the host's bytes may not be aligned */
    if (!copy) return "out of memory";
    memcpy(copy, bytes, size);
    const char *error = check_saved(self, copy);
    if (error) free(copy);
    else *state = copy;
    return error;
}
