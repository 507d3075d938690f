// The updates of momentum and AdamW with the max-norm constraint, in one pass over memory.
#include <algorithm>
#include <cmath>

#include "parallel.h"
#include "shared.h"

static void limit_norm(float* p, Index length, float norm, double max_norm) {
  // A NaN spreads over its row, as in PyTorch.
  if (std::isfinite(max_norm) && !(norm <= max_norm)) {
    const float shrink = max_norm / norm;
    for (Index i = 0; i < length; i++) p[i] *= shrink;
  }
}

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
  limit_norm(p, length, std::sqrt(total), max_norm);
}

float sum_of_squares(const float* values, Index length) {
  Floats squares = {};
  Index i = 0;
  for (; i + LANES <= length; i += LANES) squares += load(values + i) * load(values + i);
  float total = 0;
  for (; i < length; i++) total += values[i] * values[i];
  for (Index lane = 0; lane < LANES; lane++) total += squares[lane];
  return total;
}

AdamW::AdamW(double lr, double beta1, double beta2, double eps, Index update)
    : lr(lr),
      mean_share(1 - beta1),
      square_share(1 - beta2),
      eps(eps),
      step_size(lr / (1 - std::pow(beta1, update))),
      square_correction(1 / (1 - std::pow(beta2, update))) {}

void AdamW::update_row(float* __restrict p, float* __restrict mean, float* __restrict square,
                       const float* g, Index length, double weight_decay, double max_norm) const {
  const float kept = 1 - lr * weight_decay;
  for (Index i = 0; i < length; i++) {
    mean[i] += mean_share * (g[i] - mean[i]);
    square[i] += square_share * (g[i] * g[i] - square[i]);
    p[i] = kept * p[i] - step_size * mean[i] / (std::sqrt(square_correction * square[i]) + eps);
  }
  limit_norm(p, length, std::sqrt(sum_of_squares(p, length)), max_norm);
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
