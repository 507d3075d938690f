// Turns a kernel's exceptions into a return value, since they cannot pass through ctypes.
#pragma once

#include <new>

enum class Status : int { done, out_of_memory, failed };  // native.py knows these numbers

template <auto kernel>
struct Guarded;

template <class... Arguments, void (*kernel)(Arguments...)>
struct Guarded<kernel> {
  static Status call(Arguments... arguments) noexcept try {
    kernel(arguments...);
    return Status::done;
  } catch (const std::bad_alloc&) {
    return Status::out_of_memory;
  } catch (...) {
    return Status::failed;
  }
};

// Exports `guarded_NAME`, a pointer to the guarded kernel, which is what Python calls.
#define EXPORT_KERNEL(name)                   \
  extern "C" {                                \
  auto guarded_##name = &Guarded<name>::call; \
  }
