// The forward pass of a convolutional layer by FFT-style convolution. spectral.py explains the
// method and makes the matrices. This file orders the products so that they stay in cache, and
// saves two thirds of the work of the transforms down the columns.
//
// After the transform across, a column is complex: a + ib. Its frequencies v and -v need the same
// four real sums, of a and b times cos and sin, so we compute the two together:
//
//   at +v:  (a cos - b sin) + i (b cos + a sin)      slot 2v - 1
//   at -v:  (a cos + b sin) + i (b cos - a sin)      slot 2v
//
// Each slot holds the three planes of Gauss's trick.
#include "group.h"
#include "matmul.h"

struct Transforms {  // mirrors `FactoredTransforms` in spectral.py
  const float *x_across, *x_down, *weight_across, *weight_down, *z_down, *z_across;
};

namespace {

// The frequencies v and -v down the columns, at frequency u across the rows.
struct Pair {
  Index v, slot;
  bool single;    // v is 0 or half the period, so -v is the same frequency and has no slot
  bool mirrored;  // the columns are real, so the value at -v is the conjugate of that at v

  Pair(const LayerSizes& layer, Index u, Index v)
      : v(v),
        slot(std::max<Index>(0, 2 * v - 1)),
        single(2 * v % (layer.height + layer.padding) == 0),
        mirrored(2 * u % (layer.width + layer.padding) == 0) {}
  Index planes() const { return single || mirrored ? 3 : 6; }
};

// Transform `half` (2, length, columns) down, into a pair's `planes` (3 or 6, columns).
template <bool IS_WEIGHT>
void transform_down(Pair pair, const float* waves, Input half, Index length, Output planes,
                    Index columns) {
  constexpr Index MOST_VECTORS = REGISTERS / 8;
  const float *cos = waves + 2 * pair.v * length, *sin = cos + length;
  for (Index first = 0, vectors; first < columns; first += vectors * LANES) {
    vectors = std::min((columns - first) / LANES, MOST_VECTORS);
    with_constant<MOST_VECTORS>(vectors, [&](auto width) {
      constexpr Index VECTORS = width;
      Floats a_cos[VECTORS], a_sin[VECTORS], b_cos[VECTORS], b_sin[VECTORS];
      UNROLL for (Index j = 0; j < VECTORS; j++) {
        a_cos[j] = a_sin[j] = b_cos[j] = b_sin[j] = Floats{};
      }
      for (Index y = 0; y < length; y++) {
        UNROLL for (Index j = 0; j < VECTORS; j++) {
          const Floats a = load(half[y] + first + j * LANES);
          const Floats b = load(half[length + y] + first + j * LANES);
          a_cos[j] += cos[y] * a, a_sin[j] += sin[y] * a;
          b_cos[j] += cos[y] * b, b_sin[j] += sin[y] * b;
        }
      }
      auto write = [](Output to, Floats re, Floats im) {
        store(to[0], IS_WEIGHT ? re : re + im);
        store(to[1], IS_WEIGHT ? im - re : re);
        store(to[2], IS_WEIGHT ? re + im : im);
      };
      UNROLL for (Index j = 0; j < VECTORS; j++) {
        const Output to = planes.from(0, first + j * LANES);
        write(to, a_cos[j] - b_sin[j], b_cos[j] + a_sin[j]);
        if (pair.planes() == 6) write(to.from(3, 0), a_cos[j] + b_sin[j], b_cos[j] - a_sin[j]);
      }
    });
  }
}

// Turn the products in a pair's `planes` (3 or 6, columns) into the complex coefficients of cos
// and sin in the inverse transform: `slots` (1 or 2, 2 * columns), real parts first.
void combine_planes(Pair pair, Input planes, Output slots, Index columns) {
  for (Index j = 0; j < columns; j += LANES) {
    auto plane = [&](Index p) { return load(planes[p] + j); };
    const Floats re = plane(0) - plane(2), im = plane(0) + plane(1);
    if (pair.single) {
      store(slots[0] + j, re), store(slots[0] + columns + j, im);
      continue;
    }
    const Floats re_minus = pair.mirrored ? re : plane(3) - plane(5);
    const Floats im_minus = pair.mirrored ? -im : plane(3) + plane(4);
    store(slots[0] + j, re + re_minus), store(slots[0] + columns + j, im + im_minus);
    store(slots[1] + j, im_minus - im), store(slots[1] + columns + j, re - re_minus);
  }
}

// Transform image n into `spectrum` (frequencies * slots * 3, batch * channels). The channels are
// padded to whole vectors.
void transform_image(const LayerSizes& layer, const Transforms& t, const float* x, Index n,
                     Output spectrum) {
  const Index channels = round_up(layer.channels, LANES), parts = 2 * layer.frequencies();
  const Index slots = layer.height + layer.padding;
  Buffer image(layer.pixels() * channels);
  Buffer half(parts * layer.height * channels);  // (frequencies, 2, height, channels)
  if (channels > layer.channels) image.clear();
  transpose({x + n * layer.channels * layer.pixels(), layer.pixels()}, {image, channels},
            layer.channels, layer.pixels());
  for (Index y = 0; y < layer.height; y++) {
    matmul({t.x_across, layer.width}, {image + y * layer.width * channels, channels},
           {half + y * channels, layer.height * channels}, parts, {layer.width}, channels);
  }
  for (Index u = 0; u < layer.frequencies(); u++) {
    for (Index v = 0; v <= slots / 2; v++) {
      const Pair pair(layer, u, v);
      const Output planes = spectrum.from(3 * (u * slots + pair.slot), n * channels);
      transform_down<false>(pair, t.x_down, {half + u * 2 * layer.height * channels, channels},
                            layer.height, planes, channels);
      for (Index p = 0; layer.in_bf16() && p < pair.planes(); p++) {
        pair_halves(planes[p], layer.channels, 1, planes[p]);
      }
    }
  }
}

// Multiply the batch by a group's `weight` at frequency u across. `x` is (slots * 3, batch *
// channels), `weight` is (2 * kernel, channels * columns), and `z` is (slots, batch * 2 * columns).
void multiply_spectra(const LayerSizes& layer, const Transforms& t, Index u, Input x, Input weight,
                      Output z) {
  constexpr Index IMAGE_BLOCK = 32;
  const Index channels = round_up(layer.channels, LANES), columns = group_columns(layer);
  const Index kernel = layer.kernel, size = layer.channels * columns;
  const Index weight_plane = staggered(size), z_plane = staggered(IMAGE_BLOCK * columns);

  // The transforms stay in float32. Only the product in each plane may be in bfloat16.
  const auto product = layer.in_bf16() ? matmul<true> : matmul<false>;
  const Index depth = layer.in_bf16() ? ceil_div(layer.channels, 2) : layer.channels;

  Buffer weights(6 * weight_plane), products(6 * z_plane);
  for (Index v = 0; v <= (layer.height + layer.padding) / 2; v++) {
    const Pair pair(layer, u, v);
    transform_down<true>(pair, t.weight_down, weight, kernel, {weights, weight_plane}, size);
    for (Index p = 0; layer.in_bf16() && p < pair.planes(); p++) {
      pair_halves(weights + p * weight_plane, layer.channels, columns, weights + p * weight_plane);
    }
    for (Index first = 0; first < layer.batch; first += IMAGE_BLOCK) {
      const Index images = std::min(IMAGE_BLOCK, layer.batch - first);
      for (Index p = 0; p < pair.planes(); p++) {
        // The spectra of x and z are too large for the cache, so ask for each part a step ahead.
        const float* plane = x[3 * pair.slot + p] + first * channels;
        const float* next = p + 1 < pair.planes() ? plane + x.stride
                            : first + images < layer.batch
                                ? plane - p * x.stride + images * channels
                                : x[3 * (2 * v + 1)];
        const Index share = images * 2 * columns / 3;
        prefetch(z[pair.slot + p / 3] + first * 2 * columns + p % 3 * share, share);
        product({plane, channels}, {weights + p * weight_plane, columns},
                {products + p * z_plane, columns}, images, {depth}, columns, next);
      }
      for (Index n = 0; n < images; n++) {
        combine_planes(pair, {products + n * columns, z_plane},
                       z.from(pair.slot, (first + n) * 2 * columns), columns);
      }
    }
  }
}

// Transform an image's `spectrum` (frequencies * slots, 2 * columns) back, and pool its rows.
void transform_back(const LayerSizes& layer, const Transforms& t, Input spectrum, const float* bias,
                    MaxAndPool& pool) {
  const Index columns = group_columns(layer), slots = layer.height + layer.padding;
  const Index parts = 2 * layer.frequencies(), row_size = parts * columns;
  Buffer half(layer.out_height * row_size);  // (out_height, frequencies, 2, columns)
  for (Index u = 0; u < layer.frequencies(); u++) {
    for (Index slot = u * slots; slot < (u + 1) * slots; slot++) {
      prefetch(spectrum[slot] + 2 * columns, 2 * columns);  // for the next image
    }
    matmul({t.z_down, slots}, spectrum.from(u * slots, 0), {half + u * 2 * columns, row_size},
           layer.out_height, {slots}, 2 * columns);
  }
  Buffer z(layer.out_width * columns);
  for (Index y = 0; y < layer.out_height; y++) {
    matmul({t.z_across, parts}, {half + y * row_size, columns}, {z, columns}, layer.out_width,
           {parts}, columns);
    pool.add_row(y, z, bias);
  }
}

}  // namespace

