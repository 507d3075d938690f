// The backward pass of a convolutional layer.
//
// An output of the convolution has a gradient only if it won the max and dropout kept it: 1 output
// in 16 or fewer, in the paper's nets. We list these "hits" and do the work for them alone. A hit
// with gradient g, for filter f at position (y, x), adds
//
//   g * (the patch of the input at (y, x))   to the gradient of filter f, and
//   g * (filter f)                           to the gradient of that patch.
//
// The channels are cut into slabs of `depth` and stored channels last. One row of a patch, or of a
// filter, is then a contiguous "run" of kernel * depth floats, which fits in the registers:
//
//                          pixel x   x + 1         x + kernel - 1
//   row y + ky of    ... | depth   | depth   | ... | depth   | ...
//   the input            |<-------------- run -------------->|
//   row ky of filter f   | depth   | depth   | ... | depth   |
//                          kx = 0    kx = 1        kx = kernel - 1
//
// Each gradient is a sparse matrix of hits times a dense matrix of runs. The hits are sorted so
// that those in one sparse row add to the same run:
//
//                     sparse row    sparse column   kept in cache           summed in registers
//   weight gradient   (y, filter)   (image, x)      a row of some images    a row of one filter
//   input gradient    (y, x)        filter          a row of every filter   a row of one patch
#include <utility>

#include "buffer.h"
#include "layer.h"
#include "parallel.h"
#include "sparse.h"

