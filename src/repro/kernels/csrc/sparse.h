// A sparse matrix times a dense one, a row at a time.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "matrix.h"
#include "strips.h"

constexpr Index SPARSE_VECTORS = REGISTERS == 32 ? 16 : 12;  // sums held in registers at once

struct Term {
  int32_t index;  // of the dense row that `value` multiplies
  float value;

  Term() {}  // left uninitialised, or resizing would write every term twice
  Term(int32_t index, float value) : index(index), value(value) {}
};

struct Terms {  // a row of a sparse matrix
  const Term *first, *last;

  const Term* begin() const { return first; }
  const Term* end() const { return last; }
};

// Append `item` unless its value is zero. It does not branch, since after dropout the processor
// could not predict the branch.
template <class Item>
inline void append_nonzero(Item*& end, Item item) {
  uint32_t bits;
  std::memcpy(&bits, &item.value, sizeof bits);
  *end = item;
  end += bits << 1 != 0;  // either sign of zero
}

// What a product does with the numbers that its output already holds. `ADD` sums the product first,
// and `CONTINUE` adds each term in turn, so a sum taken in parts rounds as the whole would.
enum class Sum { REPLACE, ADD, CONTINUE };

template <Sum SUM, Index VECTORS>
inline void multiply_vectors(Terms terms, Input dense, float* out) {
  Floats sum[VECTORS];
  UNROLL for (Index j = 0; j < VECTORS; j++) {
    sum[j] = SUM == Sum::CONTINUE ? load(out + j * LANES) : Floats{};
  }
  for (const Term& term : terms) {
    const float* row = dense[term.index];
    UNROLL for (Index j = 0; j < VECTORS; j++) sum[j] += term.value * load(row + j * LANES);
  }
  UNROLL for (Index j = 0; j < VECTORS; j++) {
    store(out + j * LANES, SUM == Sum::ADD ? load(out + j * LANES) + sum[j] : sum[j]);
  }
}

template <Sum SUM>
void multiply_any_length(Terms terms, Input dense, Index length, float* out) {
  Index i = 0;
  while (const Index count = std::min(SPARSE_VECTORS, (length - i) / LANES)) {
    with_constant<SPARSE_VECTORS>(count, [&](auto vectors) {
      multiply_vectors<SUM, vectors>(terms, dense.from(0, i), out + i);
    });
    i += count * LANES;
  }
  for (; i < length; i++) {
    if (SUM == Sum::REPLACE) out[i] = 0;
    for (const Term& term : terms) out[i] += term.value * dense[term.index][i];
  }
}

// Multiply a sparse row by `dense`, into out[0 : length]. A strip's product is so short that a call
// would add a tenth to its time.
template <Sum SUM>
[[gnu::always_inline]] inline void multiply(Terms terms, Input dense, Index length, float* out) {
  if (SUM != Sum::REPLACE && terms.first == terms.last) return;
  if (length == STRIP) return multiply_vectors<SUM, STRIP / LANES>(terms, dense, out);
  multiply_any_length<SUM>(terms, dense, length, out);
}

class SparseMatrix {
  std::vector<int32_t> starts{0};
  std::vector<Term> terms;

 public:
  Terms operator[](Index row) const {
    return {terms.data() + starts[row], terms.data() + starts[row + 1]};
  }

  void reserve(Index count) { terms.reserve(count); }
  void append_row(Terms row) {
    terms.insert(terms.end(), row.begin(), row.end());
    starts.push_back(terms.size());
  }

  // Build the matrix from the terms `at(row, i)` for i under `count`, leaving out zeros.
  template <class At>
  void compress(Index rows, Index count, At at) {
    starts.assign(rows + 1, 0);
    terms.resize(rows * count);
    Term* end = terms.data();
    for (Index row = 0; row < rows; row++) {
      for (Index i = 0; i < count; i++) append_nonzero(end, at(row, i));
      starts[row + 1] = end - terms.data();
    }
  }

  // Build the matrix from terms in any order: `each(emit)` calls `emit(row, term)` for each. This
  // is a counting sort.
  template <class Each>
  void fill(Index rows, Each each) {
    starts.assign(rows + 2, 0);
    each([&](Index row, Term) { starts[row + 2]++; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    terms.resize(starts.back());
    each([&](Index row, Term term) { terms[starts[row + 1]++] = term; });
    starts.pop_back();
  }

  void scale(float factor) {
    for (Term& term : terms) term.value *= factor;
  }

  SparseMatrix transposed(Index columns) const {
    SparseMatrix result;
    result.fill(columns, [&](auto emit) {
      for (int32_t row = 0; row + 1 < Index(starts.size()); row++) {
        for (Index i = starts[row]; i < starts[row + 1]; i++)
          emit(terms[i].index, {row, terms[i].value});
      }
    });
    return result;
  }

  // Write one row of the product with `dense` to out[0 : length], or add it to what is there.
  void product(Index row, Input dense, Index length, float* out) const {
    multiply<Sum::REPLACE>((*this)[row], dense, length, out);
  }
  void add_product(Index row, Input dense, Index length, float* out) const {
    multiply<Sum::ADD>((*this)[row], dense, length, out);
  }
  // Add the sum of the product's rows from `first` up to, but not including, `last`.
  void add_products(Index first, Index last, Input dense, Index length, float* out) const {
    const Terms all{terms.data() + starts[first], terms.data() + starts[last]};
    multiply<Sum::ADD>(all, dense, length, out);
  }
};
