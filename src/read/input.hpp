#pragma once

#include <mensura/match/matcher.hpp>
#include <mensura/store/metadata.hpp>
#include <mensura/table/encoder.hpp>

#include "source.hpp"

namespace mensura::detail {

/// How a model reads rows.
struct Reading {
  Schema schema;
  Index width = 0;  ///< Of the rows that its metric takes.
  std::optional<TableEncoder> encoder{};
  std::optional<Matcher> matcher{};
  /// The columns that it needs. None for a matcher, or if it knows only their count.
  std::vector<std::string> inputs{};
  Labels known{};           ///< Its classes are the schema's columns, in their order.
  bool knows_order = true;  ///< False if the columns that are no inputs may have stood anywhere.

  /// Without a schema in `metadata`, it makes one from the columns and the notes.
  Reading(const Metadata& metadata, Index metric_inputs);

  /// Null if the schema has no such column.
  [[nodiscard]] const ColumnSchema* find(const std::string& name) const {
    const std::optional<Index> place = known.find(name);
    return place ? &schema.columns[*place] : nullptr;
  }
};

/// The rows of a source as a model reads them: by name where both sides have names, else by place.
class Input {
 public:
  /// A file may have other columns too. In a frame, one that training did not have is taken for a
  /// mistake. Throws as `Source::refuse` if the rows do not suit the model.
  Input(Source source, std::shared_ptr<const Reading> reading,
        const Control& control = {.threads = 1});

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] const std::string& name() const { return source_.name(); }
  [[nodiscard]] Index size() const { return source_.rows(); }

  /// The source's columns of the labels or targets, and of the ids.
  [[nodiscard]] const std::optional<std::string>& label() const { return label_; }
  [[nodiscard]] const std::optional<std::string>& id() const { return id_; }
  /// Whether the model reads this column of the source.
  [[nodiscard]] bool takes(const std::string& column) const { return is_among(taken_, column); }

  /// All its columns that the schema has, under their names there.
  [[nodiscard]] const DataFrame& cells() const { return cells_; }
  /// Only the inputs.
  [[nodiscard]] DataFrame frame() const;

  /// The same of some rows, evenly spread, and under the model's names or else "column 1" and so
  /// on. None of sparse or very wide rows.
  [[nodiscard]] DataFrame sample() const;

  /// The rows in which every input is a gap, ascending.
  [[nodiscard]] std::vector<Index> empty_rows() const;

  /// The text that names each row, or none at all.
  [[nodiscard]] Labels ids() const;

  /// The cells of a column that an option or the schema names. Null if there is none.
  [[nodiscard]] const DataFrame::Column* column(const std::string& name) const;

  /// Of the label column. See `Source::labels`.
  [[nodiscard]] Labels labels(FileReport& findings) const;
  /// Of the label column, with NaN for a gap.
  [[nodiscard]] Matrix<double> targets() const;

  /// What reading found, and the values that training did not have.
  [[nodiscard]] std::vector<Warning> warnings() const;

  /// The inputs as the model's metric takes them.
  template <Real S>
  [[nodiscard]] Rows<S> rows() const;

 private:
  void match_array();
  [[nodiscard]] bool goes_by_name() const;
  void match_by_name();
  void match_by_place();
  [[nodiscard]] std::vector<std::string> layout_of(Index columns) const;
  [[nodiscard]] bool may_lack(const std::string& name) const;
  void find_roles(const std::vector<std::string>& own, const std::vector<std::string>& names);

  Source source_;
  std::shared_ptr<const Reading> reading_;
  Control control_;
  DataFrame cells_;
  std::vector<std::string> inputs_;  // Among those.
  std::vector<std::string> taken_;   // The same, by their names in the source.
  std::optional<std::string> label_;
  std::optional<std::string> id_;
};

/// Whether some cell is no number, true or false, or is declared to be none.
bool has_text_or_gaps(const DataFrame& table);

}  // namespace mensura::detail
