#include <mensura/table/fit_table.hpp>

#include "../instances/search.hpp"
#include "mean_targets.hpp"

namespace mensura::detail {

template <Real S>
Rows<S> encoded_table(const TableEncoder& encoder, const std::shared_ptr<const DataFrame>& table,
                      MeanSupervision supervision, Relations relations,
                      const EncoderOptions& options, const Control& control) {
  const Control quiet{.threads = control.threads, .stop = control.stop};
  Matrix<S> all = encoder.encode<S>(*table, quiet);
  const auto folds = std::make_shared<MeanFolds>();
  const auto hold_out_means = [&]<class Given>(Given given) {
    if constexpr (std::is_pointer_v<Given>) {
      relations = find_relations(with_relations(Rows<S>(all), relations), *given, Workers(quiet));
      *folds = MeanFolds::of(Ballots(*given), relations);
      encoder.hold_out_means(*table, *folds, all, quiet);
    }
  };
  if (encoder.has_mean_targets()) std::visit(hold_out_means, supervision);
  Provenance<S> provenance{std::move(relations)};
  for (const EncodedColumn& column : encoder.columns()) provenance.widths.push_back(column.width);
  provenance.refit = [=](std::span<const Index> train) {
    const TableEncoder of_fold = encoder.refit(table->select(train), options);
    Matrix<S> rows = of_fold.encode<S>(*table, quiet);
    if (!of_fold.has_mean_targets()) return RefitRows<S>{Rows<S>::owning(std::move(rows))};
    const auto with_means = [&](Matrix<S> own, const MeanFolds& by) {
      of_fold.hold_out_means(*table, by, own, quiet);
      return Rows<S>::owning(std::move(own));
    };
    const MeanFolds some = folds->only(train);
    return RefitRows<S>{with_means(rows, some), with_means(std::move(rows), some.in_sample())};
  };
  return with_provenance(Rows<S>::owning(std::move(all)), std::move(provenance));
}
MENSURA_INSTANTIATE(encoded_table);

}  // namespace mensura::detail
