// Vectors as wide as the processor has, through the extension that GCC and Clang share.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

using Index = int64_t;

#if defined(__AVX512F__)
constexpr Index LANES = 16, REGISTERS = 32;
#elif defined(__AVX__)
constexpr Index LANES = 8, REGISTERS = 16;
#elif defined(__aarch64__)
constexpr Index LANES = 4, REGISTERS = 32;
#else
constexpr Index LANES = 4, REGISTERS = 16;
#endif

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));
typedef int32_t UnalignedInts __attribute__((vector_size(4 * LANES), aligned(4)));
typedef float UnalignedFloats __attribute__((vector_size(4 * LANES), aligned(4)));

inline Floats load(const float* from) { return *reinterpret_cast<const UnalignedFloats*>(from); }
inline Ints load(const int32_t* from) { return *reinterpret_cast<const UnalignedInts*>(from); }
inline void store(float* to, Floats value) { *reinterpret_cast<UnalignedFloats*>(to) = value; }

template <class T>
inline void prefetch(const T* from, Index count) {
  for (Index i = 0; i < count; i += 64 / sizeof(T)) __builtin_prefetch(from + i, 0, 2);
}

// Hide where this pointer came from. Otherwise the compiler works out every address that an
// unrolled loop will need in advance, and runs out of registers.
template <class T>
inline void keep_in_register(T*& pointer) {
  asm("" : "+r"(pointer));
}

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

// The size of the first part, when `total` is cut evenly into parts of at most `most`.
constexpr Index even_part(Index total, Index most) {
  return total <= most ? total : ceil_div(total, ceil_div(total, most));
}

// An array of vectors stays in registers only if the loops over it are unrolled.
#define UNROLL _Pragma("GCC unroll 16")

// Call `body` with `count`, from 1 to MOST, as a compile-time constant.
template <Index MOST, class Body>
inline void with_constant(Index count, Body body) {
  if (count == MOST) {
    body(std::integral_constant<Index, MOST>());
  } else if constexpr (MOST > 1) {
    with_constant<MOST - 1>(count, body);
  }
}

// The largest value so far in each lane, and where it came from.
// As in PyTorch, the first of equals wins, and NaN beats everything.
struct Best {
  Floats value;
  Ints index;

  void offer(Best other) {
    Floats bar = value == value ? value : other.value;  // a NaN that is held is never beaten
    index = other.value <= bar ? index : other.index;
    value = other.value <= bar ? value : other.value;
  }
};
