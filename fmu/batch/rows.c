/* What is done to one instance of a batch at a time, by the runtime's own core: so it starts as the FMU does. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "batch.h"
#include "floating_point.h"
#include "instance.h"

/* Generated. */
INTERNAL extern const int switch_count, lane_length;
INTERNAL extern Procedure *const model_switches;

/* The values of some variables, for each of some rows. Python sorts the variables by their types. */
typedef struct {
    int64_t row_count;
    const int64_t *rows;
    int64_t counts[BOOLEAN + 1];
    const unsigned *references;
    double *values;
    int64_t stride; /* from one row's values to the next's; 0 if all have the same */
    char *states;   /* saved ones, if they are what is passed */
} Request;

typedef const char *Job(Instance *self, const Batch *batch, const Request *request, int64_t number);

static void keep_message(char *message, const char *text) { snprintf(message, MESSAGE_BYTES, "%s", text ? text : ""); }

static double *row_of(const Batch *batch, int64_t row) { return batch->rows + row * batch->row_length; }

static double *lane_of(const Batch *batch, int64_t row) {
    return batch->blocks + (row - row % batch->width) * batch->lane_length + row % batch->width;
}

static void copy_to_lane(const Batch *batch, int64_t row) {
    double *v = row_of(batch, row), *lane = lane_of(batch, row), truths[switch_count + 1];
    for (int slot = 0; slot < lane_length; slot++) lane[slot * batch->width] = v[slot];
    model_switches(v, batch->tables[row]->numbers, NULL, truths);
    for (int i = 0; i < switch_count; i++) batch->switches[row * switch_count + i] = truths[i] != 0;
}

/* Makes `self` the running instance of this row. */
static void resume(Instance *self, const Batch *batch, int64_t row) {
    const double *lane = lane_of(batch, row);
    for (int slot = TIME; slot < model.kept_end; slot++)
        if (slot < model.buffers.first || slot >= model.buffers.first + model.buffers.count)
            self->v[slot] = lane[slot * batch->width];
    self->progress = (Progress){.stop_time = INFINITY, .mode = *batch->messages[row] ? FAILED : STEPPING,
                                .table_checksum = self->table_checksum};
    memcpy(self->progress.file, batch->tables[row]->file, strlen(batch->tables[row]->file));
    self->readiness = STARTED;
    forget_results(self);
}

static const char *set_values(Instance *self, const Request *request, int64_t number) {
    const double *values = request->values + number * request->stride;
    const char *error = NULL;
    for (int type = REAL, done = 0; type <= BOOLEAN && !error; done += request->counts[type++]) {
        const Selection selection = {request->references + done, request->counts[type]};
        error = set_numbers(self, type, selection, AS_DOUBLE, values + done);
    }
    return error;
}

/* Does the job on each row, until it fails. Returns how many it has done. */
static int64_t for_each_row(Job *job, const Batch *batch, const Request *request, char *message) {
    const uint64_t host_mode = swap_mode(OWN_MODE);
    Instance self = {0};
    const char *error = create_instance(&self);
    double *own = self.v;
    int64_t number = 0;
    while (number < request->row_count && !error) {
        const SharedTable *table = batch->tables[request->rows[number]];
        self.v = row_of(batch, request->rows[number]);
        self.table = (float *)table->numbers, self.table_checksum = table->checksum;
        memcpy(self.v + TABLE_LENGTH, table->head, sizeof table->head);
        if (!(error = job(&self, batch, request, number))) number++;
    }
    keep_message(message, error);
    self.v = own, self.table = NULL;
    destroy_instance(&self);
    swap_mode(host_mode);
    return number;
}

/* A row that is asked to be what the one before it has just become is copied. */
static int copy_previous(const Batch *batch, const Request *request, int64_t number) {
    const int64_t row = request->rows[number], before = request->rows[number ? number - 1 : 0];
    if (!number || batch->tables[row] != batch->tables[before]) return 0;
    if (request->stride) {
        const double *values = request->values + number * request->stride;
        if (request->states || memcmp(values, values - request->stride, request->stride * sizeof(double))) return 0;
    }
    memcpy(row_of(batch, row), row_of(batch, before), model.value_count * sizeof(double));
    memcpy(batch->messages[row], batch->messages[before], MESSAGE_BYTES);
    copy_to_lane(batch, row);
    return 1;
}

