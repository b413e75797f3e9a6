#pragma once

#include <mensura/core/random.hpp>
#include <mensura/table/data_frame.hpp>

namespace mensura::test {

inline std::string made_up_word(detail::Random& random, Index letters = 7) {
  std::string word;
  while (std::ssize(word) < letters) word += static_cast<char>('a' + random.below(26));
  return word;
}

/// Row i is a mistyped listing of person i mod `count`. Each has a note that says nothing.
struct People {
  DataFrame table;
  Labels entities;

  People(Index count, Index rows, std::uint64_t seed) {
    detail::Random random(seed);
    std::vector<std::string> names;
    std::vector<std::string> notes;
    std::vector<Index> heights;
    for (Index row = 0; row < rows; ++row) {
      detail::Random person(1000 * seed + row % count);
      std::string name = made_up_word(person);
      name += ' ' + made_up_word(person);
      name[random.below(7)] = 'x';
      names.push_back(name);
      heights.push_back(150 + person.below(50));
      detail::Random note(random.below(8));
      notes.push_back(made_up_word(note, 20) + " ltd");
      entities.push_back(row % count);
    }
    table.add("name", names).add("height", heights).add("note", notes);
  }

  [[nodiscard]] DataFrame rows(Index first, Index count) const {
    std::vector<Index> some(count);
    std::iota(some.begin(), some.end(), first);
    return table.select(some);
  }
};

}  // namespace mensura::test
