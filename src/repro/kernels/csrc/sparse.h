// A sparse matrix times a dense one, a row at a time.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "simd.h"

constexpr Index SPARSE_VECTORS = REGISTERS == 32 ? 16 : 12;  // sums held in registers at once

struct Term {
  int32_t offset;  // of the dense row that `value` multiplies
  float value;
};

class SparseMatrix {
  std::vector<int32_t> starts;
  std::vector<Term> terms;

  template <Index VECTORS>
  static void add_terms(const Term* term, const Term* end, const float* dense, float* out) {
    Floats sum[VECTORS] = {};
    for (; term < end; term++) {
      const float* row = dense + term->offset;
      UNROLL for (Index j = 0; j < VECTORS; j++) sum[j] += term->value * load(row + j * LANES);
    }
    UNROLL for (Index j = 0; j < VECTORS; j++)
        store(out + j * LANES, load(out + j * LANES) + sum[j]);
  }

 public:
  // `each(emit)` calls `emit(row, term)` for every term. It runs twice: this is a counting sort.
  template <class Each>
  void fill(Index rows, Each each) {
    starts.assign(rows + 2, 0);
    each([&](Index row, Term) { starts[row + 2]++; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    terms.resize(starts.back());
    each([&](Index row, Term term) { terms[starts[row + 1]++] = term; });
  }

  // out[0 : length] += the row's combination of dense rows. `length` is whole vectors.
  void add_product(Index row, const float* dense, Index length, float* out) const {
    const Term *begin = terms.data() + starts[row], *end = terms.data() + starts[row + 1];
    if (begin == end) return;
    for (Index i = 0; i < length; i += SPARSE_VECTORS * LANES) {
      with_constant<SPARSE_VECTORS>(
          std::min(SPARSE_VECTORS, (length - i) / LANES),
          [&](auto vectors) { add_terms<vectors>(begin, end, dense + i, out + i); });
    }
  }
};
