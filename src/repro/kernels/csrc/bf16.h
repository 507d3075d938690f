// Products in bfloat16, summed in float32. One instruction multiplies two pairs in each lane, so
// a matrix of pairs is laid out like one of floats, and is half as deep.
#pragma once

#include <algorithm>

#include "simd.h"

#ifdef __AVX512BF16__
#include <immintrin.h>

constexpr bool HAS_BF16 = true;

// Lane i holds a[i] and b[i], rounded to nearest.
inline Floats paired(Floats a, Floats b) {
  constexpr Ints lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return Floats(_mm512_permutexvar_epi16(__m512i(lane | (lane + 16) << 16),
                                         __m512i(_mm512_cvtne2ps_pbh(b, a))));
}

inline Floats add_pair_products(Floats sum, float a, Floats b) {
  return _mm512_dpbf16_ps(sum, __m512bh(_mm512_set1_ps(a)), __m512bh(b));
}

// Lanes from `count` on are zero, and their memory is not touched.
inline Floats load_first(const float* from, Index count) {
  return _mm512_maskz_loadu_ps((1 << std::clamp<Index>(count, 0, LANES)) - 1, from);
}

#else  // Never called: without the instruction, a layer asked for bfloat16 keeps to float32.

constexpr bool HAS_BF16 = false;
inline Floats paired(Floats, Floats) { __builtin_trap(); }
inline Floats add_pair_products(Floats, float, Floats) { __builtin_trap(); }
inline Floats load_first(const float*, Index) { __builtin_trap(); }

#endif

// Pair `a` with `b`, which is taken to go on in zeros. Writes whole vectors, and `to` may be `a`.
inline void pair_up(const float* a, Index length, const float* b, Index b_length, float* to) {
  Index i = 0;
  for (; i + LANES <= b_length; i += LANES) store(to + i, paired(load(a + i), load(b + i)));
  for (; i < length; i += LANES) {  // masked loads are slow, so they take the end alone
    store(to + i, paired(load_first(a + i, length - i), load_first(b + i, b_length - i)));
  }
}

// Pair the first half of `from` with the second, in units of `size` values.
inline void pair_halves(const float* from, Index units, Index size, float* to) {
  const Index half = ceil_div(units, 2) * size;
  pair_up(from, half, from + half, units * size - half, to);
}
