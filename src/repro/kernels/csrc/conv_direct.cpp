// The forward pass of a convolutional layer, by the definition. Best with few input channels.
#include "group.h"
#include "matmul.h"

extern "C" void direct_forward(const Layer& layer, const float* x, const float* weight,
                               const float* bias, float* h, int32_t* winner) {
  const GroupedParameters parameters(layer, weight, bias);
  const Index channels = layer.channels, columns = group_columns(layer);
  const Index row_size = layer.padded_width() * channels;

  parallel_for(layer.batch, [&](Index n) {
    // With channels last, each row of a patch is contiguous, and no patch need be copied out.
    Buffer image(layer.padded_height() * row_size);
    image.clear();
    for (Index y = 0; y < layer.height; y++) {
      float* row = image + (y + layer.padding) * row_size + layer.padding * channels;
      transpose({x + n * channels * layer.pixels() + y * layer.width, layer.pixels()},
                {row, channels}, channels, layer.width);
    }

    const Depth patch{layer.kernel * channels, layer.kernel, row_size};
    Buffer z(layer.positions() * columns);
    for (Index group = 0; group < group_count(layer); group++) {
      for (Index y = 0; y < layer.out_height; y++) {
        matmul({image + y * row_size, channels}, {parameters.weight(group), columns},
               {z + y * layer.out_width * columns, columns}, layer.out_width, patch, columns);
      }
      max_and_pool(layer, n, group, z, parameters.bias(group), h, winner);
    }
  });
}
