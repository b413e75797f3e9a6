#pragma once

#include "settings.hpp"
#include "sources.hpp"

namespace mensura::detail {

/// Whether a table has a column of labels although no option names one.
enum class LabelNeed : std::uint8_t {
  none,
  likely,  ///< If one is called so, or the last holds words. They are not learned from.
  certain,
};

/// What `fit` and `compare` learn from, and the choices that they share: where the supervision
/// comes from, what the schema is, which rows are related, whether they are encoded, and in which
/// precision. It borrows its arguments.
class Problem : public Sources {
 public:
  Problem(Sources sources, const FitOptions& options, const Learners& learners, LabelNeed need);

  /// The count of the rows that are learned from.
  [[nodiscard]] Index size() const { return some_rows_ ? std::ssize(*some_rows_) : rows.rows(); }

  [[nodiscard]] const Schema& schema() const { return schema_; }
  /// Of the rows, or of the queries.
  [[nodiscard]] const Relations& relations() const { return relations_; }

  [[nodiscard]] bool is_sparse() const { return rows.is_sparse(); }
  /// Whether some input is no plain number. For an array, that takes a pass over it.
  [[nodiscard]] bool has_text_or_gaps() const;
  /// Whether the rows are of no use without an encoder, or the caller asked for one.
  [[nodiscard]] bool needs_encoder() const;
  /// The methods that are made for tables also do better with one, and take NaN for a gap.
  [[nodiscard]] bool is_encoded_for(const Learner& learner) const;
  /// Encoded rows suit float.
  [[nodiscard]] bool is_in_double(bool is_encoded) const;

  /// The cells of the rows, and below them any queries, whose categories count as much.
  [[nodiscard]] DataFrame table() const;

  /// Learns an encoder of `table` that suits all these `learners`, and adds its findings to
  /// `report`.
  TableEncoder fit_encoder(const DataFrame& table, std::span<const Learner> learners,
                           ModelReport& report) const;

  /// What a model must remember.
  [[nodiscard]] Metadata metadata(const std::optional<TableEncoder>& encoder) const;

  /// The rows, as a model with this encoder reads them.
  template <Real S>
  [[nodiscard]] Rows<S> numbers(const std::optional<TableEncoder>& encoder = {}) const {
    const Rows<S> all = input(rows, encoder).rows<S>();
    return queries ? all
                   : with_relations(some_rows_ ? rows_at(all, *some_rows_) : all, relations());
  }

  /// The same for the queries.
  template <Real S>
  [[nodiscard]] Rows<S> query_rows(const std::optional<TableEncoder>& encoder) const {
    return with_relations(input(queries ? *queries : rows, encoder).rows<S>(), relations());
  }

  /// The rows from their `table`, which a hold-out encodes anew.
  template <Real S>
  [[nodiscard]] Rows<S> encoded(const TableEncoder& encoder, DataFrame table) const {
    return encoded_table<S>(encoder, std::make_shared<const DataFrame>(std::move(table)),
                            outcomes(), relations(), encoder_options_, control);
  }

  void describe(ModelReport& report) const;

 private:
  [[nodiscard]] std::optional<std::string> take_supervision(LabelNeed need);
  [[nodiscard]] MeanSupervision outcomes() const;
  [[nodiscard]] std::vector<Index> known_rows() const;
  [[nodiscard]] bool is_plain_array() const;
  [[nodiscard]] Matrix<double> first_rows(Index most) const;
  void find_relations_of_rows();
  void find_partitions();
  void find_relations_of_queries(Source& asking);
  void take_named_relations(const Source& source, const std::vector<Index>& places);
  [[nodiscard]] Input input(const Source& source, const std::optional<TableEncoder>& encoder) const;

  const FitOptions* options_;
  const Learners* learners_;
  EncoderOptions encoder_options_;
  bool is_raw_table_;
  std::optional<std::vector<Index>> some_rows_;  // Those with a label or a target, unless all have.
  std::optional<Targets> tamed_targets_;
  Schema schema_;
  Relations relations_;
};

}  // namespace mensura::detail
