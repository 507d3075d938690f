// Loops over PyTorch's own OpenMP threads.
//
// Each number is computed by one task, in a fixed order, so results do not depend on how many
// threads there are.
#pragma once

#include <omp.h>

#include "simd.h"

// While this lives, the thread treats denormals as zero. On x86 they can cost 100 cycles each.
class FlushDenormals {
#if defined(__SSE__)
  static constexpr unsigned FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40;
  unsigned before = __builtin_ia32_stmxcsr();

 public:
  FlushDenormals() { __builtin_ia32_ldmxcsr(before | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO); }
  ~FlushDenormals() { __builtin_ia32_ldmxcsr(before); }
#endif
};

// Tasks are dealt out in fixed shares, so that a thread meets the same rows in each kernel.
template <class Task>
void parallel_for(Index count, Task task) {
#pragma omp parallel if (count > 1)
  {
    [[maybe_unused]] FlushDenormals flush;
#pragma omp for schedule(static) nowait
    for (Index i = 0; i < count; i++) task(i);
  }
}

template <class Task>
void parallel_for(Index outer, Index inner, Task task) {
  parallel_for(outer * inner, [&](Index i) { task(i / inner, i % inner); });
}
