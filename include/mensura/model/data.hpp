#pragma once

#include <filesystem>

#include <mensura/data/rows.hpp>
#include <mensura/table/value.hpp>

namespace mensura {

class DataFile;
class DataFrame;
struct Control;
struct CsvOptions;

namespace detail {
struct Source;
}  // namespace detail

/// Rows for a `Model`, which converts from each of the forms below. It borrows a named argument,
/// which must outlive it, and keeps a temporary one.
class Data {
 public:
  // NOLINTBEGIN(*-explicit-*, *-forwarding-reference-overload, *-pass-by-value)
  /// A file in any format that `DataFile` reads.
  template <std::convertible_to<std::filesystem::path> Path>
  Data(const Path& path) : path_(path) {}

  /// A file that was opened with options of your own.
  Data(const DataFile& file);

  /// A table in memory.
  template <class Frame>
    requires std::same_as<std::remove_cvref_t<Frame>, DataFrame>
  Data(Frame&& frame) : frame_(detail::borrow_or_own(std::forward<Frame>(frame))) {}

  /// One row, as in `{{"age", 31}, {"plan", "basic"}, {"income", {}}}`.
  Data(std::initializer_list<Record::value_type> record);

  /// One row.
  template <std::same_as<Record> R>
  Data(const R& record) {
    keep(record);
  }

  /// An Eigen matrix, dense or sparse, or a `RowSource`. Its columns go by place, and NaN is a gap.
  template <class X>
    requires RowData<std::remove_cvref_t<X>>
  Data(X&& rows) {
    using S = typename std::remove_cvref_t<X>::Scalar;
    const auto kept = detail::borrow_or_own(std::forward<X>(rows));
    keep(std::make_shared<const detail::Rows<S>>(detail::Rows<S>(*kept).keeping(kept)));
  }
  // NOLINTEND(*-explicit-*, *-forwarding-reference-overload, *-pass-by-value)

  /// Whether it is known to be a single row, without reading a file.
  [[nodiscard]] bool is_one_row() const;

  /// Only for use within the library.
  [[nodiscard]] detail::Source source(const CsvOptions& roles, const Control& control) const;

 private:
  void keep(const Record& record);
  void keep(std::shared_ptr<const detail::Rows<float>> rows) { floats_ = std::move(rows); }
  void keep(std::shared_ptr<const detail::Rows<double>> rows) { doubles_ = std::move(rows); }

  // One of these is set.
  std::filesystem::path path_;
  std::shared_ptr<const DataFile> file_;
  std::shared_ptr<const DataFrame> frame_;
  std::shared_ptr<const detail::Rows<float>> floats_;
  std::shared_ptr<const detail::Rows<double>> doubles_;
};

}  // namespace mensura
