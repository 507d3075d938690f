// One training step of an MLP in a single call. At the MNIST MLP's size, Python and
// autograd take a third of a step, and a weight's gradient need never leave the cache.
#include <cmath>
#include <deque>

#include "buffer.h"
#include "parallel.h"
#include "shared.h"

struct Block {  // mirrored in dense_step.py
  LayerSizes layer;
  float *weight, *bias, *weight_velocity, *bias_velocity;
  double p, scale;  // of the dropout ahead of the layer
  double lr_scale, max_norm, weight_decay;
  Index min_zero;
};

namespace {

struct Activations {
  Buffer<> x, h;  // the input after dropout, and the output, which its gradient then replaces
  Buffer<int32_t> winner;

  explicit Activations(const LayerSizes& l)
      : x(l.batch * l.channels), h(l.batch * l.units), winner(l.batch * l.units) {}
};

// Turns logits into the gradient of the mean loss, and adds up the loss and the errors.
void cross_entropy(float* logits, const int64_t* labels, Index batch, Index classes,
                   float* totals) {
  float loss = 0;
  for (Index n = 0; n < batch; n++) {
    float* row = logits + n * classes;
    const Index best = std::max_element(row, row + classes) - row;
    const float top = row[best], right = row[labels[n]];
    float sum = 0;
    for (Index c = 0; c < classes; c++) sum += row[c] = std::exp(row[c] - top);
    for (Index c = 0; c < classes; c++) row[c] = (row[c] / sum - (c == labels[n])) / batch;
    loss += std::log(sum) + (top - right);
    totals[1] += best != labels[n];
  }
  totals[0] += loss;
}

void update(const Block& block, const SparseMatrix& by_filter, const float* x, double lr,
            double momentum) {
  constexpr Index TASK_FILTERS = 40;
  const Index inputs = block.layer.channels, filters = block.layer.filters();
  const float layer_lr = lr * block.lr_scale, decay = block.weight_decay, one = 1;
  Buffer bias_grad(filters);
  parallel_for(ceil_div(filters, TASK_FILTERS), [&](Index task) {
    Buffer grad(inputs);
    for (Index f = task * TASK_FILTERS; f < std::min(filters, (task + 1) * TASK_FILTERS); f++) {
      float *weight = block.weight + f * inputs, *velocity = block.weight_velocity + f * inputs;
      prefetch(velocity, inputs);  // they arrive while the gradient is summed
      prefetch(weight, inputs);
      by_filter.product(f, {x, inputs}, inputs, grad);
      for (Index i = 0; decay != 0 && i < inputs; i++) grad[i] += decay * weight[i];
      update_row(weight, velocity, grad, inputs, layer_lr, momentum, block.max_norm);
      by_filter.product(f, {&one, 0}, 1, bias_grad + f);
    }
  });
  update_row(block.bias, block.bias_velocity, bias_grad, filters, layer_lr, momentum, INFINITY);
}

}  // namespace

// The last block gives the logits. `seeds` has one for each block's dropout.
extern "C" void dense_step(const Block* blocks, Index depth, const int64_t* seeds, const float* x,
                           const int64_t* labels, double lr, double momentum, float* totals) {
  std::deque<Activations> saved;
  for (Index i = 0; i < depth; i++) {
    const Block& block = blocks[i];
    const LayerSizes& layer = block.layer;
    const Activations& now = saved.emplace_back(layer);
    dropout(i ? saved[i - 1].h : x, now.x, layer.batch * layer.channels, seeds[i], block.p,
            block.scale);
    dense_forward(layer, now.x, block.weight, block.bias, now.h, now.winner);
    for (Index j = 0; block.min_zero && j < layer.batch * layer.units; j++) {
      if (now.h[j] <= 0) now.h[j] = 0, now.winner[j] = -1;  // the constant won
    }
  }

  const LayerSizes& last = blocks[depth - 1].layer;
  cross_entropy(saved.back().h, labels, last.batch, last.units, totals);

  for (Index i = depth - 1; i >= 0; i--) {
    const Block& block = blocks[i];
    const LayerSizes& layer = block.layer;
    const Activations& now = saved[i];
    for (Index j = 0; block.min_zero && j < layer.batch * layer.units; j++) {
      if (now.winner[j] < 0) now.h[j] = 0;
    }
    const SparseMatrix by_example = piece_gradients(layer, now.h, now.winner);
    if (i > 0) {  // this must use the weight from before the update
      float* below = saved[i - 1].h;
      dense_input_gradient(layer, by_example, block.weight, below);
      dropout(below, below, layer.batch * layer.channels, seeds[i], block.p, block.scale);
    }
    update(block, by_example.transposed(layer.filters()), now.x, lr, momentum);
  }
}

EXPORT_KERNEL(dense_step)
