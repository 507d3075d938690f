// The forward pass of a dense layer. Examples lie along the lanes, so the weight is read as it is.
#include "buffer.h"
#include "layer.h"
#include "matmul.h"
#include "parallel.h"

extern "C" void dense_forward(const Layer& layer, const float* x, const float* weight,
                              const float* bias, float* h, int32_t* winner) {
  constexpr Index TASK_UNITS = 8, BLOCK = 256;  // a block of inputs stays in cache
  const Index inputs = layer.channels, pieces = layer.pieces;
  const Index columns = round_up(layer.batch, LANES);

  Buffer transposed(inputs * columns);
  parallel_for(ceil_div(inputs, BLOCK), [&](Index block) {
    for (Index first = 0; first < columns; first += LANES) {
      for (Index i = block * BLOCK; i < std::min(inputs, (block + 1) * BLOCK); i++) {
        for (Index n = first; n < first + LANES; n++) {
          transposed[i * columns + n] = n < layer.batch ? x[n * inputs + i] : 0;
        }
      }
    }
  });

  parallel_for(ceil_div(layer.units, TASK_UNITS), [&](Index task) {
    const Index first = task * TASK_UNITS, units = std::min(TASK_UNITS, layer.units - first);
    Buffer z(units * pieces * columns);
    for (Index i = 0; i < inputs; i += BLOCK) {
      matmul({weight + first * pieces * inputs + i, inputs}, {transposed + i * columns, columns},
             {z, columns}, units * pieces, {std::min(BLOCK, inputs - i)}, columns,
             i == 0 ? Write::REPLACE : Write::ADD);
    }
    for (Index n = 0; n < layer.batch; n += LANES) {
      for (Index unit = 0; unit < units; unit++) {
        auto piece = [&](int32_t j) -> Best {
          Index row = unit * pieces + j;
          return {load(z + row * columns + n) + bias[first * pieces + row], Ints{} + j};
        };
        Best best = piece(0);
        for (Index j = 1; j < pieces; j++) best.offer(piece(j));
        for (Index lane = 0; lane < std::min(LANES, layer.batch - n); lane++) {
          h[(n + lane) * layer.units + first + unit] = best.value[lane];
          winner[(n + lane) * layer.units + first + unit] = best.index[lane];
        }
      }
    }
  });
}
