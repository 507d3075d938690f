// The forward pass of a convolutional layer, by direct convolution. It suits few input channels.
#include "group.h"
#include "matmul.h"

extern "C" void direct_forward(const LayerSizes& layer, const float* x, const float* weight,
                               const float* bias, float* h, int32_t* winner) {
  const GroupedParameters parameters(layer, weight, bias);
  const Index channels = layer.channels, columns = group_columns(layer);
  const Index run = layer.kernel * channels;
  const Index row_size = (layer.width + 2 * layer.padding) * channels;

  // In bfloat16 each row of the kernel is paired with the one below, and so is each of the image.
  const Index row_pairs = ceil_div(layer.kernel, 2), weight_row = run * columns;
  Buffer pairs(layer.in_bf16() ? group_count(layer) * row_pairs * weight_row : 0);
  auto pairs_at = [&](Index group, Index ky) {
    return pairs + (group * row_pairs + ky / 2) * weight_row;
  };
  for (Index group = 0; layer.in_bf16() && group < group_count(layer); group++) {
    for (Index ky = 0; ky < layer.kernel; ky += 2) {
      const float* row = parameters.weight(group) + ky * weight_row;
      pair_up(row, weight_row, row + weight_row, ky + 1 < layer.kernel ? weight_row : 0,
              pairs_at(group, ky));
    }
  }

  parallel_for(layer.batch, [&](Index n) {
    // With channels last, each row of a patch is contiguous, and no patch need be copied out.
    const Index size = (layer.height + 2 * layer.padding) * row_size;
    Buffer image(round_up(size, LANES));
    image.clear();
    for (Index y = 0; y < layer.height; y++) {
      float* row = image + (y + layer.padding) * row_size + layer.padding * channels;
      transpose({x + n * channels * layer.pixels() + y * layer.width, layer.pixels()},
                {row, channels}, channels, layer.width);
    }

    if (layer.in_bf16()) pair_up(image, size, image + row_size, size - row_size, image);

    Buffer z(layer.out_width * columns);
    MaxAndPool pool(layer);
    for (Index group = 0; group < group_count(layer); group++) {
      for (Index y = 0; y < layer.out_height; y++) {
        const auto [ky, end] = layer.taps_inside(y, layer.height);
        const Output out{z, columns};
        if (layer.in_bf16()) {
          matmul<true>({image + (y + ky / 2 * 2) * row_size, channels},
                       {pairs_at(group, ky), columns}, out, layer.out_width,
                       {run, ceil_div(end, 2) - ky / 2, 2 * row_size}, columns);
        } else {
          matmul({image + (y + ky) * row_size, channels},
                 {parameters.weight(group) + ky * weight_row, columns}, out, layer.out_width,
                 {run, end - ky, row_size}, columns);
        }
        pool.add_row(y, z, parameters.bias(group));
      }
      pool.write(n, group, h, winner);
    }
  });
}

EXPORT_KERNEL(direct_forward)
