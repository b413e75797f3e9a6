#pragma once

#include <memory>
#include <utility>

#include <mensura/core/bundle.hpp>
#include <mensura/metric/embedding.hpp>

namespace mensura {

struct Metadata;

namespace detail {

/// The bundle of a model that may be a user's own.
template <class M>
Bundle bundle_of(const M& model) {
  if constexpr (Bundled<M>) {
    return model.to_bundle();
  } else {
    fail<DataError>("this metric is a user's own type, and cannot be saved");
  }
}

}  // namespace detail

/// Holds any `EmbeddingMetric`, for when its type is known only at run time. Copies share it.
template <Real S>
class AnyMetric : public detail::Embedding<AnyMetric<S>, S> {
 public:
  /// Wraps `metric`.
  template <class M>
    requires(!std::same_as<M, AnyMetric> && EmbeddingMetric<M> &&
             std::same_as<typename M::Scalar, S>)
  AnyMetric(M metric)  // NOLINT(*-explicit-*): converts as std::function does
      : held_(std::make_shared<const Holder<M>>(std::move(metric))) {}

  /// The metric if it is an `M`, else null. It lives as long as any copy of this.
  template <class M>
  [[nodiscard]] const M* get_if() const& {
    const auto* const holder = dynamic_cast<const Holder<M>*>(&*held_);
    return holder == nullptr ? nullptr : &holder->metric;
  }

  /// From a temporary, a smart pointer that keeps the metric alive: hold it as `auto`.
  template <class M>
  [[nodiscard]] detail::Shared<M> get_if() const&& {
    return held_.share(get_if<M>());
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return held_->input_dimension(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return held_->output_dimension(); }

  /// Throws DataError if the metric is a user's own type.
  [[nodiscard]] Bundle to_bundle() const { return held_->to_bundle(); }

  /// What the file that this came from said of its columns, or null. A later `save` writes it
  /// again, also from within an index or a classifier.
  [[nodiscard]] const Metadata* loaded_with() const { return loaded_with_.get(); }
  /// Remembers the metadata of the file that it came from, so that `save` writes that again.
  void set_loaded_with(std::shared_ptr<const Metadata> metadata) {
    loaded_with_ = std::move(metadata);
  }

 private:
  friend detail::BlockMapper;
  using Sparse = detail::SparseBlock<S>;

  struct Interface {
    virtual ~Interface() = default;
    [[nodiscard]] virtual Index input_dimension() const = 0;
    [[nodiscard]] virtual Index output_dimension() const = 0;
    [[nodiscard]] virtual Bundle to_bundle() const = 0;
    virtual void map_block(View<S> rows, View<S> out, detail::Place place) const = 0;
    virtual void map_block(Sparse rows, View<S> out, detail::Place place) const = 0;
    [[nodiscard]] virtual bool keeps_zeros() const = 0;
    [[nodiscard]] virtual Index direction_width() const = 0;
    [[nodiscard]] virtual Sparse map_to_nonzeros(Sparse rows, detail::Place place) const = 0;
  };

  template <class M>
  struct Holder final : Interface {
    explicit Holder(M held) : metric(std::move(held)) {}

    [[nodiscard]] Index input_dimension() const override { return metric.input_dimension(); }
    [[nodiscard]] Index output_dimension() const override { return metric.output_dimension(); }
    [[nodiscard]] Bundle to_bundle() const override { return detail::bundle_of(metric); }
    void map_block(View<S> rows, View<S> out, detail::Place place) const override {
      detail::BlockMapper::map(metric, rows, out, place);
    }
    void map_block(Sparse rows, View<S> out, detail::Place place) const override {
      detail::BlockMapper::map(metric, std::move(rows), out, place);
    }
    [[nodiscard]] bool keeps_zeros() const override {
      return detail::BlockMapper::keeps_zeros(metric);
    }
    [[nodiscard]] Index direction_width() const override {
      return detail::BlockMapper::direction_width(metric);
    }
    [[nodiscard]] Sparse map_to_nonzeros(Sparse rows, detail::Place place) const override {
      return detail::BlockMapper::map_to_nonzeros(metric, std::move(rows), place);
    }

    M metric;
  };

  void map_block(View<S> rows, View<S> out, detail::Place place) const {
    held_->map_block(rows, out, place);
  }
  void map_block(Sparse rows, View<S> out, detail::Place place) const {
    held_->map_block(std::move(rows), out, place);
  }
  [[nodiscard]] bool keeps_zeros() const { return held_->keeps_zeros(); }
  [[nodiscard]] Index direction_width() const { return held_->direction_width(); }
  [[nodiscard]] Sparse map_to_nonzeros(Sparse rows, detail::Place place) const {
    return held_->map_to_nonzeros(std::move(rows), place);
  }

  detail::Shared<Interface> held_;
  std::shared_ptr<const Metadata> loaded_with_;
};

}  // namespace mensura
