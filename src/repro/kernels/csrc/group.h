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

// Finish one image and group while `z` (positions, columns) is still in cache: add the bias, take
// the max over pieces and then over windows, and note the winners.
inline void max_and_pool(const LayerSizes& layer, Index image, Index group, const float* z,
                         const float* bias, float* h, int32_t* winner) {
  const Index columns = group_columns(layer), bias_stride = layer.tied_bias ? 0 : columns;
  Buffer<Best> best(layer.positions());
  for (Index at = 0; at < layer.positions(); at++) {
    auto piece = [&](Index j) -> Best {
      return {load(z + at * columns + j * LANES) + load(bias + at * bias_stride + j * LANES),
              Ints{} + int32_t(j * layer.positions() + at)};
    };
    Best here = piece(0);
    for (Index j = 1; j < layer.pieces; j++) here.offer(piece(j));
    best[at] = here;
  }

  // A window's max is the max of its rows' maxima, which overlapping windows share.
  auto max_of = [&](const Best* line, Index length, Index step, Index window) {
    const Index begin = window * layer.pool_stride, end = std::min(length, begin + layer.pool_size);
    Best result = line[begin * step];
    for (Index i = begin + 1; i < end; i++) result.offer(line[i * step]);
    return result;
  };
  const Index across = layer.pooled_width;
  for (Index y = 0; y < layer.out_height; y++) {
    for (Index x = 0; x < across; x++) {  // in place: writing never overtakes reading
      best[y * across + x] = max_of(best + y * layer.out_width, layer.out_width, 1, x);
    }
  }
  for (Index y = 0; y < layer.pooled_height; y++) {
    for (Index x = 0; x < across; x++) {
      best[y * across + x] = max_of(best + x, layer.out_height, across, y);
    }
  }

  const Index windows = layer.windows();
  for (Index lane = 0; lane < std::min(LANES, layer.units - group * LANES); lane++) {
    const Index first = (image * layer.units + group * LANES + lane) * windows;
    for (Index i = 0; i < windows; i++) {
      h[first + i] = best[i].value[lane];
      winner[first + i] = best[i].index[lane];
    }
  }
}
