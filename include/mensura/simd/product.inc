// The matrix product. Each entry is summed in one fixed order, so a row's result does not depend on
// its neighbours.

template <Lane S>
void pack(const Strided<S>& b, S* panels) {
  constexpr Size width = panel_width<S>;
  // Contiguous rows are read in order, as far as they fill panels.
  const Size whole = b.col_stride == 1 ? b.cols / width * width : 0;
  for (Size k = 0; k < b.rows && whole > 0; ++k) {
    for (Size first = 0; first < whole; first += width)
      std::memcpy(panels + first * b.rows + k * width, b.at(k, first), width * sizeof(S));
  }
  for (Size first = whole; first < b.cols; first += width) {
    const Size count = std::min(width, b.cols - first);
    for (Size k = 0; k < b.rows; ++k) {
      const S* const from = b.at(k, first);
      S* const to = panels + first * b.rows + k * width;
      if (count < width) std::memset(to, 0, width * sizeof(S));
      for (Size j = 0; j < count; ++j) to[j] = from[j * b.col_stride];
    }
  }
}

template <Term T, Packet V>
MENSURA_INLINE V add_term(V a, V b, V total) {
  if constexpr (T == Term::product) {
    return fma(a, b, total);
  } else if constexpr (T == Term::squared_difference) {
    return fma(a - b, a - b, total);
  } else if constexpr (T == Term::absolute_difference) {
    return total + abs(a - b);
  } else {
    return fma(a - b, (a - b) / max(a + b, splat(std::numeric_limits<LaneOf<V>>::min())), total);
  }
}

/// Some rows of the left-hand side against a few columns of the right.
template <Lane S>
struct Tile {
  Strided<S> a;
  const S* b;
  Size panel_stride;
  S* out;
  Size out_stride;
  Write write;
};

/// The innermost kernel: `Height` rows and `Vectors` vectors of the result, held in registers.
template <Term T, Size Height, Size Vectors, Lane S>
void sum_tile(const Tile<S>& tile) {
  using V = Lanes<S>;
  const auto [a, first_row, panel_stride, out, out_stride, write] = tile;
  std::array<V, Height * Vectors> sums{};
  if (write == Write::add) {
    MENSURA_UNROLL
    for (Size i = 0; i < Height; ++i) {
      MENSURA_UNROLL
      for (Size j = 0; j < Vectors; ++j)
        sums[i * Vectors + j] = load(out + i * out_stride + j * lanes<S>);
    }
  }
  const S* column = a.data;
  const S* row = first_row;
  for (Size k = 0; k < a.cols; ++k, column += a.col_stride, row += panel_width<S>) {
    MENSURA_UNROLL
    for (Size i = 0; i < Height; ++i) {
      const V left = splat(column[i * a.row_stride]);
      MENSURA_UNROLL
      for (Size j = 0; j < Vectors; ++j) {
        const Size at = j * lanes<S>;
        const V right = load(row + at / panel_width<S> * panel_stride + at % panel_width<S>);
        sums[i * Vectors + j] = add_term<T>(left, right, sums[i * Vectors + j]);
      }
    }
  }
  MENSURA_UNROLL
  for (Size i = 0; i < Height; ++i) {
    MENSURA_UNROLL
    for (Size j = 0; j < Vectors; ++j)
      store(out + i * out_stride + j * lanes<S>, sums[i * Vectors + j]);
  }
}

template <Lane S>
struct TileKernel {
  Size height;
  Size width;
  void (*sum)(const Tile<S>&);
};

template <Term T, Size Height, Size Vectors, Lane S>
inline constexpr TileKernel<S> tile_kernel{Height, Vectors* lanes<S>,
                                           sum_tile<T, Height, Vectors, S>};

