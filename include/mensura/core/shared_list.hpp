#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <iterator>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <mensura/core/types.hpp>

namespace mensura::detail {

/// A list that never changes: a persistent B-tree. A change gives a new list, which shares all but
/// the few nodes on the way to the change. So a copy costs nothing, and threads need no lock.
///
/// An item takes one position, or `item.positions()` if it has that member.
template <std::copy_constructible T>
class SharedList {
 public:
  /// Puts `items` before the item that starts at `position`, or at the end; or in its place.
  struct Edit {
    Index position;
    bool erases;
    std::vector<T> items;

    // g++ 12 crashes on default member initialisers here.
    Edit(Index at, bool in_its_place, std::vector<T> added = std::vector<T>())
        : position(at), erases(in_its_place), items(std::move(added)) {}
  };

  struct Placed {
    const T* item;
    Index first;  ///< Its first position.
  };

  SharedList() = default;
  explicit SharedList(std::vector<T> items) : SharedList(SharedList().appended(std::move(items))) {}

  /// The count of positions.
  [[nodiscard]] Index size() const { return root_ ? root_->size : 0; }

  /// The item that has this position.
  [[nodiscard]] Placed locate(Index position) const {
    const Node* node = root_.get();
    Index first = 0;
    while (!node->children.empty()) {
      const std::size_t child = node->entry_at(position - first);
      first += node->starts[child];
      node = node->children[child].get();
    }
    if constexpr (!has_positions) return {&node->items[position - first], position};
    const std::size_t item = node->entry_at(position - first);
    return {&node->items[item], first + node->starts[item]};
  }

  [[nodiscard]] const T& operator[](Index position) const { return *locate(position).item; }

  /// In a sorted list, the position of the first item whose `key` is not below `value`.
  template <class Value, std::invocable<const T&> Key = std::identity>
  [[nodiscard]] Index lower_bound(const Value& value, const Key& key = {}) const {
    const Node* node = root_.get();
    if (node == nullptr || std::invoke(key, *node->last) < value) return size();
    Index first = 0;
    while (!node->children.empty()) {
      const auto child = std::ranges::partition_point(
          node->children, [&](const Child& each) { return std::invoke(key, *each->last) < value; });
      first += node->starts[child - node->children.begin()];
      node = child->get();
    }
    const auto is_below = [&](const T& item) { return std::invoke(key, item) < value; };
    return first + (std::ranges::partition_point(node->items, is_below) - node->items.begin());
  }

  /// In a sorted list, the item with this key, or null.
  template <class Value, std::invocable<const T&> Key = std::identity>
  [[nodiscard]] Placed find(const Value& value, const Key& key = {}) const {
    const Index position = lower_bound(value, key);
    const T* const item = position < size() ? &(*this)[position] : nullptr;
    return {item != nullptr && std::invoke(key, *item) == value ? item : nullptr, position};
  }

  template <std::invocable<const T&> Visit>
  void for_each(const Visit& visit) const {
    std::vector<const Node*> waiting(root_ ? 1 : 0, root_.get());
    while (!waiting.empty()) {
      const Node* const node = waiting.back();
      waiting.pop_back();
      for (const T& item : node->items) visit(item);
      for (auto child = node->children.rbegin(); child != node->children.rend(); ++child)
        waiting.push_back(child->get());
    }
  }

  [[nodiscard]] std::vector<T> all() const {
    std::vector<T> items;
    for_each([&](const T& item) { items.push_back(item); });
    return items;
  }

  [[nodiscard]] SharedList select(std::span<const Index> positions) const {
    std::vector<T> items;
    items.reserve(positions.size());
    for (const Index position : positions) items.push_back((*this)[position]);
    return SharedList(std::move(items));
  }

  /// The edits are in order of position.
  [[nodiscard]] SharedList edited(std::vector<Edit> edits) const {
    const Node none;
    std::vector<Child> level = rebuilt(root_ ? *root_ : none, 0, edits);
    while (level.size() > 1) level = nodes_of(std::move(level));
    SharedList list;
    if (!level.empty()) list.root_ = level[0];
    while (list.root_ && list.root_->children.size() == 1)
      list.root_ = std::shared_ptr(list.root_->children[0]);
    return list;
  }

  [[nodiscard]] SharedList appended(std::vector<T> items) const {
    std::vector<Edit> edits;
    edits.emplace_back(size(), false, std::move(items));
    return edited(std::move(edits));
  }

