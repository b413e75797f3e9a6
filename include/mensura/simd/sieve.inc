// The test that rules pairs out, by `multiply_codes`. See codes.hpp.

// g++ does not see that the first run assigns the products, and zeros would cost a store for each.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

template <Size Height>
Survivor* sift_queries(const CodedPoints& points, const CodedQuery* queries, Size first_query,
                       Survivor* out) {
  queries += first_query;
  for (Size first = 0; first < points.count; first += tile_vectors * lanes<float>) {
    std::array<Ints, Height * tile_vectors> products;
    multiply_codes<Height>(points, first, queries, products);
    MENSURA_UNROLL
    for (Size i = 0; i < Height; ++i) {
      const auto [codes, product_factor, error_factor, limit, start] = queries[i];
      std::array<Floats, tile_vectors> values;
      std::array<Floats, tile_vectors> bounds;
      Floats lowest{};
      MENSURA_UNROLL
      for (Size j = 0; j < tile_vectors; ++j) {
        const Size at = first + j * lanes<float>;
        values[j] = fma(to_floats(products[i * tile_vectors + j]) * load(points.steps + at),
                        splat(product_factor), load(points.offsets + at));
        bounds[j] = fma(load(points.errors + at), splat(error_factor), values[j]);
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
