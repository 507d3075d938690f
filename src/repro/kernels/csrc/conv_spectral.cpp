// The forward pass of a convolutional layer by FFT-style convolution. spectral.py explains the
// method and makes the matrices; this file orders the same products so that they stay in cache.
#include "group.h"
#include "matmul.h"

struct Transforms {  // mirrored in layer.py
  Index frequencies, planes;
  const float *x_across, *x_down, *weight_across, *weight_down, *z_down, *z_across;
};

namespace {

constexpr Index IMAGE_BLOCK = 32;

// Transform image n into `spectrum` (frequencies, planes, batch, channels), with channels padded to
// whole vectors.
void transform_image(const LayerSizes& layer, const Transforms& t, const float* x, Index n,
                     float* spectrum, Index plane_size) {
  const Index channels = round_up(layer.channels, LANES), parts = 2 * t.frequencies;
  Buffer image(layer.pixels() * channels);
  Buffer half(parts * layer.height * channels);  // (frequencies, 2, height, channels)
  image.clear();
  transpose({x + n * layer.channels * layer.pixels(), layer.pixels()}, {image, channels},
            layer.channels, layer.pixels());
  for (Index y = 0; y < layer.height; y++) {
    matmul({t.x_across, layer.width}, {image + y * layer.width * channels, channels},
           {half + y * channels, layer.height * channels}, parts, {layer.width}, channels);
  }
  for (Index f = 0; f < t.frequencies; f++) {
    matmul({t.x_down, 2 * layer.height}, {half + f * 2 * layer.height * channels, channels},
           {spectrum + f * t.planes * plane_size + n * channels, plane_size}, t.planes,
           {2 * layer.height}, channels);
    for (Index p = 0; layer.in_bf16() && p < t.planes; p++) {
      float* row = spectrum + (f * t.planes + p) * plane_size + n * channels;
      pair_halves(row, layer.channels, 1, row);
    }
  }
}

// Transform frequency f of a group's `weight` (kernel, kernel, size) into `spectrum` (planes,
// size).
void transform_weight(const LayerSizes& layer, const Transforms& t, const float* weight, Index size,
                      Index f, Output spectrum) {
  constexpr Index BLOCK = 12 * LANES;
  const Index kernel = layer.kernel;
  Buffer half(2 * kernel * BLOCK);  // (2, kernel, BLOCK)
  for (Index i = 0; i < size; i += BLOCK) {
    const Index count = std::min(BLOCK, size - i);
    for (Index y = 0; y < kernel; y++) {
      matmul({t.weight_across + f * 2 * kernel, kernel}, {weight + y * kernel * size + i, size},
             {half + y * BLOCK, kernel * BLOCK}, 2, {kernel}, count);
    }
    matmul({t.weight_down, 2 * kernel}, {half, BLOCK}, spectrum.from(0, i), t.planes, {2 * kernel},
           count);
  }
}

// A stride that is an odd number of cache lines, so that rows do not evict one another.
Index staggered(Index size) { return round_up(size, 32) + 16; }

}  // namespace

extern "C" void spectral_forward(const LayerSizes& layer, const Transforms& t, const float* x,
                                 const float* weight, const float* bias, float* h,
                                 int32_t* winner) {
  const GroupedParameters parameters(layer, weight, bias);
  const Index channels = round_up(layer.channels, LANES), columns = group_columns(layer);
  const Index x_plane = staggered(layer.batch * channels);
  const Index weight_plane = staggered(layer.channels * columns);
  const Index z_plane = staggered(IMAGE_BLOCK * columns);
  const Index part_size = layer.out_height * columns, half_size = 2 * t.frequencies * part_size;

  // The transforms stay in float32. Only the product at each frequency may be in bfloat16.
  const auto product = layer.in_bf16() ? matmul<true> : matmul<false>;
  const Index depth = layer.in_bf16() ? ceil_div(layer.channels, 2) : layer.channels;

  Buffer x_spectrum(t.frequencies * t.planes * x_plane);
  parallel_for(layer.batch, [&](Index n) { transform_image(layer, t, x, n, x_spectrum, x_plane); });

  Buffer half(layer.batch * half_size);  // (batch, frequencies, 2, out_height, columns)
  for (Index group = 0; group < group_count(layer); group++) {
    parallel_for(t.frequencies, [&](Index f) {
      Buffer weight_spectrum(t.planes * weight_plane), z_spectrum(t.planes * z_plane);
      transform_weight(layer, t, parameters.weight(group), layer.channels * columns, f,
                       {weight_spectrum, weight_plane});
      for (Index p = 0; layer.in_bf16() && p < t.planes; p++) {
        float* plane = weight_spectrum + p * weight_plane;
        pair_halves(plane, layer.channels, columns, plane);
      }
      for (Index first = 0; first < layer.batch; first += IMAGE_BLOCK) {
        const Index images = std::min(IMAGE_BLOCK, layer.batch - first);
        for (Index p = 0; p < t.planes; p++) {
          const float* plane = x_spectrum + (f * t.planes + p) * x_plane + first * channels;
          if (p + 1 < t.planes) prefetch(plane + x_plane, images * channels);
          product({plane, channels}, {weight_spectrum + p * weight_plane, columns},
                  {z_spectrum + p * z_plane, columns}, images, {depth}, columns);
        }
        for (Index n = 0; n < images; n++) {
          matmul({t.z_down, t.planes}, {z_spectrum + n * columns, z_plane},
                 {half + (first + n) * half_size + f * 2 * part_size, columns},
                 2 * layer.out_height, {t.planes}, columns);
        }
      }
    });
    parallel_for(layer.batch, [&](Index n) {
      Buffer z(layer.positions() * columns);
      for (Index y = 0; y < layer.out_height; y++) {
        matmul({t.z_across, 2 * t.frequencies}, {half + n * half_size + y * columns, part_size},
               {z + y * layer.out_width * columns, columns}, layer.out_width, {2 * t.frequencies},
               columns);
      }
      max_and_pool(layer, n, group, z, parameters.bias(group), h, winner);
    });
  }
}
