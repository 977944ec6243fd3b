/* Keeps an instance to the code that any processor runs, as if this one had no AVX2. */
#include "instance.h"

__attribute__((visibility("default"))) void keep_to_general_code(Instance *self) { self->can_run_cases = 0; }
