// Dropout whose mask is a hash of the seed and the element's index, so it need never be stored.
#include <algorithm>

#include "parallel.h"
#include "shared.h"

namespace {

typedef uint32_t Bits __attribute__((vector_size(4 * LANES)));

// The finaliser of MurmurHash3: each bit of the input flips each bit of the output half the time.
Bits mix(Bits bits) {
  bits = (bits ^ bits >> 16) * 0x85ebca6b;
  bits = (bits ^ bits >> 13) * 0xc2b2ae35;
  return bits ^ bits >> 16;
}

}  // namespace

extern "C" void dropout(const float* x, float* out, Index size, Index seed, double p,
                        double scale) {
  constexpr Index TASK_SIZE = 1 << 16;
  parallel_for(ceil_div(size, TASK_SIZE), [=](Index task) {
    const Index begin = task * TASK_SIZE, end = std::min(size, begin + TASK_SIZE);
    const uint32_t threshold = p * 0x1p32, key = (seed >> 32) + (begin >> 32);
    const Floats kept = Floats{} + float(scale);
    Bits start;
    for (Index lane = 0; lane < LANES; lane++) start[lane] = seed + lane;

    auto mask = [=](Index i) -> Floats {
      // Two rounds, or the masks of two seeds would be shifted copies of one another.
      return mix(mix(start + uint32_t(i)) ^ key) >= threshold ? kept : Floats{};
    };
    Index i = begin;
    for (; i + LANES <= end; i += LANES) store(out + i, load(x + i) * mask(i));
    for (Index lane = 0; i + lane < end; lane++) out[i + lane] = x[i + lane] * mask(i)[lane];
  });
}

EXPORT_KERNEL(dropout)
