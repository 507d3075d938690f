// The state of the OpenMP threads, which these kernels share with PyTorch.
#include "parallel.h"

extern "C" void set_threads(Index count) { omp_set_num_threads(count); }

extern "C" void on_every_thread(void (*callback)()) {
#pragma omp parallel
  callback();
}
