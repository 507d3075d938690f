// How Python lends PyTorch's threads to the kernels.
#include "parallel.h"

extern "C" void set_threads(Index count, TorchParallelFor loop) {
  thread_count = count;
  torch_parallel_for = loop;
}

extern "C" void on_every_thread(void (*callback)()) {
  for_each_thread([=](Index) { callback(); });
}
