// Velocity, step and norm bound in one trip through memory.
#include <algorithm>
#include <cmath>

#include "parallel.h"

// The tensors are (rows, length). An infinite `bound` is no bound.
extern "C" void momentum_update(float* parameter, float* velocity, const float* grad, Index rows,
                                Index length, double rate, double momentum, double bound) {
  const Index task_rows = ceil_div(1 << 13, length);
  const float step = rate, decay = momentum;
  parallel_for(ceil_div(rows, task_rows), [=](Index task) {
    for (Index row = task * task_rows; row < std::min(rows, (task + 1) * task_rows); row++) {
      float *p = parameter + row * length, *v = velocity + row * length;
      const float* g = grad + row * length;

      Floats squares = {};
      Index i = 0;
      for (; i + LANES <= length; i += LANES) {
        const Floats speed = decay * load(v + i) - step * load(g + i), moved = load(p + i) + speed;
        store(v + i, speed);
        store(p + i, moved);
        squares += moved * moved;
      }
      float total = 0;
      for (; i < length; i++) {
        v[i] = decay * v[i] - step * g[i];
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
  });
}
