// Loops over PyTorch's own threads.
//
// They are reached through `torch_parallel_for`, from PyTorch's stable C interface. So the kernels
// need no OpenMP from the compiler, and bring no second set of threads to compete with PyTorch's.
//
// Each number is computed by one task, in a fixed order, so results do not depend on how many
// threads there are.
#pragma once

#include <algorithm>
#include <exception>
#include <mutex>
#include <stdexcept>

#include "denormals.h"
#include "guard.h"
#include "simd.h"

using RangeCallback = void (*)(Index begin, Index end, void* context);
using TorchParallelFor = int32_t (*)(Index begin, Index end, Index grain, RangeCallback, void*);

// Set by `set_threads` before each kernel. A worker keeps these defaults, so nested loops are
// serial.
inline thread_local Index thread_count = 1;
inline thread_local TorchParallelFor torch_parallel_for = nullptr;

// Call `body(thread)` once on each of the threads. An exception in any is thrown to the caller.
template <class Body>
void for_each_thread(Body body) {
  if (thread_count == 1) return body(0);
  struct Context {
    Body& body;
    std::mutex lock;
    std::exception_ptr failure;
  } context{body, {}, {}};
  RangeCallback callback = [](Index begin, Index end, void* pointer) noexcept {
    Context& shared = *static_cast<Context*>(pointer);
    try {
      for (Index thread = begin; thread < end; thread++) shared.body(thread);
    } catch (...) {
      const std::lock_guard<std::mutex> locked(shared.lock);
      shared.failure = std::current_exception();
    }
  };
  if (torch_parallel_for(0, thread_count, 1, callback, &context)) {
    throw std::runtime_error("PyTorch could not run its threads");
  }
  if (context.failure) std::rethrow_exception(context.failure);
}

// Not inlined, so that the compiler cannot move arithmetic across a change of the denormal mode.
template <class Task>
[[gnu::noinline]] void run_tasks(Index begin, Index end, const Task task) {
  for (Index i = begin; i < end; i++) task(i);
}

// Run `task(i)` for each i under `count`. Each thread takes a fixed range of i, so it finds the
// same rows in its cache from one kernel to the next.
template <class Task>
void parallel_for(Index count, Task task) {
  const Index threads = count > 1 ? thread_count : 1;
  auto share = [&](Index thread) {
    auto start = [&](Index t) { return t * (count / threads) + std::min(t, count % threads); };
    [[maybe_unused]] FlushDenormals flush;
    run_tasks(start(thread), start(thread + 1), task);
  };
  threads == 1 ? share(0) : for_each_thread(share);
}

template <class Task>
void parallel_for(Index outer, Index inner, Task task) {
  parallel_for(outer * inner, [&](Index i) { task(i / inner, i % inner); });
}
