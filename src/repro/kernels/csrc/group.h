// Convolutions work on a group of units at a time, one unit in each lane. The group's filters are
// the columns of every matrix, ordered (piece, lane), so that a max never crosses lanes.
#pragma once

#include <algorithm>

#include "buffer.h"
#include "layer.h"
#include "matrix.h"
#include "parallel.h"

inline Index group_count(const LayerSizes& layer) { return ceil_div(layer.units, LANES); }
inline Index group_columns(const LayerSizes& layer) { return layer.pieces * LANES; }
inline Index bias_rows(const LayerSizes& layer) { return layer.tied_bias ? 1 : layer.positions(); }

// Copy a group's part of `from` (units, pieces, inner, outer) into `to` (outer, inner, columns).
inline void pack_group(const LayerSizes& layer, Index group, const float* from, Index inner,
                       Index outer, float* to) {
  const Index columns = group_columns(layer), size = inner * outer;
  const Index lanes = std::min(LANES, layer.units - group * LANES);
  if (lanes < LANES) std::fill_n(to, size * columns, 0);
  for (Index piece = 0; piece < layer.pieces; piece++) {
    const float* first = from + (group * LANES * layer.pieces + piece) * size;
    for (Index i = 0; i < inner; i++) {
      transpose({first + i * outer, layer.pieces * size},
                {to + i * columns + piece * LANES, inner * columns}, lanes, outer);
    }
  }
}

// A layer's parameters, group by group.
class GroupedParameters {
  Index weight_size, bias_size;
  Buffer<> weights, biases;

 public:
  GroupedParameters(const LayerSizes& layer, const float* weight, const float* bias)
      : weight_size(layer.taps() * layer.channels * group_columns(layer)),
        bias_size(bias_rows(layer) * group_columns(layer)),
        weights(group_count(layer) * weight_size),
        biases(group_count(layer) * bias_size) {
    parallel_for(group_count(layer), [&](Index group) {
      pack_group(layer, group, weight, layer.channels, layer.taps(), weights + group * weight_size);
      pack_group(layer, group, bias, 1, bias_rows(layer), biases + group * bias_size);
    });
  }

  // (kernel, kernel, channels, columns)
  const float* weight(Index group) const { return weights + group * weight_size; }
  // (1 or positions, columns)
  const float* bias(Index group) const { return biases + group * bias_size; }
};

// Finishes one image and group a row at a time, while the row is still in cache: adds the bias,
// takes the max over pieces and then over pooling windows, and notes the winners.
class MaxAndPool {
  const LayerSizes layer;
  Buffer<Best> row, windows;

 public:
  explicit MaxAndPool(const LayerSizes& layer)
      : layer(layer), row(layer.out_width), windows(layer.windows()) {}

  // Take row y of the convolution, `z` (out_width, columns). Rows must come in order.
  void add_row(Index y, const float* z, const float* bias) {
    const Index columns = group_columns(layer), bias_stride = layer.tied_bias ? 0 : columns;
    const Index width = layer.out_width, pieces = layer.pieces, positions = layer.positions();
    const Index size = layer.pool_size, stride = layer.pool_stride, across = layer.pooled_width;
    Best* const best = row;
    bias += y * width * bias_stride;
    for (Index j = 0; j < pieces; j++) {
      Ints index = Ints{} + int32_t(j * positions + y * width);
      for (Index x = 0; x < width; x++, index += 1) {
        const Floats value =
            load(z + x * columns + j * LANES) + load(bias + x * bias_stride + j * LANES);
        if (j == 0) {
          best[x] = {value, index};
        } else {
          best[x].offer({value, index});
        }
      }
    }

    // A window's max is the max of its rows' maxima, which overlapping windows share.
    for (Index x = 0; x < across; x++) {  // in place: writing never overtakes reading
      Best result = best[x * stride];
      const Index end = std::min(width, x * stride + size);
      for (Index i = x * stride + 1; i < end; i++) result.offer(best[i]);
      best[x] = result;
    }
    for (Index i = std::min(y / stride, layer.pooled_height - 1); i >= 0 && y < i * stride + size;
         i--) {
      Best* const line = windows + i * across;
      if (y == i * stride) {
        for (Index x = 0; x < across; x++) line[x] = best[x];
      } else {
        for (Index x = 0; x < across; x++) line[x].offer(best[x]);
      }
    }
  }

  // After the last row, write this image's and group's part of `h` and `winner`.
  void write(Index image, Index group, float* h, int32_t* winner) const {
    const Index count = layer.windows(), lanes = std::min(LANES, layer.units - group * LANES);
    const Index first = (image * layer.units + group * LANES) * count;
    const auto* values = reinterpret_cast<const float*>(&windows[0].value);
    const auto* indices = reinterpret_cast<const int32_t*>(&windows[0].index);
    transpose({values, 2 * LANES}, {h + first, count}, count, lanes);
    transpose<int32_t>({indices, 2 * LANES}, {winner + first, count}, count, lanes);
  }
};
