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

// A stride that is an odd number of cache lines, so that rows do not evict one another.
inline Index staggered(Index size) { return round_up(size, 32) + 16; }

inline void copy(Input from, Output to, Index rows, Index columns) {
  for (Index i = 0; i < rows; i++) std::copy_n(from[i], columns, to[i]);
}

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
template <class T>
void transpose_square(Matrix<const T> from, Matrix<T> to) {
  static_assert(sizeof(T) == sizeof(float));
  constexpr auto lanes = std::make_integer_sequence<int, LANES>();
  Floats rows[LANES], shuffled[LANES];
  UNROLL for (Index i = 0; i < LANES; i++) std::memcpy(&rows[i], from[i], sizeof(Floats));
  UNROLL for (Index round = 1; round < LANES; round *= 2) {
    UNROLL for (Index i = 0; i < LANES / 2; i++) {
      shuffled[2 * i] = interleave<0>(rows[i], rows[i + LANES / 2], lanes);
      shuffled[2 * i + 1] = interleave<LANES / 2>(rows[i], rows[i + LANES / 2], lanes);
    }
    UNROLL for (Index i = 0; i < LANES; i++) rows[i] = shuffled[i];
  }
  UNROLL for (Index i = 0; i < LANES; i++) std::memcpy(to[i], &rows[i], sizeof(Floats));
}

// `from` is (rows, columns) and `to` is (columns, rows).
template <class T = float>
void transpose(Matrix<const T> from, Matrix<T> to, Index rows, Index columns) {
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
      transpose_square<T>(from.from(row, column), to.from(column, row));
    }
  }
}
