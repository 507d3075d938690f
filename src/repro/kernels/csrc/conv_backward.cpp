// The backward pass of a convolutional layer.
//
// An output of the convolution has a gradient only if it won the max and dropout kept it: 1 output
// in 16 or fewer, in the paper's nets. We list these "hits" and do the work for them alone. A hit
// with gradient g, for filter f at position (y, x), adds
//
//   g * (the patch of the input at (y, x))   to the gradient of filter f, and
//   g * (filter f)                           to the gradient of that patch.
//
// Both sums are kept in registers while the hits that add to them stream past. The channels are cut
// into slabs of `depth` and stored channels last, so a row of a patch or of a filter is one
// contiguous "run". In the diagrams, each mark stands for the `depth` floats of one pixel.
//
// THE WEIGHT GRADIENT. The batch is cut into blocks of a few images. One slab of a block is copied
// to a "canvas" that fits the first-level cache. Its rows and images share their padding (.):
//
//              canvas                           filter f, or its gradient
//   |<------ row_size ------>|
//    .  .  .  .  .  .  .  .  .                  |<- run ->|
//    .  o  o  o  o  o  o  o  o   image 0          #  #  #    ky = 0
//    .  o  o  #  #  #  o  o  o                    #  #  #    ky = 1
//    .  o  o  #  #  #  o  o  o                    #  #  #    ky = 2
//    .  o  o  #  #  #  o  o  o
//    .  .  .  .  .  .  .  .  .                  A hit is stored as g and the offset
//    .  o  o  o  o  o  o  o  o   image 1        of its patch (#) in the canvas.
//    .  o  o  o  o  o  o  o  o
//
// A block's hits are sorted by filter. A "tile" of the filter's gradient, as many of its rows as
// fit the registers, sums the patches of that filter's hits.
//
// THE INPUT GRADIENT. An image's hits are sorted by x and then by y. Those that reach one run of
// the gradient are then adjacent, and each adds a different row of its own filter:
//
//    gradient of the input          hits in column x      add this row of their filter
//       x
//    o  o  o  o  o                  at y = row - 2        ky = 2
//    o  o  o  o  o                  at y = row - 1        ky = 1
//    o  #  #  #  o   row            at y = row            ky = 0
//    o  o  o  o  o                  (drawn without padding)
#include <numeric>

#include "buffer.h"
#include "layer.h"
#include "parallel.h"
#include "sparse.h"

namespace {

constexpr Index TILE_VECTORS = REGISTERS - 4, TILE_SIDE = 8;

// The number of channels in a slab: at least one vector, and otherwise at most `most` vectors.
Index slab_depth(const LayerSizes& layer, Index most) {
  Index vectors = std::max<Index>(1, most);
  while (ceil_div(layer.channels, LANES) % vectors) vectors--;  // or the last slab is partly idle
  return vectors * LANES;
}

// Cut each slab into `least` tasks or a few more, so that every thread gets the same number.
Index tasks_per_slab(Index slabs, Index least) {
  return round_up(least, thread_count / std::gcd(thread_count, slabs));
}

// The layout in the first diagram. Sizes are in floats.
struct Canvas {
  const LayerSizes& layer;
  Index depth, slabs, run, filter_size, row_size, image_size, block_images, blocks, size;

  explicit Canvas(const LayerSizes& l) : layer(l) {
    constexpr Index CACHED_FLOATS = 12 << 10;
    // Small kernels get deeper slabs, so that a tile still fills the registers.
    depth = std::min(l.channels, slab_depth(l, std::min(TILE_VECTORS / l.taps(), TILE_SIDE)));
    slabs = ceil_div(l.channels, depth);
    run = round_up(l.kernel * depth, LANES);  // the lanes past the patch's end are not used
    filter_size = l.kernel * run;
    row_size = (l.width + l.padding) * depth;
    image_size = (l.height + l.padding) * row_size;
    block_images = std::clamp<Index>(CACHED_FLOATS / image_size, 1, l.batch);
    blocks = ceil_div(l.batch, block_images);
    size = first_pixel(block_images) + LANES;
  }