namespace {

struct Hit {  // a non-zero gradient of the convolution's output
  int32_t filter;
  int16_t y, x;
  float value;
};
using Hits = std::vector<std::vector<Hit>>;  // by image

Hits find_hits(const LayerSizes& layer, const float* grad_h, const int32_t* winner) {
  std::vector<Hit> places;  // what each value of `winner` stands for
  for (int32_t piece = 0; piece < layer.pieces; piece++) {
    for (int16_t y = 0; y < layer.out_height; y++) {
      for (int16_t x = 0; x < layer.out_width; x++) places.push_back({piece, y, x, 0});
    }
  }
  Hits hits(layer.batch);
  parallel_for(layer.batch, [&](Index n) {
    const Index windows = layer.windows();
    std::vector<float> total(places.size());  // overlapping windows often share a winner
    Buffer<Term> kept(windows);
    Buffer<Hit> found(layer.units * windows);
    Hit* next = found;
    for (Index unit = 0; unit < layer.units; unit++) {
      const Index first = (n * layer.units + unit) * windows;
      Term* end = kept;
      for (Index i = first; i < first + windows; i++)
        append_nonzero(end, Term{winner[i], grad_h[i]});
      for (Term* term = kept; term < end; term++) total[term->index] += term->value;
      for (Term* term = kept; term < end; term++) {
        Hit hit = places[term->index];
        hit.filter += unit * layer.pieces;
        hit.value = std::exchange(total[term->index], 0);
        append_nonzero(next, hit);
      }
    }
    hits[n].assign(&found[0], next);
  });
  return hits;
}

// The number of channels in a slab: as many as let a run fit in the registers.
Index slab_depth(const LayerSizes& layer) {
  Index vectors = std::max<Index>(1, SPARSE_VECTORS / layer.kernel);
  while (ceil_div(layer.channels, LANES) % vectors) vectors--;  // or the last is partly idle
  return vectors * LANES;
}

void bias_gradient(const LayerSizes& layer, const Hits& hits, float* grad) {
  std::fill_n(grad, layer.filters() * (layer.tied_bias ? 1 : layer.positions()), 0);
  for (const auto& image : hits) {
    for (const Hit& hit : image) {
      const Index untied = hit.filter * layer.positions() + hit.y * layer.out_width + hit.x;
      grad[layer.tied_bias ? hit.filter : untied] += hit.value;
    }
  }
}

void weight_gradient(const LayerSizes& layer, const Hits& hits, const float* x, float* grad) {
  constexpr Index CACHED_FLOATS = 12 << 10;
  const Index filters = layer.filters(), kernel = layer.kernel;
  const Index depth = std::min(layer.channels, slab_depth(layer));
  const Index slabs = ceil_div(layer.channels, depth);
  const Index run = round_up(kernel * depth, LANES);  // lanes past the patch's end are discarded
  const Index row_size = round_up((layer.out_width - 1) * depth + run, LANES);
  auto channels_in = [&](Index slab) { return std::min(depth, layer.channels - slab * depth); };

  // The same row of every image in a block stays in cache while a task's filters visit it.
  const Index block_images = even_part(layer.batch, ceil_div(CACHED_FLOATS, row_size));
  std::vector<SparseMatrix> blocks(ceil_div(layer.batch, block_images));  // rows (y, filter)
  parallel_for(blocks.size(), [&](Index block) {
    const Index first = block * block_images, images = std::min(block_images, layer.batch - first);
    blocks[block].fill(layer.out_height * filters, [&](auto emit) {
      for (Index n = 0; n < images; n++) {
        for (const Hit& hit : hits[first + n]) {
          emit(hit.y * filters + hit.filter, Term(n * row_size + hit.x * depth, hit.value));
        }
      }
    });
  });

  Buffer rows(slabs * layer.height * layer.batch * row_size);  // padded left and right
  auto row_at = [&](Index slab, Index y, Index n) {
    return rows + ((slab * layer.height + y) * layer.batch + n) * row_size;
  };
  parallel_for(slabs, layer.batch, [&](Index slab, Index n) {
    const float* image = x + (n * layer.channels + slab * depth) * layer.pixels();
    for (Index y = 0; y < layer.height; y++) {
      float* row = row_at(slab, y, n);
      std::fill_n(row, row_size, 0);
      transpose({image + y * layer.width, layer.pixels()}, {row + layer.padding * depth, depth},
                channels_in(slab), layer.width);
    }
  });

  prefer_huge_pages(grad, filters * layer.channels * layer.taps() * sizeof(float));
  const Index task_filters = even_part(ceil_div(filters, thread_count), 96);
  parallel_for(slabs, ceil_div(filters, task_filters), [&](Index slab, Index task) {
    const Index first = task * task_filters, count = std::min(task_filters, filters - first);
    Buffer sums(count * kernel * run);
    sums.clear();
    for (Index block = 0; block < Index(blocks.size()); block++) {
      for (Index y = 0; y < layer.out_height; y++) {
        for (auto [ky, end] = layer.taps_inside(y, layer.height); ky < end; ky++) {
          const Input patches{row_at(slab, y + ky - layer.padding, block * block_images), 1};
          for (Index f = 0; f < count; f++) {
            blocks[block].add_product(y * filters + first + f, patches, run,
                                      sums + (f * kernel + ky) * run);
          }
        }
      }
    }
    Buffer filter(layer.taps() * depth);
    for (Index f = 0; f < count; f++) {
      for (Index ky = 0; ky < kernel; ky++) {
        std::copy_n(sums + (f * kernel + ky) * run, kernel * depth, filter + ky * kernel * depth);
      }
      float* out = grad + ((first + f) * layer.channels + slab * depth) * layer.taps();
      transpose({filter, depth}, {out, layer.taps()}, layer.taps(), channels_in(slab));
    }
  });
}

void input_gradient(const LayerSizes& layer, const Hits& hits, const float* weight, float* grad) {
  const Index filters = layer.filters(), kernel = layer.kernel;
  const Index depth = slab_depth(layer), slabs = ceil_div(layer.channels, depth);
  const Index run = kernel * depth, image_size = layer.pixels() * depth;
  auto channels_in = [&](Index slab) { return std::min(depth, layer.channels - slab * depth); };

  std::vector<SparseMatrix> images(layer.batch);  // rows (y, x)
  parallel_for(layer.batch, [&](Index n) {
    images[n].fill(layer.positions(), [&](auto emit) {
      for (const Hit& hit : hits[n])
        emit(hit.y * layer.out_width + hit.x, Term(hit.filter, hit.value));
    });
  });

  Buffer runs(slabs * kernel * filters * run);
  auto runs_at = [&](Index slab, Index ky) { return runs + (slab * kernel + ky) * filters * run; };
  parallel_for(slabs, filters, [&](Index slab, Index f) {
    Buffer filter(layer.taps() * depth);
    filter.clear();
    transpose({weight + (f * layer.channels + slab * depth) * layer.taps(), layer.taps()},
              {filter, depth}, channels_in(slab), layer.taps());
    for (Index ky = 0; ky < kernel; ky++)
      std::copy_n(filter + ky * run, run, runs_at(slab, ky) + f * run);
  });

  // One row of every filter stays in cache while a task's images visit it.
  constexpr Index TASK_IMAGES = 16;
  parallel_for(slabs, ceil_div(layer.batch, TASK_IMAGES), [&](Index slab, Index task) {
    const Index first = task * TASK_IMAGES, count = std::min(TASK_IMAGES, layer.batch - first);
    Buffer sums(count * image_size);
    sums.clear();
    for (Index ky = 0; ky < kernel; ky++) {
      for (Index n = 0; n < count; n++) {
        for (Index y = 0; y < layer.out_height; y++) {
          const Index row = y + ky - layer.padding;
          if (row < 0 || row >= layer.height) continue;
          for (Index x = 0; x < layer.out_width; x++) {
            const auto [kx, end] = layer.taps_inside(x, layer.width);
            if (kx >= end) continue;
            const Index pixel = row * layer.width + x + kx - layer.padding;
            images[first + n].add_product(y * layer.out_width + x,
                                          {runs_at(slab, ky) + kx * depth, run}, (end - kx) * depth,
                                          sums + n * image_size + pixel * depth);
          }
        }
      }
    }
    for (Index n = 0; n < count; n++) {
      float* image = grad + ((first + n) * layer.channels + slab * depth) * layer.pixels();
      transpose({sums + n * image_size, depth}, {image, layer.pixels()}, layer.pixels(),
                channels_in(slab));
    }
  });
}

}  // namespace

// A gradient that is not wanted is null.
extern "C" void conv_backward(const LayerSizes& layer, const float* grad_h, const int32_t* winner,
                              const float* x, const float* weight, float* grad_x,
                              float* grad_weight, float* grad_bias) {
  const Hits hits = find_hits(layer, grad_h, winner);
  if (grad_x) input_gradient(layer, hits, weight, grad_x);
  if (grad_weight) weight_gradient(layer, hits, x, grad_weight);
  if (grad_bias) bias_gradient(layer, hits, grad_bias);
}