extern "C" void spectral_forward(const LayerSizes& layer, const Transforms& t, const float* x,
                                 const float* weight, const float* bias, float* h,
                                 int32_t* winner) {
  const GroupedParameters parameters(layer, weight, bias);
  const Index columns = group_columns(layer), slots = layer.height + layer.padding;
  const Index x_plane = staggered(layer.batch * round_up(layer.channels, LANES));
  const Index z_slot = staggered(layer.batch * 2 * columns);

  Buffer x_spectrum(layer.frequencies() * slots * 3 * x_plane);
  parallel_for(layer.batch, [&](Index n) {
    transform_image(layer, t, x, n, {x_spectrum, x_plane});
  });

  Buffer z_spectrum(layer.frequencies() * slots * z_slot);
  const Index kernel = layer.kernel, tap_size = layer.channels * columns;
  Buffer across(layer.frequencies() * 2 * kernel * staggered(tap_size));
  const Input weight_across{across, staggered(tap_size)};  // rows (frequencies, 2, kernel)
  for (Index group = 0; group < group_count(layer); group++) {
    parallel_for(kernel, [&](Index y) {
      matmul({t.weight_across, kernel},
             {parameters.weight(group) + y * kernel * tap_size, tap_size},
             {across + y * weight_across.stride, kernel * weight_across.stride},
             2 * layer.frequencies(), {kernel}, tap_size);
    });
    parallel_for(layer.frequencies(), [&](Index u) {
      multiply_spectra(layer, t, u, {x_spectrum + u * slots * 3 * x_plane, x_plane},
                       weight_across.from(u * 2 * kernel, 0),
                       {z_spectrum + u * slots * z_slot, z_slot});
    });
    parallel_for(layer.batch, [&](Index n) {
      MaxAndPool pool(layer);
      transform_back(layer, t, {z_spectrum + n * 2 * columns, z_slot}, parameters.bias(group),
                     pool);
      pool.write(n, group, h, winner);
    });
  }
}

EXPORT_KERNEL(spectral_forward)
