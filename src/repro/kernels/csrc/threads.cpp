// The calls through which Python gives the kernels PyTorch's threads.
#include "parallel.h"

extern "C" void set_threads(Index count, TorchParallelFor loop) {
  thread_count = count;
  torch_parallel_for = loop;
}

extern "C" void on_every_thread(void (*callback)()) {
  for_each_thread([=](Index) { callback(); });
}

EXPORT_KERNEL(on_every_thread)