/// The tiles of a term, the best first; the last is one vector of one row. Only the product is
/// worth the time that it takes to compile narrower ones, and a wide one for a lone row.
template <Term T, Lane S>
inline constexpr std::array<TileKernel<S>, 6> tile_kernels{
    tile_kernel<T, tile_height, tile_vectors, S>,
    tile_kernel<T, tile_height, T == Term::product ? 2 : tile_vectors, S>,
    tile_kernel<T, tile_height, T == Term::product ? 1 : tile_vectors, S>,
    tile_kernel<T, 1, T == Term::product ? 8 : tile_vectors, S>,
    tile_kernel<T, 1, tile_vectors, S>,
    tile_kernel<T, 1, 1, S>};

/// The last columns, which fill less than a vector, go through a buffer.
template <Lane S>
MENSURA_NO_INLINE void sum_ragged_tile(const TileKernel<S>& kernel, Tile<S> tile, Size count) {
  std::array<S, tile_height * lanes<S>> buffer{};
  S* const out = std::exchange(tile.out, buffer.data());
  const Size stride = std::exchange(tile.out_stride, lanes<S>);
  for (Size i = 0; i < kernel.height && tile.write == Write::add; ++i)
    store(&buffer[i * lanes<S>], load_first(out + i * stride, count));
  kernel.sum(tile);
  for (Size i = 0; i < kernel.height; ++i)
    store_first(out + i * stride, load(&buffer[i * lanes<S>]), count);
}

/// Covers the columns from `first` to `end` of at most `tile_height` rows with the best tiles.
template <Lane S>
void sum_strip(const std::array<TileKernel<S>, 6>& kernels, const Tile<S>& strip, Size first,
               Size end) {
  Tile<S> tile = strip;
  for (const TileKernel<S>* kernel = kernels.data(); first < end;) {
    const Size left = end - first;
    const bool is_ragged = left < lanes<S> && kernel->width == lanes<S>;
    if (kernel->height > strip.a.rows || (kernel->width > left && !is_ragged)) {
      ++kernel;
      continue;
    }
    tile.b = strip.b + first / panel_width<S> * strip.panel_stride + first % panel_width<S>;
    for (Size i = 0; i < strip.a.rows; i += kernel->height) {
      tile.a.data = strip.a.at(i, 0);
      tile.out = strip.out + i * strip.out_stride + first;
      is_ragged ? sum_ragged_tile(*kernel, tile, left) : kernel->sum(tile);
    }
    first += kernel->width;
  }
}

template <Lane S>
MENSURA_NO_INLINE void sum_tiles(const Product<S>& product,
                                 const std::array<TileKernel<S>, 6>& kernels) {
  const auto& [a, panels, out, out_stride, cols, write] = product;
  for (Size i = 0; i < a.rows && a.cols == 0 && cols > 0 && write == Write::assign; ++i)
    std::memset(out + i * out_stride, 0, cols * sizeof(S));  // Sums of no terms.
  // A right-hand side of one panel stays in the cache, so the left is read in whole rows.
  const Size depth = cols <= panel_width<S> ? 16 * cached_depth : cached_depth;
  for (Size first = 0; first < cols; first += cached_width<S>) {
    for (Size k = 0; k < a.cols; k += depth) {
      for (Size i = 0; i < a.rows; i += tile_height) {
        const Tile<S> strip{
            a.block(i, k, std::min(tile_height, a.rows - i), std::min(depth, a.cols - k)),
            panels + k * panel_width<S>,
            a.cols * panel_width<S>,
            out + i * out_stride,
            out_stride,
            k == 0 ? write : Write::add};
        sum_strip(kernels, strip, first, std::min(first + cached_width<S>, cols));
      }
    }
  }
}

template <Lane S>
void multiply(const Product<S>& product) {
  sum_tiles(product, tile_kernels<Term::product, S>);
}

template <Lane S>
void multiply_terms(const Product<S>& product, Term term) {
  static constexpr auto by_term =
      std::array{&tile_kernels<Term::product, S>, &tile_kernels<Term::squared_difference, S>,
                 &tile_kernels<Term::absolute_difference, S>, &tile_kernels<Term::chi_squared, S>};
  sum_tiles(product, *by_term[static_cast<Size>(term)]);
}
