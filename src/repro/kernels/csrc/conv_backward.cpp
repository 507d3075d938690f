// The backward pass of a convolutional layer.
//
// Only a winner that dropout kept has a gradient: 1 output in 16 or fewer, in the paper's nets. So
// list those, and do the work for them alone. Each adds a multiple of a patch of x to its filter's
// gradient, and a multiple of its filter to that patch's.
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

Hits find_hits(const Layer& layer, const float* grad_h, const int32_t* winner) {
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

// Channels are cut into slabs, stored channels last, so that one row of a patch or of a filter is
// a contiguous run that fits in registers. What lies past its end, up to a whole vector, is unused.
struct Slabs {
  Index channels, depth, count, run, row_size;

  explicit Slabs(const Layer& layer) : channels(layer.channels) {
    Index vectors = std::max<Index>(1, SPARSE_VECTORS / layer.kernel);
    while (ceil_div(channels, LANES) % vectors) vectors--;  // or the last slab is partly idle
    depth = std::min(channels, vectors * LANES);
    count = ceil_div(channels, depth);
    run = round_up(layer.kernel * depth, LANES);
    row_size = round_up((layer.out_width - 1) * depth + run, LANES);  // of a padded image
  }

  Index depth_of(Index slab) const { return std::min(depth, channels - slab * depth); }
};

// The output rows whose patches have their row `ky` in the image, and not in the padding.
std::pair<Index, Index> rows_inside(const Layer& layer, Index ky) {
  return {std::max<Index>(0, layer.padding - ky),
          std::min(layer.out_height, layer.height + layer.padding - ky)};
}

void bias_gradient(const Layer& layer, const Hits& hits, float* grad) {
  std::fill_n(grad, layer.filters() * (layer.tied_bias ? 1 : layer.positions()), 0);
  for (const auto& image : hits) {
    for (const Hit& hit : image) {
      const Index untied = hit.filter * layer.positions() + hit.y * layer.out_width + hit.x;
      grad[layer.tied_bias ? hit.filter : untied] += hit.value;
    }
  }
}

void weight_gradient(const Layer& layer, const Hits& hits, const float* x, float* grad) {
  constexpr Index CACHED_FLOATS = 12 << 10, TASK_FLOATS = 48 << 10;
  const Slabs slabs(layer);
  const Index filters = layer.filters(), row_size = slabs.row_size;

  // The same row of every image in a block stays in cache while all the filters visit it.
  const Index block_images = even_part(layer.batch, ceil_div(CACHED_FLOATS, row_size));
  std::vector<SparseMatrix> blocks(ceil_div(layer.batch, block_images));  // rows (y, filter)
  parallel_for(blocks.size(), [&](Index block) {
    const Index first = block * block_images, images = std::min(block_images, layer.batch - first);
    blocks[block].fill(layer.out_height * filters, [&](auto emit) {
      for (Index n = 0; n < images; n++) {
        for (const Hit& hit : hits[first + n]) {
          emit(hit.y * filters + hit.filter,
               {int32_t(n * row_size + hit.x * slabs.depth), hit.value});
        }
      }
    });
  });

  Buffer rows(slabs.count * layer.height * layer.batch * row_size);
  auto row_at = [&](Index slab, Index y, Index n) {
    return rows + ((slab * layer.height + y) * layer.batch + n) * row_size;
  };
  parallel_for(slabs.count, blocks.size(), [&](Index slab, Index block) {
    for (Index n = block * block_images; n < std::min(layer.batch, (block + 1) * block_images);
         n++) {
      const float* image = x + (n * layer.channels + slab * slabs.depth) * layer.pixels();
      for (Index y = 0; y < layer.height; y++) {
        std::fill_n(row_at(slab, y, n), row_size, 0);
        transpose({image + y * layer.width, layer.pixels()},
                  {row_at(slab, y, n) + layer.padding * slabs.depth, slabs.depth},
                  slabs.depth_of(slab), layer.width);
      }
    }
  });

  prefer_huge_pages(grad, filters * layer.channels * layer.taps() * sizeof(float));
  const Index task_filters = even_part(filters, ceil_div(TASK_FLOATS, slabs.run));
  parallel_for(slabs.count * layer.kernel, ceil_div(filters, task_filters), [&](Index i, Index j) {
    const Index slab = i / layer.kernel, ky = i % layer.kernel;
    const Index first = j * task_filters, count = std::min(task_filters, filters - first);
    Buffer sums(count * slabs.run);
    sums.clear();
    for (auto [y, end] = rows_inside(layer, ky); y < end; y++) {
      for (Index block = 0; block < Index(blocks.size()); block++) {
        const float* dense = row_at(slab, y + ky - layer.padding, block * block_images);
        for (Index f = 0; f < count; f++) {
          blocks[block].add_product(y * filters + first + f, {dense, 1}, slabs.run,
                                    sums + f * slabs.run);
        }
      }
    }
    for (Index f = 0; f < count; f++) {
      float* filter = grad + ((first + f) * layer.channels + slab * slabs.depth) * layer.taps();
      transpose({sums + f * slabs.run, slabs.depth}, {filter + ky * layer.kernel, layer.taps()},
                layer.kernel, slabs.depth_of(slab));
    }
  });
}

void input_gradient(const Layer& layer, const Hits& hits, const float* weight, float* grad) {
  const Slabs slabs(layer);
  const Index filters = layer.filters(), image_size = layer.height * slabs.row_size;

  std::vector<SparseMatrix> images(layer.batch);  // rows (y, x)
  parallel_for(layer.batch, [&](Index n) {
    images[n].fill(layer.positions(), [&](auto emit) {
      for (const Hit& hit : hits[n]) {
        emit(hit.y * layer.out_width + hit.x, {hit.filter, hit.value});
      }
    });
  });

  // Each task packs the weights anew, so cut the batch no finer than keeps every thread busy.
  const Index threads = omp_get_max_threads();
  const Index task_images = ceil_div(layer.batch, threads / std::gcd(threads, slabs.count));
  parallel_for(slabs.count, ceil_div(layer.batch, task_images), [&](Index slab, Index task) {
    const Index first = task * task_images, count = std::min(task_images, layer.batch - first);
    Buffer sums(count * image_size), runs(filters * slabs.run);
    sums.clear();
    runs.clear();
    for (Index ky = 0; ky < layer.kernel; ky++) {
      for (Index f = 0; f < filters; f++) {
        const float* filter = weight + (f * layer.channels + slab * slabs.depth) * layer.taps();
        transpose({filter + ky * layer.kernel, layer.taps()}, {runs + f * slabs.run, slabs.depth},
                  slabs.depth_of(slab), layer.kernel);
      }
      for (Index n = 0; n < count; n++) {
        for (auto [y, end] = rows_inside(layer, ky); y < end; y++) {
          float* row = sums + n * image_size + (y + ky - layer.padding) * slabs.row_size;
          for (Index x = 0; x < layer.out_width; x++) {
            images[first + n].add_product(y * layer.out_width + x, {runs, slabs.run}, slabs.run,
                                          row + x * slabs.depth);
          }
        }
      }
    }
    for (Index n = 0; n < count; n++) {
      float* image = grad + ((first + n) * layer.channels + slab * slabs.depth) * layer.pixels();
      for (Index y = 0; y < layer.height; y++) {
        transpose(
            {sums + n * image_size + y * slabs.row_size + layer.padding * slabs.depth, slabs.depth},
            {image + y * layer.width, layer.pixels()}, layer.width, slabs.depth_of(slab));
      }
    }
  });
}

}  // namespace

// A gradient that is not wanted is null.
extern "C" void conv_backward(const Layer& layer, const float* grad_h, const int32_t* winner,
                              const float* x, const float* weight, float* grad_x,
                              float* grad_weight, float* grad_bias) {
  const Hits hits = find_hits(layer, grad_h, winner);
  if (grad_x) input_gradient(layer, hits, weight, grad_x);
  if (grad_weight) weight_gradient(layer, hits, x, grad_weight);
  if (grad_bias) bias_gradient(layer, hits, grad_bias);
}
