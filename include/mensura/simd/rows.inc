// Passes over one row of numbers.

template <Term T, Lane S>
S sum_terms(const S* x, const S* y, Size count) {
  std::array<Lanes<S>, 4> totals{};
  Size j = 0;
  for (; j + 4 * lanes<S> <= count; j += 4 * lanes<S>) {
    MENSURA_UNROLL
    for (Size v = 0; v < 4; ++v)
      totals[v] = add_term<T>(load(x + j + v * lanes<S>), load(y + j + v * lanes<S>), totals[v]);
  }
  for (; j + lanes<S> <= count; j += lanes<S>)
    totals[0] = add_term<T>(load(x + j), load(y + j), totals[0]);
  if (T != Term::product && j < count && j > 0) {  // The last lanes, but for those that are done.
    static constexpr auto ones_after_zeros = [] {
      std::array<S, 2 * lanes<S>> flags{};
      std::fill(flags.begin() + lanes<S>, flags.end(), 1);
      return flags;
    }();
    const auto is_left = load(&ones_after_zeros[count - j]) > 0;
    totals[1] = add_term<T>(keep(is_left, load(x + count - lanes<S>)),
                            keep(is_left, load(y + count - lanes<S>)), totals[1]);
    j = count;
  }
  const Lanes<S> all = (totals[0] + totals[1]) + (totals[2] + totals[3]);
  S total = T == Term::product ? sum(all) : sum_by_halves<S>(all);  // Search waits on distances.
  for (; j < count; ++j) total += T == Term::product ? x[j] * y[j] : (x[j] - y[j]) * (x[j] - y[j]);
  return total;
}

template <Lane S>
void add_scaled(S* y, S factor, const S* x, Size count) {
  Size j = 0;
  for (; j + lanes<S> <= count; j += lanes<S>)
    store(y + j, fma(splat(factor), load(x + j), load(y + j)));
  for (; j < count; ++j) y[j] = lane(fma(splat(factor), splat(x[j]), splat(y[j])), 0);
}

inline void add_moments(const Strided<double>& rows, const Moments& moments) {
  for (Size j = 0; j < rows.cols; j += lanes<double>) {
    const Size left = rows.cols - j;
    const Doubles origin = load_first(moments.origin + j, left);
    const Doubles factor = load_first(moments.factor + j, left);
    Doubles minus_least = load_first(moments.minus_least + j, left);
    Doubles greatest = load_first(moments.greatest + j, left);
    Doubles total = load_first(moments.sum + j, left);
    Doubles squares = load_first(moments.squares + j, left);
    for (Size i = 0; i < rows.rows; ++i) {
      const Doubles x = load_first(rows.at(i, 0) + j, left);
      const Doubles u = (x - origin) * factor;
      minus_least = max(minus_least, -x);
      greatest = max(greatest, x);
      total += u;
      squares = fma(u, u, squares);
    }
    store_first(moments.minus_least + j, minus_least, left);
    store_first(moments.greatest + j, greatest, left);
    store_first(moments.sum + j, total, left);
    store_first(moments.squares + j, squares, left);
  }
}

template <Lane S>
void reflect_row(S* row, Size r, const S* v, const S* w, const S* next, S* p) {
  const S own_v = v[r];
  const S own_w = w[r];
  const S own_next = next[r];
  Lanes<S> totals{};
  Size j = 0;
  for (; j + lanes<S> <= r; j += lanes<S>) {
    const Lanes<S> a =
        fma(splat(-own_v), load(w + j), fma(splat(-own_w), load(v + j), load(row + j)));
    store(row + j, a);
    totals = fma(a, load(next + j), totals);
    store(p + j, fma(a, splat(own_next), load(p + j)));
  }
  S total = sum(totals);
  for (; j <= r; ++j) {
    row[j] -= own_v * w[j] + own_w * v[j];
    total += row[j] * next[j];
    if (j < r) p[j] += row[j] * own_next;
  }
  p[r] += total;
}

template <Lane S>
void rotate_rows(S* rows, const Rotation<S>* rotations, Size count) {
  constexpr Size width = rotated_width<S>;
  std::array<Lanes<S>, width / lanes<S>> lower;  // It is the upper row of the rotation before.
  std::memcpy(lower.data(), rows + count * width, sizeof lower);
  for (Size i = count - 1; i >= 0; --i) {
    const Lanes<S> cosine = splat(rotations[i].cosine);
    const Lanes<S> sine = splat(rotations[i].sine);
    MENSURA_UNROLL
    for (Size v = 0; v < width / lanes<S>; ++v) {
      S* const upper = rows + i * width + v * lanes<S>;
      const Lanes<S> x = load(upper);
      store(upper + width, fma(-sine, x, cosine * lower[v]));
      lower[v] = fma(sine, lower[v], cosine * x);
    }
  }
  std::memcpy(rows, lower.data(), sizeof lower);
}

template <Packet V>
MENSURA_INLINE V squared_distance(V product, V squared_lengths) {
  return max(V{}, fma(product, splat(LaneOf<V>(-2)), squared_lengths));  // A NaN stays one.
}

