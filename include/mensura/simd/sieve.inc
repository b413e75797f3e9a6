// The inner products of 8-bit codes, and the test that rules pairs out. See codes.hpp.
//
// `Shorts` holds a word of codes, or its two 16-bit sums, for each lane of `Floats`.

#ifdef MENSURA_ONE_LANE

using Ints = std::int32_t;
using Shorts = std::array<std::uint16_t, 2>;

MENSURA_INLINE Shorts add_products(Shorts sums, Shorts stored, Shorts query) {
  for (std::size_t half = 0; half < 2; ++half) {
    sums[half] += (stored[half] & 0xFF) * static_cast<std::int8_t>(query[half]) +
                  (stored[half] >> 8) * static_cast<std::int8_t>(query[half] >> 8);
  }
  return sums;
}

MENSURA_INLINE Ints add_halves(Shorts sums) {
  return static_cast<std::int16_t>(sums[0]) + static_cast<std::int16_t>(sums[1]);
}

MENSURA_INLINE Floats to_floats(Ints values) { return static_cast<float>(values); }

#else

using SignedShorts [[gnu::vector_size(sizeof(Shorts))]] = std::int16_t;

// These two serve the sets that have no instruction for them.

template <std::same_as<Shorts> V>
MENSURA_INLINE V add_products(V sums, V stored, V query) {
  return sums + (stored & 0xFF) * V(SignedShorts(query << 8) >> 8) +
         (stored >> 8) * V(SignedShorts(query) >> 8);
}

template <std::same_as<Shorts> V>
MENSURA_INLINE Ints add_halves(V sums) {
  return (Ints(sums) << 16 >> 16) + (Ints(sums) >> 16);
}

MENSURA_INLINE Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }

#endif

MENSURA_INLINE Shorts load_words(const void* from) {
  Shorts words;
  std::memcpy(&words, from, sizeof words);
  return words;
}

MENSURA_INLINE Shorts splat_word(const std::int8_t* from) {
  std::int32_t word = 0;
  std::memcpy(&word, from, sizeof word);
  const Ints words = word + Ints{};
  return load_words(&words);
}

// g++ does not see that the first run assigns the products, and zeros would cost a store for each.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/// The inner products of `Height` queries with a tile of points from `first` on.
template <Size Height>
MENSURA_INLINE void multiply_codes(const CodedPoints& points, Size first, const CodedQuery* queries,
                                   std::array<Ints, Height * tile_vectors>& products) {
  constexpr Size panel = panel_width<float>;
  const Size panel_stride = points.words * panel * codes_per_word;
  const std::uint8_t* stored =
      points.codes + first / panel * panel_stride + first % panel * codes_per_word;
  for (Size left = points.words, at = 0; left > 0; left -= words_per_run) {
    std::array<Shorts, Height * tile_vectors> sums;
    MENSURA_UNROLL
    for (Size i = 0; i < Height; ++i) {
      MENSURA_UNROLL
      for (Size j = 0; j < tile_vectors; ++j)
        sums[i * tile_vectors + j] = splat_word(queries[i].codes + at);
    }
    at += codes_per_word;
    const Size end = at + std::min(left, words_per_run) * codes_per_word;
    do {
      MENSURA_UNROLL
      for (Size i = 0; i < Height; ++i) {
        const Shorts query = splat_word(queries[i].codes + at);
        MENSURA_UNROLL
        for (Size j = 0; j < tile_vectors; ++j) {
          const Size lane = j * lanes<float>;
          const Shorts words =
              load_words(stored + lane / panel * panel_stride + lane % panel * codes_per_word);
          sums[i * tile_vectors + j] = add_products(sums[i * tile_vectors + j], words, query);
        }
      }
      stored += panel * codes_per_word;
    } while ((at += codes_per_word) < end);
    MENSURA_UNROLL
    for (Size i = 0; i < Height; ++i) {
      MENSURA_UNROLL
      for (Size n = i * tile_vectors; n < (i + 1) * tile_vectors; ++n)
        products[n] =
            left == points.words ? add_halves(sums[n]) : products[n] + add_halves(sums[n]);
    }
  }
}

template <Size Height>
Survivor* sift_queries(const CodedPoints& points, const CodedQuery* queries, Size first_query,
                       Survivor* out) {
  queries += first_query;
  for (Size first = 0; first < points.count; first += tile_vectors * lanes<float>) {
    std::array<Ints, Height * tile_vectors> products;
    multiply_codes<Height>(points, first, queries, products);
    MENSURA_UNROLL
    for (Size i = 0; i < Height; ++i) {
      const auto [codes, product_factor, error_factor, limit] = queries[i];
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
