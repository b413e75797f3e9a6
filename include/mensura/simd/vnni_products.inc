// `multiply_codes` by the instruction that adds four products of bytes into 32 bits.

template <Size Height>
MENSURA_INLINE void multiply_codes(const CodedPoints& points, Size first, const CodedQuery* queries,
                                   const std::uint8_t* ahead,
                                   std::array<Ints, Height * tile_vectors>& products) {
  static_assert(lanes<float> == panel_width<float>);
  constexpr Size word_stride = panel_width<float> * codes_per_word;
  const std::uint8_t* const stored = points.codes + first * points.words * codes_per_word;
  MENSURA_UNROLL
  for (Size i = 0; i < Height; ++i) {
    MENSURA_UNROLL
    for (Size j = 0; j < tile_vectors; ++j)
      products[i * tile_vectors + j] = queries[i].start + Ints{};
  }
  for (Size word = 0; word < points.words; ++word) {
    prefetch_word(ahead);
    const Size at = (word + word / words_per_run + 1) * codes_per_word;  // Past the runs' starts.
    MENSURA_UNROLL
    for (Size i = 0; i < Height; ++i) {
      const Shorts query = splat_word(queries[i].codes + at);
      MENSURA_UNROLL
      for (Size j = 0; j < tile_vectors; ++j) {
        Ints& sums = products[i * tile_vectors + j];
        sums = add_dots(sums, load_words(stored + (j * points.words + word) * word_stride), query);
      }
    }
  }
}