/* A row that cannot start keeps the message, and the others go on. */
static const char *start_one(Instance *self, const Batch *batch, const Request *request, int64_t number) {
    if (copy_previous(batch, request, number)) return NULL;
    reset(self);
    const char *error = set_values(self, request, number);
    if (!error) error = prepare_constants(self);
    if (!error && model.settle) error = find_settled_start(self);
    self->readiness = SETTLED; /* the core would read the table's file once more */
    keep_message(batch->messages[request->rows[number]], error ? error : initialise(self));
    copy_to_lane(batch, request->rows[number]);
    return NULL;
}

static const char *set_one(Instance *self, const Batch *batch, const Request *request, int64_t number) {
    const int64_t row = request->rows[number];
    if (*batch->messages[row]) return NULL;
    resume(self, batch, row);
    const char *error = set_values(self, request, number);
    copy_to_lane(batch, row);
    return error;
}

/* What has no value is NaN. */
static const char *get_one(Instance *self, const Batch *batch, const Request *request, int64_t number) {
    resume(self, batch, request->rows[number]);
    double *values = request->values + number * request->stride;
    for (int type = REAL, i = 0; type <= BOOLEAN; type++)
        for (const int end = i + request->counts[type]; i < end; i++)
            if (get_numbers(self, type, (Selection){request->references + i, 1}, AS_DOUBLE, values + i))
                values[i] = NAN;
    return NULL;
}

static const char *save_one(Instance *self, const Batch *batch, const Request *request, int64_t number) {
    resume(self, batch, request->rows[number]);
    save(self, self->backup);
    return serialise(self->backup, request->states + number * request->stride, saved_size());
}

/* The row has the table that the state needs, or the core would replace it. */
static const char *restore_one(Instance *self, const Batch *batch, const Request *request, int64_t number) {
    if (copy_previous(batch, request, number)) return NULL;
    const int64_t row = request->rows[number];
    void *state = NULL;
    resume(self, batch, row);
    const char *error = deserialise(self, request->states + number * request->stride, saved_size(), &state);
    if (!error && !(error = set_state(self, state))) {
        keep_message(batch->messages[row], self->progress.mode == STEPPING ? NULL : "it was not running when saved");
        copy_to_lane(batch, row);
    }
    free_state(&state);
    return error;
}

#define FOR_EACH_ROW(verb)                                                                                             \
    EXPORTED int64_t verb##_rows(const Batch *batch, const Request *request, char *message) {                          \
        return for_each_row(verb##_one, batch, request, message);                                                      \
    }
FOR_EACH_ROW(start)
FOR_EACH_ROW(set)
FOR_EACH_ROW(get)
FOR_EACH_ROW(save)
FOR_EACH_ROW(restore)

/* Whether the FMU would take this value of an input, and as what. */
EXPORTED int admit(const Variable *input, double *value, char *message) {
    Instance self = {0};
    const char *error = create_instance(&self);
    if (!error) error = set_numbers(&self, input->type, (Selection){&input->reference, 1}, AS_DOUBLE, value);
    if (error) keep_message(message, error);
    else *value = self.v[input->slot];
    destroy_instance(&self);
    return !error;
}

/* Reads `table->file`, and copies its numbers to the memory that `allocate` gives. */
EXPORTED void read_shared_table(SharedTable *table, float *(*allocate)(int64_t count), char *message) {
    Instance self = {0};
    const char *error = create_instance(&self);
    snprintf(self.progress.file, sizeof self.progress.file, "%s", table->file);
    if (!error && !(error = load_table(&self))) {
        const int64_t count = (int64_t)self.v[TABLE_LENGTH];
        float *numbers = allocate(count);
        if (!numbers) error = "the table does not fit in memory";
        else if (count) memcpy(numbers, self.table, count * sizeof(float));
        table->numbers = numbers, table->checksum = self.table_checksum;
        memcpy(table->head, self.v + TABLE_LENGTH, sizeof table->head);
    }
    keep_message(message, error);
    destroy_instance(&self);
}

/* Checks saved states that are each of this size, and gives the file and checksum of the table that each needs. */
EXPORTED void inspect_states(const char *bytes, int64_t count, int64_t size, SharedTable *tables, char *message) {
    Instance self = {0};
    const char *error = create_instance(&self);
    for (int64_t n = 0; n < count && !error; n++, bytes += size) {
        void *state = NULL;
        if (!(error = deserialise(&self, bytes, size, &state)))
            tables[n].file = saved_progress(bytes)->file, tables[n].checksum = saved_progress(bytes)->table_checksum;
        free_state(&state);
    }
    keep_message(message, error);
    destroy_instance(&self);
}

EXPORTED const Variable *describe_model(int64_t *sizes) {
    sizes[0] = model.value_count, sizes[1] = lane_length, sizes[2] = switch_count, sizes[3] = saved_size();
    return model.variables;
}