  Index channels_in(Index slab) const { return std::min(depth, layer.channels - slab * depth); }
  Index images_in(Index block) const {
    return std::min(block_images, layer.batch - block * block_images);
  }
  int32_t patch(Index n, Index y, Index x) const {
    return n * image_size + y * row_size + x * depth;
  }
  Index first_pixel(Index n) const { return patch(n, layer.padding, layer.padding); }
  // Where a slab of a block's image n starts in the input, or in its gradient.
  Index in_input(Index slab, Index block, Index n) const {
    return ((block * block_images + n) * layer.channels + slab * depth) * layer.pixels();
  }
  Index in_weight(Index slab, Index f) const {
    return (f * layer.channels + slab * depth) * layer.taps();
  }
};

// For each block, a sparse matrix with a row for each filter. Its columns are canvas offsets.
using Hits = std::vector<SparseMatrix>;

// List how far apart, in row-major order, two overlapping pooling windows can be.
std::vector<Index> overlap_distances(const LayerSizes& layer) {
  const Index reach = ceil_div(layer.pool_size, layer.pool_stride), across = layer.pooled_width;
  std::vector<Index> distances;
  for (Index d = 1; d < std::min(reach * across + reach, layer.windows()); d++) {
    const Index dy = d / across, dx = d % across;
    if ((dy < reach && dx < reach) || (dy + 1 < reach && across - dx < reach))
      distances.push_back(d);
  }
  return distances;
}

// Overlapping windows often share a winner. Give the first of them the sum of their gradients, and
// the others zero. The inputs must be readable a vector past the largest distance on either side.
void merge_shared_winners(const std::vector<Index>& distances, const int32_t* winner,
                          const float* grad, Index count, float* merged) {
  for (Index i = 0; i < count; i += LANES) {
    const Ints here = load(winner + i);
    Floats sum = load(grad + i);
    for (const Index d : distances) sum += load(winner + i + d) == here ? load(grad + i + d) : 0;
    for (const Index d : distances) sum = load(winner + i - d) == here ? 0 : sum;
    store(merged + i, sum);
  }
}

Hits find_hits(const Canvas& canvas, const float* grad_h, const int32_t* winner) {
  const LayerSizes& layer = canvas.layer;
  const Index windows = layer.windows();
  const std::vector<Index> distances = overlap_distances(layer);
  const Index margin = LANES + (distances.empty() ? 0 : distances.back());

  struct Place {
    int32_t piece, offset;
  };
  std::vector<Place> places;  // for a unit's outputs in a block: (images, pieces, y, x)
  for (Index n = 0; n < canvas.block_images; n++) {
    for (int32_t piece = 0; piece < layer.pieces; piece++) {
      for (Index y = 0; y < layer.out_height; y++) {
        for (Index x = 0; x < layer.out_width; x++)
          places.push_back({piece, canvas.patch(n, y, x)});
      }
    }
  }

  Hits hits(canvas.blocks);
  parallel_for(canvas.blocks, [&](Index block) {
    const Index images = canvas.images_in(block), count = images * windows;
    std::vector<int32_t> padded_winners(count + 2 * margin, -1);
    int32_t* const winners = padded_winners.data() + margin;  // as indices into `places`
    std::vector<float> grads(count + margin), merged(count + margin);
    Buffer<Term> kept(count), row(count);
    SparseMatrix found;
    found.reserve(layer.units * count);
    for (Index unit = 0; unit < layer.units; unit++) {
      for (Index n = 0; n < images; n++) {
        const Index first = ((block * canvas.block_images + n) * layer.units + unit) * windows;
        const int32_t image = n * layer.pieces * layer.positions();
        prefetch(winner + first + 2 * windows, windows),
            prefetch(grad_h + first + 2 * windows, windows);
        std::copy_n(grad_h + first, windows, &grads[n * windows]);
        for (Index i = 0; i < windows; i++) winners[n * windows + i] = image + winner[first + i];
      }
      merge_shared_winners(distances, winners, grads.data(), count, merged.data());
      Term* kept_end = kept;
      for (Index i = 0; i < count; i++) append_nonzero(kept_end, Term{winners[i], merged[i]});
      for (int32_t piece = 0; piece < layer.pieces; piece++) {
        Term* end = row;
        for (const Term term : Terms{kept, kept_end}) {
          const Place place = places[term.index];
          *end = {place.offset, term.value};
          end += place.piece == piece;  // a branch here could not be predicted
        }
        found.append_row({row, end});
      }
    }
    hits[block] = found;  // a copy, which leaves the unused capacity behind
  });
  return hits;
}

// Add each hit's patch, times its gradient, to a tile of a filter's gradient.
template <Index ROWS, Index VECTORS>
void gather(Terms hits, Input canvas, Output filter) {
  Floats tile[ROWS][VECTORS];
  UNROLL for (Index i = 0; i < ROWS; i++) {
    const float* row = filter[i];
    keep_in_register(row);
    UNROLL for (Index j = 0; j < VECTORS; j++) tile[i][j] = load(row + j * LANES);
  }
  for (const Term hit : hits) {
    const float* row = canvas.data + hit.index;
    UNROLL for (Index i = 0; i < ROWS; i++, row += canvas.stride) {
      keep_in_register(row);
      UNROLL for (Index j = 0; j < VECTORS; j++) tile[i][j] += hit.value * load(row + j * LANES);
    }
  }
  UNROLL for (Index i = 0; i < ROWS; i++, filter.data += filter.stride) {
    keep_in_register(filter.data);
    UNROLL for (Index j = 0; j < VECTORS; j++) store(filter.data + j * LANES, tile[i][j]);
  }
}

struct Tile {
  void (*gather)(Terms, Input, Output);
  Index in_canvas, in_filter;  // the offsets of its first float
};

std::vector<Tile> cut_into_tiles(const Canvas& canvas) {
  std::vector<Tile> tiles;
  for (Index j = 0, vectors; j < canvas.run; j += vectors * LANES) {
    vectors = even_part((canvas.run - j) / LANES, TILE_SIDE);
    with_constant<TILE_SIDE>(vectors, [&](auto width) {
      constexpr Index VECTORS = width, ROWS = std::min(TILE_SIDE, TILE_VECTORS / VECTORS);
      for (Index ky = 0, rows; ky < canvas.layer.kernel; ky += rows) {
        rows = even_part(canvas.layer.kernel - ky, ROWS);
        with_constant<ROWS>(rows, [&](auto height) {
          tiles.push_back({gather<height, VECTORS>, ky * canvas.row_size + j, ky * canvas.run + j});
        });
      }
    });
  }
  return tiles;
}

void tied_bias_gradient(const LayerSizes& layer, const Hits& hits, float* grad) {
  std::fill_n(grad, layer.filters(), 0);
  for (const SparseMatrix& block : hits) {
    for (Index f = 0; f < layer.filters(); f++) {
      float sum = 0;
      for (const Term hit : block[f]) sum += hit.value;
      grad[f] += sum;
    }
  }
}

// An untied bias has the shape that `winner` indexes, so it needs no hits.
void untied_bias_gradient(const LayerSizes& layer, const float* grad_h, const int32_t* winner,
                          float* grad) {
  const Index size = layer.pieces * layer.positions(), windows = layer.windows();
  parallel_for(layer.units, [&](Index unit) {
    std::fill_n(grad + unit * size, size, 0);
    for (Index n = 0; n < layer.batch; n++) {
      const Index first = (n * layer.units + unit) * windows;
      for (Index i = first; i < first + windows; i++) grad[unit * size + winner[i]] += grad_h[i];
    }
  });
}

void weight_gradient(const Canvas& canvas, const Hits& hits, const float* x, float* grad) {
  const LayerSizes& layer = canvas.layer;
  const Index filters = layer.filters(), depth = canvas.depth;
  const std::vector<Tile> tiles = cut_into_tiles(canvas);
  prefer_huge_pages(grad, filters * layer.channels * layer.taps() * sizeof(float));

  // A task's sums stay in the second-level cache while it visits every block.
  constexpr Index CACHED_FLOATS = 128 << 10;
  const Index tasks =
      tasks_per_slab(canvas.slabs, ceil_div(filters * canvas.filter_size, CACHED_FLOATS));
  const Index task_filters = ceil_div(filters, tasks);
  parallel_for(canvas.slabs, ceil_div(filters, task_filters), [&](Index slab, Index task) {
    const Index first = task * task_filters, count = std::min(task_filters, filters - first);
    Buffer sums(count * canvas.filter_size), inputs(canvas.size);
    Buffer scratch(std::max(layer.pixels(), layer.taps()) * depth);
    const Index slab_size = canvas.channels_in(slab) * layer.pixels();
    sums.clear(), inputs.clear(), scratch.clear();
    for (Index block = 0; block < canvas.blocks; block++) {
      for (Index n = 0; n < canvas.images_in(block); n++) {
        transpose({x + canvas.in_input(slab, block, n), layer.pixels()}, {scratch, depth},
                  canvas.channels_in(slab), layer.pixels());
        copy({scratch, layer.width * depth}, {inputs + canvas.first_pixel(n), canvas.row_size},
             layer.height, layer.width * depth);
      }
      const Index next_images = block + 1 < canvas.blocks ? canvas.images_in(block + 1) : 0;
      const Index share = round_up(ceil_div(next_images * slab_size, count), 16);
      for (Index f = 0, n = 0, done = 0; f < count; f++) {
        if (n < next_images) {  // prefetch a share of the next block
          prefetch(x + canvas.in_input(slab, block + 1, n) + done,
                   std::min(share, slab_size - done));
          if ((done += share) >= slab_size) n++, done = 0;
        }
        for (const Tile& tile : tiles) {
          tile.gather(hits[block][first + f], {inputs + tile.in_canvas, canvas.row_size},
                      {sums + f * canvas.filter_size + tile.in_filter, canvas.run});
        }
      }
    }
    for (Index f = 0; f < count; f++) {
      copy({sums + f * canvas.filter_size, canvas.run}, {scratch, layer.kernel * depth},
           layer.kernel, layer.kernel * depth);
      transpose({scratch, depth}, {grad + canvas.in_weight(slab, first + f), layer.taps()},
                layer.taps(), canvas.channels_in(slab));
    }
  });
}

void input_gradient(const Canvas& canvas, const Hits& hits, const float* weight, float* grad) {
  const LayerSizes& layer = canvas.layer;
  const Index filters = layer.filters(), kernel = layer.kernel;
  const Index depth = slab_depth(layer, SPARSE_VECTORS / kernel),
              slabs = ceil_div(layer.channels, depth);
  const Index run = kernel * depth, image_size = layer.pixels() * depth;

  // The filters are cut into sets. A slab of one set stays in the second-level cache while the
  // images visit it.
  constexpr Index CACHED_VECTORS = 8 << 10;
  const Index set_filters = even_part(filters, ceil_div(CACHED_VECTORS * LANES, kernel * run));
  const Index sets = ceil_div(filters, set_filters);

  // Sort the hits by (set, image, x, y). With a term's index as f * kernel - y, adding the row of
  // the padded image to it gives f * kernel + ky, which is the index of the run to add.
  struct Place {
    int32_t row, y;
  };
  std::vector<Place> places(canvas.size);  // by canvas offset
  for (int32_t n = 0, row = 0; n < canvas.block_images; n++) {
    for (Index x = 0; x < layer.out_width; x++) {
      for (int32_t y = 0; y < layer.out_height; y++) {
        places[canvas.patch(n, y, x)] = {row++, y};
      }
    }
  }
  std::vector<SparseMatrix> sorted(sets * canvas.blocks);
  parallel_for(canvas.blocks, sets, [&](Index block, Index set) {
    const Index first = set * set_filters, count = std::min(set_filters, filters - first);
    sorted[set * canvas.blocks + block].fill(canvas.block_images * layer.positions(),
                                             [&](auto emit) {
                                               for (Index f = 0; f < count; f++) {
                                                 for (const Term hit : hits[block][first + f]) {
                                                   const auto [row, y] = places[hit.index];
                                                   emit(row, Term(f * kernel - y, hit.value));
                                                 }
                                               }
                                             });
  });

  const Index task_blocks = ceil_div(canvas.blocks, tasks_per_slab(slabs, 1));
  parallel_for(slabs, ceil_div(canvas.blocks, task_blocks), [&](Index slab, Index task) {
    const Index channels = std::min(depth, layer.channels - slab * depth);
    const Index first = task * task_blocks * canvas.block_images;
    const Index images = std::min(task_blocks * canvas.block_images, layer.batch - first);
    Buffer runs(set_filters * kernel * run), sums(images * image_size);
    runs.clear();
    for (Index set = 0; set < sets; set++) {
      for (Index f = set * set_filters; f < std::min(filters, (set + 1) * set_filters); f++) {
        const float* filter = weight + (f * layer.channels + slab * depth) * layer.taps();
        prefetch(filter + layer.channels * layer.taps(), channels * layer.taps());
        transpose({filter, layer.taps()}, {runs + f % set_filters * kernel * run, depth}, channels,
                  layer.taps());
      }
      for (Index n = first; n < first + images; n++) {
        const SparseMatrix& block = sorted[set * canvas.blocks + n / canvas.block_images];
        float* image = sums + (n - first) * image_size;
        if (set == 0) std::fill_n(image, image_size, 0);
        for (Index x = 0; x < layer.out_width; x++) {
          const auto [kx, kx_end] = layer.taps_inside(x, layer.width);
          const Index column = (n % canvas.block_images * layer.out_width + x) * layer.out_height;
          for (Index row = 0; row < layer.height && kx < kx_end; row++) {
            const Index last_y = row + layer.padding;  // of the hits that reach this row
            block.add_products(column + std::max<Index>(0, last_y - kernel + 1),
                               column + std::min(layer.out_height, last_y + 1),
                               {runs + last_y * run + kx * depth, run}, (kx_end - kx) * depth,
                               image + (row * layer.width + x + kx - layer.padding) * depth);
          }
        }
        if (set < sets - 1) continue;
        transpose({image, depth},
                  {grad + (n * layer.channels + slab * depth) * layer.pixels(), layer.pixels()},
                  layer.pixels(), channels);
      }
    }
  });
}

}  // namespace

// A gradient that is not wanted is null.
extern "C" void conv_backward(const LayerSizes& layer, const float* grad_h, const int32_t* winner,
                              const float* x, const float* weight, float* grad_x,
                              float* grad_weight, float* grad_bias) {
  const Canvas canvas(layer);
  const Hits hits = find_hits(canvas, grad_h, winner);
  if (grad_x) input_gradient(canvas, hits, weight, grad_x);
  if (grad_weight) weight_gradient(canvas, hits, x, grad_weight);
  if (grad_bias && layer.tied_bias) tied_bias_gradient(layer, hits, grad_bias);
  if (grad_bias && !layer.tied_bias) untied_bias_gradient(layer, grad_h, winner, grad_bias);
}

EXPORT_KERNEL(conv_backward)
