// The momentum update and the max-norm constraint, in one pass over memory.
#include <algorithm>
#include <cmath>

#include "parallel.h"
#include "shared.h"

void update_row(float* p, float* v, const float* g, Index length, float lr, float momentum,
                double max_norm) {
  Floats squares = {};
  Index i = 0;
  for (; i + LANES <= length; i += LANES) {
    const Floats velocity = momentum * load(v + i) - lr * load(g + i),
                 moved = load(p + i) + velocity;
    store(v + i, velocity);
    store(p + i, moved);
    squares += moved * moved;
  }
  float total = 0;
  for (; i < length; i++) {
    v[i] = momentum * v[i] - lr * g[i];
    p[i] += v[i];
    total += p[i] * p[i];
  }
  for (Index lane = 0; lane < LANES; lane++) total += squares[lane];

  const float norm = std::sqrt(total);
  if (std::isfinite(max_norm) &&
      !(norm <= max_norm)) {  // a NaN spreads over its row, as in PyTorch
    const float shrink = max_norm / norm;
    for (i = 0; i < length; i++) p[i] *= shrink;
  }
}

// The tensors are (rows, length).
extern "C" void momentum_update(float* parameter, float* velocity, const float* grad, Index rows,
                                Index length, double lr, double momentum, double max_norm) {
  const Index task_rows = ceil_div(1 << 13, length);
  parallel_for(ceil_div(rows, task_rows), [=](Index task) {
    for (Index row = task * task_rows; row < std::min(rows, (task + 1) * task_rows); row++) {
      const Index at = row * length;
      update_row(parameter + at, velocity + at, grad + at, length, lr, momentum, max_norm);
    }
  });
}

EXPORT_KERNEL(momentum_update)
