// The sizes of a maxout layer. A dense layer is a 1 x 1 kernel on a 1 x 1 image.
//
// Tensors are contiguous, and shaped as in PyTorch:
//   x          (batch, channels, height, width)
//   weight     (units, pieces, channels, kernel, kernel)
//   bias       (units, pieces), or if untied (units, pieces, out_height, out_width)
//   h, winner  (batch, units, pooled_height, pooled_width)
// `winner` says where each maximum came from, as an index into (pieces, out_height, out_width).
#pragma once

#include <algorithm>
#include <utility>

#include "bf16.h"

struct LayerSizes {  // mirrored in layer.py
  Index batch, channels, height, width;
  Index units, pieces, kernel, padding, pool_size, pool_stride, tied_bias;
  Index out_height, out_width, pooled_height, pooled_width;
  Index bf16_allowed;

  // For the products of the forward pass. The backward pass is always in float32.
  bool in_bf16() const { return HAS_BF16 && bf16_allowed; }
  Index filters() const { return units * pieces; }
  Index taps() const { return kernel * kernel; }
  Index pixels() const { return height * width; }
  Index positions() const { return out_height * out_width; }
  Index frequencies() const { return (width + padding) / 2 + 1; }  // across a row
  Index windows() const { return pooled_height * pooled_width; }

  // The range of taps (kernel entries) along one axis that fall in the image, not in its padding.
  std::pair<Index, Index> taps_inside(Index position, Index side) const {
    const Index begin = std::clamp<Index>(padding - position, 0, kernel);
    return {begin, std::clamp(side + padding - position, begin, kernel)};
  }
};