  [[nodiscard]] SharedList without(std::span<const Index> ascending_positions) const {
    std::vector<Edit> edits;
    for (const Index position : ascending_positions) edits.push_back({position, true});
    return edited(std::move(edits));
  }

  /// For a sorted list.
  template <std::invocable<const T&> Key>
  [[nodiscard]] SharedList with_sorted(std::vector<T> items, const Key& key) const {
    std::ranges::sort(items, {}, key);
    std::vector<Edit> edits;
    for (T& item : items) {
      const Index position = lower_bound(std::invoke(key, item), key);
      if (edits.empty() || edits.back().position != position) edits.emplace_back(position, false);
      edits.back().items.push_back(std::move(item));
    }
    return edited(std::move(edits));
  }

 private:
  static constexpr bool has_positions = requires(const T& item) { item.positions(); };
  static constexpr Index node_size = 48;

  struct Node;

  using Child = std::shared_ptr<const Node>;

  /// It has items or children, and is never empty. Small ones are not merged, since the depth stays
  /// that of the longest list anyway.
  struct Node {
    std::vector<T> items;
    std::vector<Child> children;
    std::vector<Index> starts;  ///< Of the children, or of items that have positions.
    Index size = 0;
    const T* last = nullptr;

    /// A bisection with no branch to mispredict, since a vote looks up hundreds of rows.
    [[nodiscard]] std::size_t entry_at(Index position) const {
      std::size_t entry = 0;
      for (std::size_t left = starts.size(); left > 1; left -= left / 2)
        entry += starts[entry + left / 2] <= position ? left / 2 : 0;
      return entry;
    }
  };

  static Index positions_of(const T& item) {
    if constexpr (has_positions) return item.positions();
    return 1;
  }

  /// Shares out items, or children, evenly among as few nodes as hold them.
  template <class Entry>
  static std::vector<Child> nodes_of(std::vector<Entry> entries) {
    const Index count = ceil_divide(std::ssize(entries), node_size);
    const auto start = [&](Index n) {
      return std::make_move_iterator(entries.begin() + n * std::ssize(entries) / count);
    };
    std::vector<Child> nodes;
    for (Index n = 0; n < count; ++n) {
      const auto node = std::make_shared<Node>();
      if constexpr (std::same_as<Entry, Child>) {
        node->children.assign(start(n), start(n + 1));
        for (const Child& child : node->children)
          node->starts.push_back(std::exchange(node->size, node->size + child->size));
        node->last = node->children.back()->last;
      } else {
        node->items.assign(start(n), start(n + 1));
        for (const T& item : node->items) {
          if (has_positions) node->starts.push_back(node->size);
          node->size += positions_of(item);
        }
        node->last = &node->items.back();
      }
      nodes.push_back(node);
    }
    return nodes;
  }

  static std::vector<T> edited_items(const Node& leaf, Index position, std::span<Edit> edits) {
    std::vector<T> items;
    for (std::size_t i = 0; i <= leaf.items.size(); ++i) {
      bool stays = i < leaf.items.size();
      for (; !edits.empty() && edits[0].position == position; edits = edits.subspan(1)) {
        items.insert(items.end(), std::make_move_iterator(edits[0].items.begin()),
                     std::make_move_iterator(edits[0].items.end()));
        stays = stays && !edits[0].erases;
      }
      if (stays) items.push_back(leaf.items[i]);
      if (i < leaf.items.size()) position += positions_of(leaf.items[i]);
    }
    return items;
  }

  /// The nodes that take the place of this one, which starts at `first`.
  // NOLINTNEXTLINE(misc-no-recursion): the tree is shallow
  static std::vector<Child> rebuilt(const Node& node, Index first, std::span<Edit> edits) {
    if (node.children.empty()) return nodes_of(edited_items(node, first, edits));
    std::vector<Child> children;
    for (const Child& child : node.children) {
      const Index start = std::exchange(first, first + child->size);
      const Index end = first + (&child == &node.children.back() ? 1 : 0);
      const auto own =
          edits.first(std::ranges::lower_bound(edits, end, {}, &Edit::position) - edits.begin());
      edits = edits.subspan(own.size());
      if (own.empty()) {
        children.push_back(child);
      } else {
        std::ranges::move(rebuilt(*child, start, own), std::back_inserter(children));
      }
    }
    return nodes_of(std::move(children));
  }

  std::shared_ptr<const Node> root_;
};

}  // namespace mensura::detail
