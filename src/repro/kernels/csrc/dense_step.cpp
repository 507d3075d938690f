// One training step of an MLP in a single call. At the MNIST MLP's size, Python and
// autograd take a third of a step, and a weight's gradient need never leave the cache.
#include <cmath>
#include <deque>

#include "buffer.h"
#include "parallel.h"
#include "shared.h"
#include "strips.h"

struct Block {  // mirrored in dense_step.py
  LayerSizes layer;
  float *weight, *bias, *weight_velocity, *bias_velocity;
  double p, scale;  // of the dropout ahead of the layer
  double lr_scale, max_norm, l2;
  Index min_zero;
  float *weight_square, *bias_square;  // AdamW's second moments, or null for momentum
};

struct StepSettings {  // mirrored in dense_step.py
  double label_smoothing, clip_norm;
  Index adversarial;
  double epsilon, alpha;  // of the adversarial loss
  double beta2, eps, weight_decay;
  Index update;  // AdamW's count, from 1
};

namespace {

// The labels of a batch. If there are no `probabilities`, (batch, classes), each class is certain.
struct Labels {
  const int64_t* likeliest;
  const float* probabilities;
  float smoothing;

  float probability(Index n, Index c, Index classes) const {
    const float given = probabilities ? probabilities[n * classes + c] : c == likeliest[n];
    return (1 - smoothing) * given + smoothing / classes;
  }
};

// Take the max with zero. Where zero wins, the winner becomes -1. This loop and the next always
// store, so that they need no branch: the processor could not predict which units are active.
void rectify(float* h, int32_t* winner, Index size) {
  for (Index i = 0; i < size; i++) {
    winner[i] = h[i] <= 0 ? -1 : winner[i];
    h[i] = h[i] <= 0 ? 0 : h[i];
  }
}

void rectify_gradient(float* grad_h, const int32_t* winner, Index size) {
  for (Index i = 0; i < size; i++) grad_h[i] = winner[i] < 0 ? 0 : grad_h[i];
}

struct Activations {
  Buffer<> x, h;  // the input after dropout, and the output, which its gradient then replaces
  Buffer<int32_t> winner;
  SparseMatrix by_filter;  // the gradient of the pieces: (filters, batch)

  explicit Activations(const LayerSizes& l)
      : x(l.batch * l.channels), h(l.batch * l.units), winner(l.batch * l.units) {}
};

// One forward and backward pass over a batch, which is one term of the loss.
struct Pass {
  std::deque<Activations> saved;  // for each block
  float loss = 0, errors = 0;     // summed over the batch

  // If `grad_x` is not null, it gets the gradient with respect to `x`.
  Pass(const Block* blocks, Index depth, const int64_t* seeds, const float* x, Labels labels,
       float* grad_x) {
    for (Index i = 0; i < depth; i++) forward(blocks[i], seeds[i], i ? saved[i - 1].h : x);
    const LayerSizes& last = blocks[depth - 1].layer;
    cross_entropy(saved.back().h, labels, last.batch, last.units);
    for (Index i = depth - 1; i >= 0; i--) {
      backward(blocks[i], seeds[i], saved[i], i ? saved[i - 1].h : grad_x);
    }
  }

  void forward(const Block& block, int64_t seed, const float* x) {
    const LayerSizes& layer = block.layer;
    const Activations& now = saved.emplace_back(layer);
    dropout(x, now.x, layer.batch * layer.channels, seed, block.p, block.scale);
    // The training loop checks the weights for NaN once an epoch.
    dense_layer(layer, now.x, block.weight, block.bias, now.h, now.winner, false);
    if (block.min_zero) rectify(now.h, now.winner, layer.batch * layer.units);
  }

  // Turn logits into the gradient of the mean loss, and add up the loss and the errors.
  void cross_entropy(float* logits, Labels labels, Index batch, Index classes) {
    for (Index n = 0; n < batch; n++) {
      float* row = logits + n * classes;
      const Index best = std::max_element(row, row + classes) - row;
      const float top = row[best];
      float sum = 0, mass = 0, below_top = 0;
      for (Index c = 0; c < classes; c++) {
        const float target = labels.probability(n, c, classes);
        mass += target, below_top += target * (top - row[c]);
        sum += row[c] = std::exp(row[c] - top);
      }
      for (Index c = 0; c < classes; c++) {
        row[c] = (mass * (row[c] / sum) - labels.probability(n, c, classes)) / batch;
      }
      loss += mass * std::log(sum) + below_top;
      errors += best != labels.likeliest[n];
    }
  }

  static void backward(const Block& block, int64_t seed, Activations& now, float* grad_x) {
    const LayerSizes& layer = block.layer;
    if (block.min_zero) rectify_gradient(now.h, now.winner, layer.batch * layer.units);
    const SparseMatrix by_example = piece_gradients(layer, now.h, now.winner);
    if (grad_x) {
      dense_input_gradient(layer, by_example, block.weight, grad_x);
      dropout(grad_x, grad_x, layer.batch * layer.channels, seed, block.p, block.scale);
    }
    now.by_filter = by_example.transposed(layer.filters());
  }

