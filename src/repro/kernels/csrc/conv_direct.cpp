// The forward pass of a convolutional layer, by the definition. Best with few input channels.
#include "group.h"
#include "matmul.h"

extern "C" void direct_forward(const Layer& layer, const float* x, const float* weight,
                               const float* bias, float* h, int32_t* winner) {
  const GroupedParameters parameters(layer, weight, bias);
  const Index channels = layer.channels, columns = group_columns(layer);
  const Index run = layer.kernel * channels;
  const Index row_size = (layer.width + 2 * layer.padding) * channels;

  parallel_for(layer.batch, [&](Index n) {
    // With channels last, each row of a patch is contiguous, and no patch need be copied out.
    Buffer image((layer.height + 2 * layer.padding) * row_size);
    image.clear();
    for (Index y = 0; y < layer.height; y++) {
      float* row = image + (y + layer.padding) * row_size + layer.padding * channels;
      transpose({x + n * channels * layer.pixels() + y * layer.width, layer.pixels()},
                {row, channels}, channels, layer.width);
    }

    Buffer z(layer.positions() * columns);
    for (Index group = 0; group < group_count(layer); group++) {
      for (Index y = 0; y < layer.out_height; y++) {
        const auto [ky, end] = layer.taps_inside(y, layer.height);
        matmul({image + (y + ky) * row_size, channels},
               {parameters.weight(group) + ky * run * columns, columns},
               {z + y * layer.out_width * columns, columns}, layer.out_width,
               {run, end - ky, row_size}, columns);
      }
      max_and_pool(layer, n, group, z, parameters.bias(group), h, winner);
    }
  });
}
