// Scratch memory.
#pragma once

#include <sys/mman.h>

#include <new>

#include "simd.h"

// Touching fresh memory costs a fault a page, so ask for pages of 2 MB where they fit.
inline void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] Index bytes) {
#ifdef MADV_HUGEPAGE
  constexpr Index HUGE_PAGE = 2 << 20;
  Index address = reinterpret_cast<Index>(data);
  Index begin = round_up(address, HUGE_PAGE), end = (address + bytes) / HUGE_PAGE * HUGE_PAGE;
  if (begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
#endif
}

// An uninitialised array that starts on a cache line.
template <class T = float>
class Buffer {
  static constexpr std::align_val_t CACHE_LINE{64};
  Index bytes;
  T* data;

 public:
  explicit Buffer(Index size)
      : bytes(size * sizeof(T)), data(static_cast<T*>(operator new(bytes, CACHE_LINE))) {
    prefer_huge_pages(data, bytes);
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { operator delete(data, CACHE_LINE); }

  operator T*() const { return data; }
  void clear() { std::memset(data, 0, bytes); }
};
