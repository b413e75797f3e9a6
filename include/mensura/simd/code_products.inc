// The inner products of 8-bit codes, through 16-bit sums. See codes.hpp.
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

/// Unless `ahead` is null: asks for as many codes as one word of a tile has, and moves past them.
MENSURA_INLINE void prefetch_word(const std::uint8_t*& ahead) {
  constexpr Size count = tile_vectors * lanes<float> * codes_per_word;
  if (ahead != nullptr) prefetch(std::exchange(ahead, ahead + count), count);
}

// g++ does not see that the first run assigns the products, and zeros would cost a store for each.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/// The inner products of `Height` queries with a tile of points from `first` on. Meanwhile it
/// asks for the tile at `ahead`, which may be null.
template <Size Height>
MENSURA_INLINE void multiply_codes(const CodedPoints& points, Size first, const CodedQuery* queries,
                                   const std::uint8_t* ahead,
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
      prefetch_word(ahead);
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

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
