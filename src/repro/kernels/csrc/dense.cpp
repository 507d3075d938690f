// A dense layer, as sparse products. Dropout zeroes half of its input (and MNIST is mostly zeros
// anyway), and with five pieces only one in ten has a gradient.
#include "buffer.h"
#include "matmul.h"
#include "parallel.h"
#include "shared.h"
#include "strips.h"

namespace {

// Add the bias and take the max over pieces. `z` holds `count` filters from `first` on, with one
// example from n on in each vector lane.
void max_over_pieces(const LayerSizes& layer, Input z, Index first, Index count, Index n,
                     const float* bias, float* h, int32_t* winner) {
  for (Index f = 0, unit = first / layer.pieces; f < count; f += layer.pieces, unit++) {
    auto piece = [&](int32_t j) -> Best {
      return {load(z[f + j]) + bias[first + f + j], Ints{} + j};
    };
    Best best = piece(0);
    for (Index j = 1; j < layer.pieces; j++) best.offer(piece(j));
    for (Index lane = 0; lane < std::min(LANES, layer.batch - n); lane++) {
      h[(n + lane) * layer.units + unit] = best.value[lane];
      winner[(n + lane) * layer.units + unit] = best.index[lane];
    }
  }
}

// The forward pass as a dense product in bfloat16. That is twice as fast as float32, so skipping
// zeros would gain nothing, and this way the weight need not be transposed.
void bf16_forward(const LayerSizes& layer, const float* x, const float* weight, const float* bias,
                  float* h, int32_t* winner) {
  constexpr Index TASK_FILTERS = 40;
  const Index inputs = layer.channels, depth = ceil_div(inputs, 2), row = round_up(depth, LANES);
  const Index columns = round_up(layer.batch, LANES);
  Buffer by_input(depth * columns);
  parallel_for(columns / LANES, [&](Index block) {
    Buffer examples(LANES * row);
    examples.clear();
    for (Index i = 0, n = block * LANES; i < LANES && n < layer.batch; i++, n++) {
      pair_halves(x + n * inputs, inputs, 1, examples + i * row);
    }
    transpose({examples, row}, {by_input + block * LANES, columns}, LANES, depth);
  });

  const Index task_filters = ceil_div(TASK_FILTERS, layer.pieces) * layer.pieces;
  parallel_for(ceil_div(layer.filters(), task_filters), [&](Index task) {
    const Index first = task * task_filters,
                count = std::min(task_filters, layer.filters() - first);
    Buffer filters(count * row), z(count * columns);
    for (Index f = 0; f < count; f++)
      pair_halves(weight + (first + f) * inputs, inputs, 1, filters + f * row);
    matmul<true>({filters, row}, {by_input, columns}, {z, columns}, count, {depth}, columns);
    for (Index n = 0; n < layer.batch; n += LANES) {
      max_over_pieces(layer, {z + n, columns}, first, count, n, bias, h, winner);
    }
  });
}

// `size` is a multiple of LANES.
bool all_finite(const float* values, Index size) {
  constexpr int32_t EXPONENT = 0x7f800000;  // all of its bits are set in NaN and infinity
  Ints found = {};
  for (Index i = 0; i < size; i += LANES) found |= (Ints(load(values + i)) & EXPONENT) == EXPONENT;
  for (Index lane = 0; lane < LANES; lane++) {
    if (found[lane]) return false;
  }
  return true;
}

// Add the terms that the sparse product skips. Zero times NaN or infinity is NaN.
void add_zero_terms(const float* x, Index inputs, Input tile, Index columns, float* z) {
  for (Index i = 0; i < inputs; i++) {
    for (Index f = 0; x[i] == 0 && f < columns; f++) z[f] += x[i] * tile[i][f];
  }
}

void sparse_forward(const LayerSizes& layer, const float* x, const float* weight, const float* bias,
                    float* h, int32_t* winner, bool check_weight) {
  // A tile of the weight stays in cache while every example visits it.
  constexpr Index TILE_INPUTS = 128, TILE_FILTERS = std::min<Index>(80, 10 * LANES);
  const Index inputs = layer.channels, filters = layer.filters();
  auto inputs_in = [&](Index block) { return std::min(TILE_INPUTS, inputs - block * TILE_INPUTS); };

  std::vector<SparseMatrix> blocks(ceil_div(inputs, TILE_INPUTS));
  parallel_for(blocks.size(), [&](Index block) {
    const Input from{x + block * TILE_INPUTS, inputs};
    blocks[block].compress(layer.batch, inputs_in(block),
                           [=](Index n, int32_t i) { return Term{i, from[n][i]}; });
  });

  // Each task takes whole units, so that it can finish them.
  const Index task_units = std::max<Index>(1, TILE_FILTERS / layer.pieces);
  parallel_for(ceil_div(layer.units, task_units), [&](Index task) {
    const Index first = task * task_units * layer.pieces;
    const Index count = std::min(task_units * layer.pieces, filters - first);
    const Index columns = round_up(count, LANES);
    Buffer tile(TILE_INPUTS * columns), z(layer.batch * columns);
    tile.clear();
    z.clear();
    for (Index block = 0; block < Index(blocks.size()); block++) {
      transpose({weight + first * inputs + block * TILE_INPUTS, inputs}, {tile, columns}, count,
                inputs_in(block));
      const bool finite = !check_weight || all_finite(tile, inputs_in(block) * columns);
      for (Index n = 0; !finite && n < layer.batch; n++) {
        add_zero_terms(x + n * inputs + block * TILE_INPUTS, inputs_in(block), {tile, columns},
                       columns, z + n * columns);
      }
      for (Index n = 0; n < layer.batch; n++) {
        if (n < count && block + 1 < Index(blocks.size())) {  // a row of the next tile
          prefetch(weight + (first + n) * inputs + (block + 1) * TILE_INPUTS, inputs_in(block + 1));
        }
        blocks[block].add_product(n, {tile, columns}, columns, z + n * columns);
      }
    }

    Buffer by_filter(count * LANES);
    by_filter.clear();
    for (Index n = 0; n < layer.batch; n += LANES) {
      const Index lanes = std::min(LANES, layer.batch - n);
      transpose({z + n * columns, columns}, {by_filter, LANES}, lanes, count);
      max_over_pieces(layer, {by_filter, LANES}, first, count, n, bias, h, winner);
    }
  });
}

}  // namespace

