// Treating denormal numbers as zero. On x86 they can cost 100 cycles each.
#pragma once

#include <cstdint>

#if defined(__SSE__)
#include <xmmintrin.h>

constexpr uint64_t FLUSH_BITS = 0x8040;  // of MXCSR: flush to zero, and denormals are zero
inline uint64_t float_mode() { return _mm_getcsr(); }
inline void set_float_mode(uint64_t mode) { _mm_setcsr(mode); }

#elif defined(__aarch64__)

constexpr uint64_t FLUSH_BITS = 1 << 24;  // of FPCR: flush to zero, for inputs and results alike
inline uint64_t float_mode() {
  uint64_t mode;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
inline void set_float_mode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }

#else  // Other processors keep their denormals.

constexpr uint64_t FLUSH_BITS = 0;
inline uint64_t float_mode() { return 0; }
inline void set_float_mode(uint64_t) {}

#endif

// While this lives, the thread treats denormals as zero.
class FlushDenormals {
  const uint64_t before = float_mode();

 public:
  FlushDenormals() { set_float_mode(before | FLUSH_BITS); }
  ~FlushDenormals() { set_float_mode(before); }
};
