// The matrix product behind the forward passes. It packs nothing: callers lay out their data so
// that it fits the cache, with the columns of the right factor a whole number of vectors.
#pragma once

#include <algorithm>

#include "bf16.h"
#include "matrix.h"

// The summed axis. Along a row of the left factor it may come in several runs, as the rows of a
// patch do in an image.
struct Depth {
  Index length;
  Index runs = 1, run_stride = 0;
};

template <Index ROWS, Index VECTORS, bool PAIRS>
__attribute__((noinline)) void matmul_tile(Input a, Input b, Output c, Depth depth,
                                           const float* next) {
  Floats sum[ROWS][VECTORS];
  UNROLL for (Index i = 0; i < ROWS; i++) {
    UNROLL for (Index j = 0; j < VECTORS; j++) sum[i][j] = Floats{};
  }
  for (Index run = 0; run < depth.runs; run++, a.data += depth.run_stride) {
#pragma GCC unroll 2
    for (Index k = 0; k < depth.length; k++, b.data += b.stride, next += ROWS) {
      __builtin_prefetch(next, 0, 2);
      UNROLL for (Index i = 0; i < ROWS; i++) {
        UNROLL for (Index j = 0; j < VECTORS; j++) {
          const Floats row = load(b.data + j * LANES);
          sum[i][j] =
              PAIRS ? add_pair_products(sum[i][j], a[i][k], row) : sum[i][j] + a[i][k] * row;
        }
      }
    }
  }
  UNROLL for (Index i = 0; i < ROWS; i++, c.data += c.stride) {
    keep_in_register(c.data);
    UNROLL for (Index j = 0; j < VECTORS; j++) store(c.data + j * LANES, sum[i][j]);
  }
}

// c (rows, columns) = a (rows, depth) times b (depth, columns). With PAIRS, see bf16.h.
// `next` is the left factor of the following product, which is prefetched along the way.
template <bool PAIRS = false>
inline void matmul(Input a, Input b, Output c, Index rows, Depth depth, Index columns,
                   const float* next = nullptr) {
  constexpr Index MOST_VECTORS = 3, MOST_ROWS = 8, SUMS = REGISTERS * 3 / 4;
  for (Index j = 0, vectors; j < columns; j += vectors * LANES) {
    vectors = even_part((columns - j) / LANES, MOST_VECTORS);
    with_constant<MOST_VECTORS>(vectors, [&](auto width) {
      constexpr Index VECTORS = width, ROWS = std::min(MOST_ROWS, SUMS / VECTORS);
      for (Index i = 0, count; i < rows; i += count) {
        count = rows - i >= 2 * ROWS ? ROWS : even_part(rows - i, ROWS);
        with_constant<ROWS>(count, [&](auto height) {
          matmul_tile<height, VECTORS, PAIRS && HAS_BF16>(
              a.from(i, 0), b.from(0, j), c.from(i, j), depth, next ? next + i * a.stride : a.data);
        });
      }
    });
  }
}
