#pragma once

#include <mensura/core/lazy.hpp>
#include <mensura/core/shared_list.hpp>
#include <mensura/data/labels.hpp>

namespace mensura::detail {

/// The labels of an index's rows, with the size of each class. It is an immutable value, and a
/// change copies nothing that grows with the rows or the classes. A class keeps its code for as
/// long as it has rows. New classes take the codes of those that are gone.
///
/// It is a template only so that a program with no classifier does not compile its three lists.
template <std::signed_integral Code>
class CodedClasses {
 public:
  static constexpr Code none = -1;  ///< That of an empty label.

  [[nodiscard]] Index rows() const { return codes_.size(); }
  [[nodiscard]] Index unlabelled() const { return unlabelled_; }
  [[nodiscard]] const SharedList<Code>& codes() const { return codes_; }
  [[nodiscard]] std::string name(Index code) const {
    return code == none ? "" : classes_[code].name;
  }

  /// By code. A class that is gone has 0.
  [[nodiscard]] const std::vector<Index>& sizes() const {
    return sizes_.get([&] {
      std::vector<Index> all;
      classes_.for_each([&](const Class& each) { all.push_back(each.size); });
      return all;
    });
  }

  /// The codes of the classes that have rows.
  [[nodiscard]] std::vector<Index> present() const {
    std::vector<Index> codes;
    for (Index code = 0; const Index size : sizes()) {
      if (size > 0) codes.push_back(code);
      ++code;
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

  [[nodiscard]] CodedClasses with(const Labels& more) const {
    CodedClasses next = changed();
    next.codes_ = codes_.appended(next.count_in(more));
    return next;
  }

  [[nodiscard]] CodedClasses without(std::span<const Index> ascending_positions) const {
    CodedClasses next = changed();
    next.count_out(ascending_positions);
    next.codes_ = codes_.without(ascending_positions);
    return next;
  }

  /// With `labels[i]` at `positions[i]`.
  [[nodiscard]] CodedClasses replaced(std::span<const Index> positions,
                                      const Labels& labels) const {
    using Edit = typename SharedList<Code>::Edit;
    CodedClasses next = changed();
    std::vector<Edit> edits;
    for (const Code code : next.count_in(labels))
      edits.push_back({positions[edits.size()], true, {code}});
    std::ranges::sort(edits, {}, &Edit::position);
    next.count_out(positions);
    next.codes_ = codes_.edited(std::move(edits));
    return next;
  }

 private:
  struct Class {
    std::string name;  ///< Empty once it is gone.
    Index size;
  };

  struct Name {
    std::string text;
    Code code;
  };

  [[nodiscard]] CodedClasses changed() const {
    CodedClasses copy = *this;
    copy.sizes_ = {};
    copy.labels_ = {};
    return copy;
  }

  /// In the place of those with these codes, or after the last.
  void set(const std::map<Code, Class>& changes) {
    std::vector<typename SharedList<Class>::Edit> edits;
    std::vector<Class> more;
    for (const auto& [code, each] : changes) {
      if (code < classes_.size()) edits.push_back({code, true, {each}});
      if (code >= classes_.size()) more.push_back(each);
    }
    classes_ = classes_.edited(std::move(edits)).appended(std::move(more));
  }

  std::vector<Code> count_in(const Labels& more) {
    const std::vector<Index> counts = class_sizes(more);
    std::vector<Code> own(counts.size(), none);
    std::vector<Name> fresh;
    std::map<Code, Class> changes;
    for (std::size_t c = 0; c < counts.size(); ++c) {
      const std::string& name = more.classes()[c];
      if (name.empty()) unlabelled_ += counts[c];
      if (name.empty() || counts[c] == 0) continue;
      const Name* const known = names_.find(name, &Name::text).item;
      own[c] = known != nullptr ? known->code : unused_code(std::ssize(fresh));
      if (known == nullptr) fresh.push_back({name, own[c]});
      changes[own[c]] = {name, counts[c] + (known != nullptr ? classes_[own[c]].size : 0)};
    }
    std::vector<Index> taken(std::min(free_.size(), std::ssize(fresh)));
    std::iota(taken.begin(), taken.end(), 0);
    free_ = free_.without(taken);
    names_ = names_.with_sorted(std::move(fresh), &Name::text);
    set(changes);

    std::vector<Code> codes;
    for (const Code code : more.codes()) codes.push_back(own[code]);
    return codes;
  }

  /// For the new class at this place among those of one change.
  [[nodiscard]] Code unused_code(Index place) const {
    return place < free_.size() ? free_[place]
                                : static_cast<Code>(classes_.size() + place - free_.size());
  }

  void count_out(std::span<const Index> positions) {
    std::map<Code, Class> changes;
    for (const Index position : positions) {
      const Code code = codes_[position];
      --(code == none ? unlabelled_ : changes.try_emplace(code, classes_[code]).first->second.size);
    }
    std::vector<Code> freed;
    std::vector<Index> places;
    for (auto& [code, each] : changes) {
      if (each.size > 0) continue;
      freed.push_back(code);
      places.push_back(names_.find(std::exchange(each.name, {}), &Name::text).first);
    }
    std::ranges::sort(places);
    names_ = names_.without(places);
    free_ = free_.with_sorted(std::move(freed), std::identity());
    set(changes);
  }

  SharedList<Code> codes_;     // By row.
  SharedList<Class> classes_;  // By code.
  SharedList<Name> names_;     // In order.
  SharedList<Code> free_;      // In order.
  Index unlabelled_ = 0;
  Lazy<std::vector<Index>> sizes_;
  Lazy<Labels> labels_;
};

using Classes = CodedClasses<Labels::Code>;

}  // namespace mensura::detail