void dense_layer(const LayerSizes& layer, const float* x, const float* weight, const float* bias,
                 float* h, int32_t* winner, bool check_weight) {
  if (layer.in_bf16()) return bf16_forward(layer, x, weight, bias, h, winner);
  sparse_forward(layer, x, weight, bias, h, winner, check_weight);
}

extern "C" void dense_forward(const LayerSizes& layer, const float* x, const float* weight,
                              const float* bias, float* h, int32_t* winner) {
  dense_layer(layer, x, weight, bias, h, winner, true);
}

SparseMatrix piece_gradients(const LayerSizes& layer, const float* grad_h, const int32_t* winner) {
  SparseMatrix by_example;
  by_example.compress(layer.batch, layer.units, [&](Index n, Index unit) {
    const Index i = n * layer.units + unit;
    return Term{int32_t(unit * layer.pieces + winner[i]), grad_h[i]};
  });
  return by_example;
}

void dense_input_gradient(const LayerSizes& layer, const SparseMatrix& by_example,
                          const float* weight, float* grad_x) {
  // A tile of the weight stays in cache while every example visits it.
  const Index inputs = layer.channels, filters = layer.filters();
  const Index tile_filters = 96 * layer.pieces, tiles = ceil_div(filters, tile_filters);
  std::vector<Terms> parts(tiles * layer.batch);  // each example's terms in each tile
  for (Index n = 0; n < layer.batch; n++) {
    Terms rest = by_example[n];
    for (Index tile = 0; tile < tiles; tile++) {
      auto inside = [&](Term term) { return term.index < (tile + 1) * tile_filters; };
      const Term* cut = std::partition_point(rest.first, rest.last, inside);
      parts[tile * layer.batch + n] = {std::exchange(rest.first, cut), cut};
    }
  }

  parallel_for(ceil_div(inputs, STRIP), [&](Index strip) {
    const Index first = strip * STRIP, length = std::min(STRIP, inputs - first);
    const Input columns{weight + first, inputs};
    Buffer sums(layer.batch * STRIP);
    sums.clear();
    for (Index tile = 0; tile < tiles; tile++) {
      for (Index n = 0; n < layer.batch; n++) {
        const Index ahead = (tile + 1) * tile_filters + n;  // a row of the next tile
        if (ahead < filters) prefetch(columns[ahead], length);
        multiply<Sum::CONTINUE>(parts[tile * layer.batch + n], columns, length, sums + n * STRIP);
      }
    }
    copy({sums, STRIP}, {grad_x + first, inputs}, layer.batch, length);
  });
}

// A gradient that is not wanted is null.
extern "C" void dense_backward(const LayerSizes& layer, const float* grad_h, const int32_t* winner,
                               const float* x, const float* weight, float* grad_x,
                               float* grad_weight, float* grad_bias) {
  const Index inputs = layer.channels, filters = layer.filters();
  const SparseMatrix by_example = piece_gradients(layer, grad_h, winner);
  const SparseMatrix by_filter = by_example.transposed(filters);

  if (grad_x) dense_input_gradient(layer, by_example, weight, grad_x);
  if (grad_weight) {
    constexpr Index WIDTH = 1024, TASK_FILTERS = 16;
    prefer_huge_pages(grad_weight, filters * inputs * sizeof(float));
    parallel_for(
        ceil_div(inputs, WIDTH), ceil_div(filters, TASK_FILTERS), [&](Index part, Index task) {
          const Index first = part * WIDTH, length = std::min(WIDTH, inputs - first);
          for (Index f = task * TASK_FILTERS; f < std::min(filters, (task + 1) * TASK_FILTERS);
               f++) {
            by_filter.product(f, {x + first, inputs}, length, grad_weight + f * inputs + first);
          }
        });
  }
  if (grad_bias) {
    const float one = 1;
    for (Index f = 0; f < filters; f++) by_filter.product(f, {&one, 0}, 1, grad_bias + f);
  }
}

EXPORT_KERNEL(dense_forward)
EXPORT_KERNEL(dense_backward)
