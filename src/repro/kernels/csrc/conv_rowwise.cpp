// The forward pass of a convolutional layer: FFT-style across the rows, and direct down the
// columns. It suits a wide kernel on few channels, where a second transform would cost more than it
// saves. spectral.py makes the matrices.
#include "group.h"
#include "matmul.h"

struct RowTransforms {  // mirrors the class in spectral.py
  const float *x, *weight, *z_cos, *z_sin;
};

namespace {

// Transform a row's `planes` (frequencies * 3, columns) into `z` (out_width, columns). Positions
// equally far to the left and right of the middle share their sums of cosines and of sines.
void transform_row_back(const LayerSizes& layer, const RowTransforms& t, Output planes,
                        float* scratch, Output z) {
  const Index columns = group_columns(layer), frequencies = layer.frequencies();
  const Index half = ceil_div(layer.out_width, 2);
  const Output re{scratch, columns}, im = re.from(frequencies, 0);
  const Output even = im.from(frequencies, 0), odd = even.from(half, 0);
  for (Index u = 0; u < frequencies; u++) {
    for (Index j = 0; j < columns; j += LANES) {
      const Floats shared = load(planes[3 * u] + j);
      store(re[u] + j, shared - load(planes[3 * u + 2] + j));
      store(im[u] + j, shared + load(planes[3 * u + 1] + j));
    }
  }
  matmul({t.z_cos, frequencies}, {re.data, columns}, even, half, {frequencies}, columns);
  matmul({t.z_sin, frequencies}, {im.data, columns}, odd, half, {frequencies}, columns);
  for (Index x = 0; x < half; x++) {
    for (Index j = 0; j < columns; j += LANES) {
      const Floats a = load(even[x] + j), b = load(odd[x] + j);
      store(z[x] + j, a - b);
      store(z[layer.out_width - 1 - x] + j, a + b);
    }
  }
}

}  // namespace

extern "C" void rowwise_forward(const LayerSizes& layer, const RowTransforms& t, const float* x,
                                const float* weight, const float* bias, float* h, int32_t* winner) {
  constexpr Index ROW_BLOCK = 40;
  const GroupedParameters parameters(layer, weight, bias);
  const Index channels = layer.channels, columns = group_columns(layer), kernel = layer.kernel;
  const Index planes = 3 * layer.frequencies();

  const Index tap_size = channels * columns, weight_plane = kernel * tap_size;
  Buffer weights(group_count(layer) * planes * weight_plane);  // (..., kernel, channels, columns)
  parallel_for(group_count(layer), kernel, [&](Index group, Index y) {
    matmul({t.weight, kernel}, {parameters.weight(group) + y * weight_plane, tap_size},
           {weights + group * planes * weight_plane + y * tap_size, weight_plane}, planes, {kernel},
           tap_size);
  });

  parallel_for(layer.batch, [&](Index n) {
    // A column holds (padded height, channels), so what the kernel covers of it is contiguous.
    const Index column = round_up((layer.height + 2 * layer.padding) * channels, LANES);
    Buffer image(layer.width * column), spectrum(planes * column);
    image.clear();
    for (Index y = 0; y < layer.height; y++) {
      transpose({x + n * channels * layer.pixels() + y * layer.width, layer.pixels()},
                {image + (y + layer.padding) * channels, column}, channels, layer.width);
    }
    matmul({t.x, layer.width}, {image, column}, {spectrum, column}, planes, {layer.width}, column);

    const Index row_size = staggered(planes * columns);
    Buffer products(ROW_BLOCK * row_size), z(layer.out_width * columns);
    MaxAndPool pool(layer);
    Buffer scratch((2 * layer.frequencies() + layer.out_width + 1) * columns);
    for (Index group = 0; group < group_count(layer); group++) {
      for (Index y = 0, rows; y < layer.out_height; y += rows) {
        rows = even_part(layer.out_height - y, ROW_BLOCK);
        for (Index p = 0; p < planes; p++) {
          matmul({spectrum + p * column + y * channels, channels},
                 {weights + (group * planes + p) * weight_plane, columns},
                 {products + p * columns, row_size}, rows, {kernel * channels}, columns);
        }
        for (Index i = 0; i < rows; i++) {
          transform_row_back(layer, t, {products + i * row_size, columns}, scratch, {z, columns});
          pool.add_row(y + i, z, parameters.bias(group));
        }
      }
      pool.write(n, group, h, winner);
    }
  });
}

EXPORT_KERNEL(rowwise_forward)
