// The kernels that dense_step.cpp strings together.
#pragma once

#include "layer.h"
#include "sparse.h"

extern "C" void dropout(const float* x, float* out, Index size, Index seed, double p, double scale);

extern "C" void dense_forward(const LayerSizes& layer, const float* x, const float* weight,
                              const float* bias, float* h, int32_t* winner);

// The gradient at the pieces, as (batch, filters).
SparseMatrix piece_gradients(const LayerSizes& layer, const float* grad_h, const int32_t* winner);

void dense_input_gradient(const LayerSizes& layer, const SparseMatrix& by_example,
                          const float* weight, float* grad_x);

// The update of one row of a parameter `p`, with its velocity and gradient. An infinite `bound` is
// no bound.
void update_row(float* p, float* v, const float* g, Index length, float rate, float momentum,
                double bound);
