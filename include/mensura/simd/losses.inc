// Losses of one anchor's squared distances D to the rows of its batch.

template <Lane S>
MENSURA_INLINE Lanes<S> least_distance(const S* distances, Size width) {
  Lanes<S> lowest = splat(out_of_reach<S>);
  for (Size j = 0; j < width; j += panel_width<S>)
    lowest = min(lowest, least_in_panel(distances + j));
  return splat(least(lowest));
}

template <Packet V>
MENSURA_INLINE V soft_weight(V distance, V nearest) {
  using S = LaneOf<V>;
  constexpr S least_exponent = -50;  // Negligible, and far enough from the slow denormals.
  return keep(distance < out_of_reach<S> / 2, exp(max(nearest - distance, splat(least_exponent))));
}

template <Lane S>
S to_soft_weights(S* distances, Size width) {
  const Lanes<S> nearest = least_distance(distances, width);
  Lanes<S> total{};
  for (Size j = 0; j < width; j += lanes<S>) {
    const Lanes<S> weight = soft_weight(load(distances + j), nearest);
    store(distances + j, weight);
    total += weight;
  }
  return sum(total);
}

/// With weights w_j = exp(-D_j), and p = own / all for their sums over the anchor's class and over
/// all rows, -log p has the slope w_j (1 / own - 1 / all) at a class-mate and -w_j / all elsewhere.
/// The slopes of 1 - p are p times those.
template <Lane S>
AnchorLoss<S> neighbourhood_loss(const Anchor<S>& anchor, S weight, bool take_log) {
  using V = Lanes<S>;
  const auto [row, classes, width, own_class] = anchor;
  const V nearest = least_distance(row, width);
  V all_weights{};
  V own_weights{};
  V heaviest_mate{};
  for (Size j = 0; j < width; j += lanes<S>) {
    const V soft = soft_weight(load(row + j), nearest);
    const V if_mate = keep(load(classes + j) == own_class, soft);
    store(row + j, soft);
    all_weights += soft;
    own_weights += if_mate;
    heaviest_mate = max(heaviest_mate, if_mate);
  }
  const S all = sum(all_weights);
  const S own = sum(own_weights);
  const S factor = take_log ? weight : weight * own / all;
  const V at_mate = splat(factor * (1 / own - 1 / all));
  const V elsewhere = splat(-factor / all);
  for (Size j = 0; j < width; j += lanes<S>)
    store(row + j, select(load(classes + j) == own_class, at_mate, elsewhere) * load(row + j));
  const bool nearest_is_mate = any(S(1) <= heaviest_mate);
  return {weight * (take_log ? std::log(all / own) : 1 - own / all), nearest_is_mate ? 0 : 1};
}

/// max(0, D - similar_margin)^2 at a class-mate, and max(0, dissimilar_margin - D)^2 elsewhere.
template <Lane S>
AnchorLoss<S> hinge_loss(const Anchor<S>& anchor, const Hinge<S>& hinge) {
  using V = Lanes<S>;
  const auto [row, classes, width, own_class] = anchor;
  const auto [similar_margin, dissimilar_margin, similar_weight, dissimilar_weight] = hinge;
  const S threshold = (similar_margin + dissimilar_margin) / 2;
  V loss{};
  V violations{};
  for (Size j = 0; j < width; j += lanes<S>) {
    const V distance = load(row + j);
    const Mask<V> is_row = distance < out_of_reach<S> / 2;
    const Mask<V> similar = load(classes + j) == own_class;
    const V excess = keep(is_row, select(similar, max(distance - similar_margin, V{}),
                                         min(distance - dissimilar_margin, V{})));
    const V weighted = select(similar, splat(similar_weight), splat(dissimilar_weight)) * excess;
    loss = fma(weighted, excess, loss);
    const V wrong_by = keep(is_row, select(similar, distance - threshold, threshold - distance));
    violations += keep(S(0) < wrong_by, splat(S(1)));
    store(row + j, weighted + weighted);
  }
  return {sum(loss), static_cast<Size>(sum(violations))};
}

template <Lane S>
AnchorLoss<S> margin_loss(const Anchor<S>& anchor, Size target, S weight, S* slopes) {
  using V = Lanes<S>;
  const auto [distances, classes, width, own_class] = anchor;
  const S reach = distances[target] + 1;
  V impostors{};
  V depth{};
  V deepest{};
  for (Size j = 0; j < width; j += lanes<S>) {
    const V inside = keep(load(classes + j) != own_class, max(reach - load(distances + j), V{}));
    const V slope = keep(S(0) < inside, splat(weight));
    store(slopes + j, load(slopes + j) - slope);
    impostors += slope;
    depth += inside;
    deepest = max(deepest, inside);
  }
  slopes[target] += sum(impostors);
  return {weight * sum(depth), any(S(1) < deepest) ? 1 : 0};
}

template <Lane S>
void add_pair_slopes(const S* embeddings, S* sums, Size width, Size anchor, const S* slopes,
                     const std::int32_t* places, Size count) {
  using V = Lanes<S>;
  constexpr Size vectors = panel_width<S> / lanes<S>;
  for (Size first = 0; first < width; first += panel_width<S>) {
    std::array<V, vectors> own;
    std::array<V, vectors> total{};
    std::memcpy(own.data(), embeddings + anchor * width + first, sizeof own);
    for (Size n = 0; n < count; ++n) {
      const Size row = places[n] * width + first;
      const V slope = splat(slopes[places[n]]);
      MENSURA_UNROLL
      for (Size v = 0; v < vectors; ++v) {
        const Size at = row + v * lanes<S>;
        const V term = slope * (own[v] - load(embeddings + at));
        total[v] += term;
        store(sums + at, load(sums + at) - term);
      }
    }
    S* const to = sums + anchor * width + first;
    MENSURA_UNROLL
    for (Size v = 0; v < vectors; ++v) store(to + v * lanes<S>, load(to + v * lanes<S>) + total[v]);
  }
}