  void scale(float factor) {
    loss *= factor;
    for (Activations& now : saved) now.by_filter.scale(factor);
  }
};

using Passes = std::deque<Pass>;

// Sum the passes' gradients for block `i`, and call `use(f, weight_grad, bias_grad)` on each
// filter's. Its rows of the tensors in `needed` are fetched while the gradient is summed.
template <class Use>
void for_each_gradient(const LayerSizes& layer, const Passes& passes, Index i,
                       std::initializer_list<const float*> needed, Use use) {
  constexpr Index TASK_FILTERS = 40;
  const Index inputs = layer.channels, filters = layer.filters();
  std::deque<Strips> x;  // for each pass
  for (const Pass& pass : passes)
    x.emplace_back(Input{pass.saved[i].x, inputs}, layer.batch, inputs);

  parallel_for(ceil_div(filters, TASK_FILTERS), [&](Index task) {
    const Index first = task * TASK_FILTERS, last = std::min(filters, first + TASK_FILTERS);
    Buffer rows(TASK_FILTERS * staggered(inputs));
    const Output grad{rows, staggered(inputs)};
    // A strip of x stays in cache while each of the task's filters visits it.
    for (Index column = 0; column < inputs; column += STRIP) {
      const Index length = std::min(STRIP, inputs - column);
      for (size_t pass = 0; pass < passes.size(); pass++) {
        const SparseMatrix& by_filter = passes[pass].saved[i].by_filter;
        const Input strip = x[pass].at(column);
        for (Index f = first; f < last; f++) {
          if (pass == 0) {
            for (const float* tensor : needed) {
              if (tensor) prefetch(tensor + f * inputs + column, length);
            }
            by_filter.product(f, strip, length, grad[f - first] + column);
          } else {
            by_filter.add_product(f, strip, length, grad[f - first] + column);
          }
        }
      }
    }
    for (Index f = first; f < last; f++) {
      float bias_grad = 0;
      for (const Pass& pass : passes) {
        for (const Term& term : pass.saved[i].by_filter[f]) bias_grad += term.value;
      }
      use(f, grad[f - first], bias_grad);
    }
  });
}

// Scale the gradients as `clip_grad_norm_` does. Computing them twice is faster than storing them.
void clip(const Block* blocks, Index depth, Passes& passes, double limit) {
  double total = 0;
  for (Index i = 0; i < depth; i++) {
    const LayerSizes& layer = blocks[i].layer;
    std::vector<float> squares(layer.filters());
    auto measure = [&](Index f, const float* grad, float bias_grad) {
      squares[f] = sum_of_squares(grad, layer.channels) + bias_grad * bias_grad;
    };
    for_each_gradient(layer, passes, i, {}, measure);
    total = std::accumulate(squares.begin(), squares.end(), total);
  }
  const double factor = limit / (std::sqrt(total) + 1e-6);
  if (factor >= 1) return;
  for (Pass& pass : passes) {
    for (Activations& now : pass.saved) now.by_filter.scale(factor);
  }
}

void update(const Block& block, const Passes& passes, Index i, const StepSettings& settings,
            double lr, double momentum) {
  const Index inputs = block.layer.channels, filters = block.layer.filters();
  const float layer_lr = lr * block.lr_scale, l2 = block.l2;
  const bool is_adamw = block.weight_square;
  const AdamW adamw{layer_lr, momentum, settings.beta2, settings.eps, settings.update};
  Buffer bias_grads(filters);
  const std::initializer_list<const float*> needed{block.weight_velocity, block.weight,
                                                   block.weight_square};
  for_each_gradient(block.layer, passes, i, needed, [&](Index f, float* grad, float bias_grad) {
    float *weight = block.weight + f * inputs, *velocity = block.weight_velocity + f * inputs;
    for (Index j = 0; l2 != 0 && j < inputs; j++) grad[j] += l2 * weight[j];
    if (is_adamw) {
      adamw.update_row(weight, velocity, block.weight_square + f * inputs, grad, inputs,
                       settings.weight_decay, block.max_norm);
    } else {
      update_row(weight, velocity, grad, inputs, layer_lr, momentum, block.max_norm);
    }
    bias_grads[f] = bias_grad;
  });
  if (is_adamw) {
    adamw.update_row(block.bias, block.bias_velocity, block.bias_square, bias_grads, filters, 0,
                     INFINITY);
  } else {
    update_row(block.bias, block.bias_velocity, bias_grads, filters, layer_lr, momentum, INFINITY);
  }
}

}  // namespace

// The last block gives the logits. `seeds` has one for each block's dropout, in each pass.
// For AdamW, `momentum` is beta1.
extern "C" void dense_step(const Block* blocks, Index depth, const StepSettings& settings,
                           const int64_t* seeds, const float* x, const int64_t* likeliest,
                           const float* probabilities, double lr, double momentum, float* totals) {
  const Labels labels{likeliest, probabilities, float(settings.label_smoothing)};
  Passes passes;
  if (settings.adversarial) {
    const Index size = blocks[0].layer.batch * blocks[0].layer.channels;
    const float epsilon = settings.epsilon;
    Buffer moved(size);  // first the gradient with respect to x
    passes.emplace_back(blocks, depth, seeds, x, labels, moved).scale(settings.alpha);
    for (Index j = 0; j < size; j++) moved[j] = x[j] + epsilon * ((moved[j] > 0) - (moved[j] < 0));
    passes.emplace_back(blocks, depth, seeds + depth, moved, labels, nullptr)
        .scale(1 - settings.alpha);
  } else {
    passes.emplace_back(blocks, depth, seeds, x, labels, nullptr);
  }
  for (const Pass& pass : passes) totals[0] += pass.loss;
  totals[1] += passes.front().errors;

  if (std::isfinite(settings.clip_norm)) clip(blocks, depth, passes, settings.clip_norm);
  for (Index i = depth - 1; i >= 0; i--) update(blocks[i], passes, i, settings, lr, momentum);
}

EXPORT_KERNEL(dense_step)
