// Declarations of the kernels that dense_step.cpp calls.
#pragma once

#include "layer.h"
#include "sparse.h"

extern "C" void dropout(const float* x, float* out, Index size, Index seed, double p, double scale);

// The forward pass. Without `check_weight`, a zero input may hide a weight that is NaN or infinite.
void dense_layer(const LayerSizes& layer, const float* x, const float* weight, const float* bias,
                 float* h, int32_t* winner, bool check_weight);

// Route each gradient to the piece that won, giving a sparse (batch, filters) matrix.
SparseMatrix piece_gradients(const LayerSizes& layer, const float* grad_h, const int32_t* winner);

void dense_input_gradient(const LayerSizes& layer, const SparseMatrix& by_example,
                          const float* weight, float* grad_x);

// Update one row of a parameter `p`, given its velocity and gradient. An infinite `max_norm` turns
// the constraint off.
void update_row(float* p, float* v, const float* g, Index length, float lr, float momentum,
                double max_norm);

float sum_of_squares(const float* values, Index length);

// One step of AdamW. `update` counts the steps, from 1.
class AdamW {
  float lr, mean_share, square_share, eps, step_size, square_correction;

 public:
  AdamW(double lr, double beta1, double beta2, double eps, Index update);

  // Update one row of a parameter `p`, given its gradient's running mean and mean square.
  void update_row(float* p, float* mean, float* square, const float* g, Index length,
                  double weight_decay, double max_norm) const;
};
