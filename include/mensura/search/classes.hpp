#pragma once

#include <mensura/core/lazy.hpp>
#include <mensura/core/shared_list.hpp>
#include <mensura/data/labels.hpp>

namespace mensura::detail {

/// The labels of an index's rows, with the size of each class. It is an immutable value, and a
/// change copies nothing that grows with the rows. A class keeps its code for as long as it has
/// rows.
class Classes {
 public:
  static constexpr Labels::Code none = -1;  ///< That of an empty label.

  [[nodiscard]] Index rows() const { return codes_.size(); }
  [[nodiscard]] Index unlabelled() const { return unlabelled_; }
  [[nodiscard]] const SharedList<Labels::Code>& codes() const { return codes_; }
  /// By code. A class that is gone has 0.
  [[nodiscard]] const std::vector<Index>& sizes() const { return sizes_; }
  [[nodiscard]] std::string name(Index code) const {
    return code == none ? "" : names_->classes()[code];
  }

  /// The codes of the classes that have rows.
  [[nodiscard]] std::vector<Index> present() const {
    std::vector<Index> codes;
    for (Index code = 0; code < std::ssize(sizes_); ++code) {
      if (sizes_[code] > 0) codes.push_back(code);
    }
    return codes;
  }

  /// The first call takes time in proportion to the rows.
  [[nodiscard]] const Labels& labels() const {
    return labels_.get([&] {
      Labels all;
      for (const Index code : present()) all.add_class(name(code));
      codes_.for_each([&](Index code) { all.push_back(name(code)); });
      return all;
    });
  }

  [[nodiscard]] Labels labels_at(std::span<const Index> positions) const {
    Labels some;
    for (const Index position : positions) some.push_back(name(codes_[position]));
    return some;
  }

  [[nodiscard]] Classes with(const Labels& more) const {
    Classes next = changed();
    next.codes_ = codes_.appended(next.count_in(more));
    return next;
  }

  [[nodiscard]] Classes without(std::span<const Index> ascending_positions) const {
    Classes next = changed();
    next.count_out(ascending_positions);
    next.codes_ = codes_.without(ascending_positions);
    return next;
  }

  /// With `labels[i]` at `positions[i]`.
  [[nodiscard]] Classes replaced(std::span<const Index> positions, const Labels& labels) const {
    using Edit = SharedList<Labels::Code>::Edit;
    Classes next = changed();
    std::vector<Edit> edits;
    for (const Labels::Code code : next.count_in(labels))
      edits.push_back({positions[edits.size()], true, {code}});
    std::ranges::sort(edits, {}, &Edit::position);
    next.count_out(positions);
    next.codes_ = codes_.edited(std::move(edits));
    return next;
  }

 private:
  [[nodiscard]] Classes changed() const {
    Classes copy = *this;
    copy.labels_ = {};
    return copy;
  }

  Index& size_of(Index code) { return code == none ? unlabelled_ : sizes_[code]; }

  void count_out(std::span<const Index> positions) {
    for (const Index position : positions) --size_of(codes_[position]);
  }

  /// New classes take the codes of those that are gone, so that the names do not pile up.
  void name_new_classes(const Labels& more) {
    const auto is_known = [&](const std::string& name) {
      return name.empty() || names_->find(name);
    };
    if (std::ranges::all_of(more.classes(), is_known)) return;
    std::vector<std::string> names = names_->classes();
    std::size_t code = 0;
    for (const std::string& name : more.classes()) {
      if (is_known(name)) continue;
      while (code < sizes_.size() && (sizes_[code] > 0 || more.find(names[code]))) ++code;
      (code < names.size() ? names[code] : names.emplace_back()) = name;
      ++code;
    }
    sizes_.resize(names.size(), 0);
    names_ = std::make_shared<const Labels>(names);
  }

  std::vector<Labels::Code> count_in(const Labels& more) {
    name_new_classes(more);
    std::vector<Labels::Code> own;
    for (const std::string& name : more.classes())
      own.push_back(static_cast<Labels::Code>(names_->find(name).value_or(none)));
    std::vector<Labels::Code> codes;
    for (const Index code : more.codes()) ++size_of(codes.emplace_back(own[code]));
    return codes;
  }

  SharedList<Labels::Code> codes_;
  Shared<Labels> names_{std::make_shared<const Labels>()};
  std::vector<Index> sizes_;
  Index unlabelled_ = 0;
  Lazy<Labels> labels_;
};

}  // namespace mensura::detail
