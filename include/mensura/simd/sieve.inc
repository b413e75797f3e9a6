// The test that rules pairs out, by `multiply_codes`. See codes.hpp.

/// A single query waits for memory, since the processor does not foresee the reads of a tile's
/// panels. So this asks for the floats of the tile at `first`, and returns the codes to ask for.
MENSURA_INLINE const std::uint8_t* look_ahead(const CodedPoints& points, Size first) {
  for (const float* floats : {points.steps, points.offsets, points.errors})
    prefetch(floats + first, tile_vectors * lanes<float>);
  const Size width = points.words * codes_per_word;
  const Size ahead = first + points_per_tile;
  if (ahead < points.count) return points.codes + ahead * width;
  return points.next == nullptr ? nullptr : points.next + (ahead - points.count) * width;
}

// g++ does not see that the first run assigns the products, and zeros would cost a store for each.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/// Each of the `Height` queries is the sum of so many `Terms`.
template <Size Height, Size Terms = 1>
Survivor* sift_queries(const CodedPoints& points, const CodedQuery* queries, Size first_query,
                       Survivor* out) {
  queries += first_query;
  for (Size first = 0; first < points.count; first += tile_vectors * lanes<float>) {
    const std::uint8_t* const ahead = Height == 1 ? look_ahead(points, first) : nullptr;
    std::array<Ints, Height * Terms * tile_vectors> products;
    multiply_codes<Height * Terms>(points, first, queries, ahead, products);
    MENSURA_UNROLL
    for (Size i = 0; i < Height; ++i) {
      const float limit = queries[i * Terms].limit;
      std::array<Floats, tile_vectors> values;
      std::array<Floats, tile_vectors> bounds;
      Floats lowest{};
      MENSURA_UNROLL
      for (Size j = 0; j < tile_vectors; ++j) {
        const Size at = first + j * lanes<float>;
        values[j] = load(points.offsets + at);
        MENSURA_UNROLL
        for (Size term = i * Terms; term < (i + 1) * Terms; ++term) {
          values[j] = fma(to_floats(products[term * tile_vectors + j]) * load(points.steps + at),
                          splat(queries[term].product_factor), values[j]);
        }
        bounds[j] =
            fma(load(points.errors + at), splat(queries[i * Terms].error_factor), values[j]);
        lowest = j == 0 ? bounds[0] : min(lowest, bounds[j]);
      }
      if (!any(lowest <= limit)) [[likely]]
        continue;
      std::array<float, tile_vectors * lanes<float>> all;
      std::uint64_t passed = 0;
      MENSURA_UNROLL
      for (Size j = 0; j < tile_vectors; ++j) {
        store(&all[j * lanes<float>], values[j]);
        passed |= std::uint64_t{mask_bits(bounds[j] <= limit)} << j * lanes<float>;
      }
      for (; passed != 0; passed &= passed - 1) {
        const int j = std::countr_zero(passed);
        *out++ = {static_cast<std::int16_t>(first_query + i), static_cast<std::int16_t>(first + j),
                  all[j]};
      }
    }
  }
  return out;
}

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

inline Size sift(const CodedPoints& points, const CodedQuery* queries, Size count, Survivor* out) {
  Survivor* end = out;
  Size i = 0;
  for (; i + tile_height <= count; i += tile_height)
    end = sift_queries<tile_height>(points, queries, i, end);
  for (; i < count; ++i) end = sift_queries<1>(points, queries, i, end);
  return end - out;
}

/// The narrow sets have no instruction for products of bytes, and so do not wait for memory.
inline constexpr Size terms_in_sum = lanes<float> >= 8 ? 2 : 1;

inline Size sift_sum(const CodedPoints& points, const CodedQuery* terms, Survivor* out) {
  return sift_queries<1, terms_in_sum>(points, terms, 0, out) - out;
}