template <Lane S>
void to_squared_distances(S* products, S own, const S* squared_lengths, Size count) {
  Size j = 0;
  for (; j + lanes<S> <= count; j += lanes<S>)
    store(products + j, squared_distance(load(products + j), load(squared_lengths + j) + own));
  for (; j < count; ++j)
    products[j] = lane(squared_distance(splat(products[j]), splat(squared_lengths[j] + own)), 0);
}

template <Packet V>
MENSURA_INLINE V decayed(V x, LaneOf<V> rate) {
  const V least_exponent = splat(LaneOf<V>(std::same_as<V, Floats> ? -25 : -200));
  const V exponent = x * -rate;
  // A NaN, from an overflow, must show in the result.
  return select(least_exponent <= exponent, exp(max(exponent, least_exponent)),
                keep(x != x, x));  // NOLINT(misc-redundant-expression)
}

template <Lane S>
void decay(S* values, S rate, Size count) {
  for (Size j = 0; j < count; j += lanes<S>)
    store_first(values + j, decayed(load_first(values + j, count - j), rate), count - j);
}

template <Lane S>
void take_roots(S* values, Size count) {
  for (Size j = 0; j < count; j += lanes<S>)
    store_first(values + j, sqrt(load_first(values + j, count - j)), count - j);
}

template <Lane S>
void adam_step(const AdamStep<S>& step) {
  const auto [parameters, gradient, means, squares, rates, count, mean_share, square_share,
              factor] = step;
  for (Size j = 0; j < count; j += lanes<S>) {
    const Size left = count - j;
    const Lanes<S> slope = load_first(gradient + j, left);
    Lanes<S> mean = load_first(means + j, left);
    Lanes<S> square = load_first(squares + j, left);
    mean += mean_share * (slope - mean);
    square += square_share * (slope * slope - square);
    const Lanes<S> move = factor * load_first(rates + j, left) * mean / (sqrt(square) + S(1e-8));
    store_first(means + j, mean, left);
    store_first(squares + j, square, left);
    store_first(parameters + j, load_first(parameters + j, left) - move, left);
  }
}

template <Lane S>
void silu(S* values, S* slopes, Size count) {
  using V = Lanes<S>;
  constexpr S least_exponent = -20;  // Products of smaller units would soon be slow denormals.
  for (Size j = 0; j < count; j += lanes<S>) {
    const V x = load_first(values + j, count - j);
    const V small = exp(max(-abs(x), splat(least_exponent)));
    const V gate = select(x < S(0), keep(least_exponent < x, small), splat(S(1))) / (S(1) + small);
    store_first(values + j, x * gate, count - j);
    if (slopes != nullptr) store_first(slopes + j, fma(x * gate, S(1) - gate, gate), count - j);
  }
}

/// Appends `first` plus the place of each set bit.
MENSURA_INLINE std::int32_t* append_places(std::int32_t* places, Size first, std::uint64_t bits) {
  for (; bits != 0; bits &= bits - 1)
    *places++ = static_cast<std::int32_t>(first + std::countr_zero(bits));
  return places;
}

template <Lane S>
MENSURA_INLINE Lanes<S> least_in_panel(const S* values) {
  Lanes<S> lowest = load(values);
  MENSURA_UNROLL
  for (Size j = lanes<S>; j < panel_width<S>; j += lanes<S>) lowest = min(lowest, load(values + j));
  return lowest;
}

template <Lane S>
Size list_at_most(const S* values, Size width, S limit, std::int32_t* places) {
  Lanes<S> lowest = load(values);
  for (Size j = 0; j < width; j += panel_width<S>) lowest = min(lowest, least_in_panel(values + j));
  if (!any(lowest <= limit)) return 0;  // In a search, nearly always.
  std::int32_t* end = places;
  for (Size j = 0; j < width; j += lanes<S>)
    end = append_places(end, j, mask_bits(load(values + j) <= limit));
  return end - places;
}

template <Lane S>
Size list_significant(const S* values, Size width, S share, std::int32_t* places) {
  Lanes<S> largest{};
  for (Size first = 0; first < width; first += panel_width<S>) {
    MENSURA_UNROLL
    for (Size j = 0; j < panel_width<S>; j += lanes<S>)
      largest = max(largest, abs(load(values + first + j)));
  }
  const S limit = share * -least(-largest);
  std::int32_t* end = places;
  for (Size first = 0; first < width; first += 64) {  // Long runs, for few mispredicted branches.
    std::uint64_t bits = 0;
    for (Size panel = 0; panel < 64 && first + panel < width; panel += panel_width<S>) {
      std::uint64_t in_panel = 0;
      MENSURA_UNROLL
      for (Size j = 0; j < panel_width<S>; j += lanes<S>)
        in_panel |= mask_bits(limit < abs(load(values + first + panel + j))) << j;
      bits |= in_panel << panel;
    }
    end = append_places(end, first, bits);
  }
  return end - places;
}
