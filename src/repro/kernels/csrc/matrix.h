// A view of a matrix, and its transposition.
#pragma once

#include <algorithm>
#include <utility>

#include "simd.h"

template <class T>
struct Matrix {
  T* data;
  Index stride;  // from one row to the next

  T* operator[](Index row) const { return data + row * stride; }
  Matrix from(Index row, Index column) const { return {(*this)[row] + column, stride}; }
};
using Input = Matrix<const float>;
using Output = Matrix<float>;

// Alternate lanes of a and b, from lane FIRST on.
template <int FIRST, int... LANE>
inline Floats interleave(Floats a, Floats b, std::integer_sequence<int, LANE...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, (FIRST + LANE / 2 + LANE % 2 * LANES)...);
#else
  return __builtin_shuffle(a, b, Ints{(FIRST + LANE / 2 + LANE % 2 * LANES)...});
#endif
}

// A square of side LANES is transposed by log2(LANES) perfect shuffles of its rows.
inline void transpose_square(Input from, Output to) {
  constexpr auto lanes = std::make_integer_sequence<int, LANES>();
  Floats rows[LANES], shuffled[LANES];
  UNROLL for (Index i = 0; i < LANES; i++) rows[i] = load(from[i]);
  UNROLL for (Index round = 1; round < LANES; round *= 2) {
    UNROLL for (Index i = 0; i < LANES / 2; i++) {
      shuffled[2 * i] = interleave<0>(rows[i], rows[i + LANES / 2], lanes);
      shuffled[2 * i + 1] = interleave<LANES / 2>(rows[i], rows[i + LANES / 2], lanes);
    }
    UNROLL for (Index i = 0; i < LANES; i++) rows[i] = shuffled[i];
  }
  UNROLL for (Index i = 0; i < LANES; i++) store(to[i], rows[i]);
}

// `from` is (rows, columns) and `to` is (columns, rows).
inline void transpose(Input from, Output to, Index rows, Index columns) {
  if (rows < LANES || columns < LANES) {
    for (Index i = 0; i < rows; i++) {
      for (Index j = 0; j < columns; j++) to[j][i] = from[i][j];
    }
    return;
  }
  for (Index i = 0; i < rows; i += LANES) {
    for (Index j = 0; j < columns; j += LANES) {
      // The last square overlaps the one before, rather than the edge.
      const Index row = std::min(i, rows - LANES), column = std::min(j, columns - LANES);
      transpose_square(from.from(row, column), to.from(column, row));
    }
  }
}
