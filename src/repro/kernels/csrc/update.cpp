// Velocity, step and norm bound in one trip through memory.
#include <algorithm>
#include <cmath>

#include "parallel.h"
#include "shared.h"

void update_row(float* p, float* v, const float* g, Index length, float rate, float momentum,
                double bound) {
  Floats squares = {};
  Index i = 0;
  for (; i + LANES <= length; i += LANES) {
    const Floats speed = momentum * load(v + i) - rate * load(g + i), moved = load(p + i) + speed;
    store(v + i, speed);
    store(p + i, moved);
    squares += moved * moved;
  }
  float total = 0;
  for (; i < length; i++) {
    v[i] = momentum * v[i] - rate * g[i];
    p[i] += v[i];
    total += p[i] * p[i];
  }
  for (Index lane = 0; lane < LANES; lane++) total += squares[lane];

  const float norm = std::sqrt(total);
  if (std::isfinite(bound) && !(norm <= bound)) {  // a NaN spreads over its row, as in PyTorch
    const float shrink = bound / norm;
    for (i = 0; i < length; i++) p[i] *= shrink;
  }
}

// The tensors are (rows, length).
extern "C" void momentum_update(float* parameter, float* velocity, const float* grad, Index rows,
                                Index length, double rate, double momentum, double bound) {
  const Index task_rows = ceil_div(1 << 13, length);
  parallel_for(ceil_div(rows, task_rows), [=](Index task) {
    for (Index row = task * task_rows; row < std::min(rows, (task + 1) * task_rows); row++) {
      const Index at = row * length;
      update_row(parameter + at, velocity + at, grad + at, length, rate, momentum, bound);
    }
  });
}
