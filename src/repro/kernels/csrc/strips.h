// A dense matrix in narrow strips, for the sparse products of a dense layer's gradients.
//
// Such a product loads a vector for each one that it multiplies, so it runs at the speed of the
// cache that holds the dense matrix. A strip of a hundred rows fits in the fastest.
#pragma once

#include "buffer.h"
#include "matrix.h"

constexpr Index STRIP = 8 * LANES;  // columns

// A copy of a matrix in which each strip is contiguous.
class Strips {
  Index rows;
  Buffer<> data;

 public:
  Strips(Input from, Index rows, Index columns)
      : rows(rows), data(rows * round_up(columns, STRIP)) {
    for (Index first = 0; first < columns; first += STRIP) {
      const Output to{data + first * rows, STRIP};
      copy(from.from(0, first), to, rows, std::min(STRIP, columns - first));
    }
  }

  // The strip that starts at column `first`.
  Input at(Index first) const { return {data + first * rows, STRIP}; }
};
