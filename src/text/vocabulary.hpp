#pragma once

#include <mensura/core/bundle.hpp>

#include "tokens.hpp"

namespace mensura::detail {

/// Numbers tokens from 0, in the order in which they come. It is a hash table with linear probing,
/// since one of nodes takes several times the time and the memory for millions of tokens.
class Vocabulary {
 public:
  /// Throws DataError if a token is there twice.
  static Vocabulary from_bundle(const Bundle& bundle) {
    Vocabulary vocabulary;
    for (const std::int64_t bits : bundle.integers("tokens"))
      vocabulary.add({static_cast<std::uint64_t>(bits)});
    check_one_per_row(vocabulary.size(), std::ssize(bundle.integers("tokens")), "distinct tokens");
    return vocabulary;
  }

  void add_to(Bundle& bundle) const {
    std::vector<std::int64_t> bits;
    for (const Token token : tokens_) bits.push_back(static_cast<std::int64_t>(token.bits));
    bundle.set("tokens", {{size()}, std::move(bits)});
  }

  [[nodiscard]] Index size() const { return std::ssize(tokens_); }
  [[nodiscard]] Token operator[](Index number) const { return tokens_[number]; }

  /// -1 if it is not there.
  [[nodiscard]] std::int32_t find(Token token) const { return slots_[slot_of(token)]; }

  std::int32_t add(Token token) {
    if (2 * tokens_.size() >= slots_.size()) {
      slots_.assign(2 * slots_.size(), -1);
      for (std::int32_t number = 0; const Token each : tokens_) slots_[slot_of(each)] = number++;
    }
    std::int32_t& number = slots_[slot_of(token)];
    if (number < 0) {
      number = static_cast<std::int32_t>(size());
      tokens_.push_back(token);
    }
    return number;
  }

 private:
  [[nodiscard]] std::size_t slot_of(Token token) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = token.bits / Token::kinds & mask;
    while (slots_[slot] >= 0 && tokens_[slots_[slot]] != token) slot = (slot + 1) & mask;
    return slot;
  }

  std::vector<Token> tokens_;
  std::vector<std::int32_t> slots_ = std::vector<std::int32_t>(16, -1);
};

}  // namespace mensura::detail
