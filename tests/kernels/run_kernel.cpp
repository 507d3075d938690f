// Runs one kernel of a library for another processor, under an emulator. See test_portability.py.
//
//   run_kernel LIBRARY KERNEL < call > blocks
//
// A call is a list of memory blocks, then a list of the pointers to be written into them. The
// first block holds the integer and pointer arguments, and the second the doubles.
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <vector>

int64_t read_number() {
  int64_t number = 0;
  fread(&number, sizeof number, 1, stdin);
  return number;
}

int main(int, char** argv) {
  std::vector<std::vector<char>> blocks(read_number());
  for (auto& block : blocks) {
    block.resize(read_number());
    fread(block.data(), 1, block.size(), stdin);
  }
  for (int64_t pointers = read_number(); pointers; pointers--) {
    const int64_t block = read_number(), offset = read_number(), target = read_number();
    const char* address = blocks[target].data();
    std::memcpy(&blocks[block][offset], &address, sizeof address);
  }

  // On aarch64, integers and doubles take separate registers, so one signature fits every kernel.
  using I = int64_t;
  using Kernel = void (*)(I, I, I, I, I, I, I, I, I, I, double, double, double, double);
  auto kernel = reinterpret_cast<Kernel>(dlsym(dlopen(argv[1], RTLD_NOW), argv[2]));
  auto i = reinterpret_cast<I*>(blocks[0].data());
  auto d = reinterpret_cast<double*>(blocks[1].data());
  kernel(i[0], i[1], i[2], i[3], i[4], i[5], i[6], i[7], i[8], i[9], d[0], d[1], d[2], d[3]);

  for (auto& block : blocks) fwrite(block.data(), 1, block.size(), stdout);
}
