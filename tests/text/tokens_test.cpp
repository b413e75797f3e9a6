#include "support/helpers.hpp"
#include "text/vocabulary.hpp"

namespace mensura::test {
namespace {

std::string cut_up(std::string_view text) {
  std::string all;
  for (const detail::Word& word : detail::words_of(text))
    all += detail::spelling_of({&word, 1}) + '|';
  return all;
}

bool has_word(std::string_view text, std::u32string_view word) {
  return std::ranges::count(detail::tokens_of(text), detail::Token::of(word, true)) == 1;
}

}  // namespace

TEST_CASE("Words are found in any script, without case or accents") {
  CHECK(cut_up("Caf\u00E9 \u0141\u00D3D\u0179, Sony\u00AE KX-9!") == "cafe|lodz|sony|kx|9|");
  CHECK(cut_up("\u041C\u043E\u0441\u043A\u0432\u0430") == "\u043C\u043E\u0441\u043A\u0432\u0430|");
  CHECK(cut_up("\u5317\u4EAC\uFF0Cab\u5E02") == "\u5317|\u4EAC|ab|\u5E02|");
  CHECK(cut_up("\u0939\u093F\u0928\u094D\u0926\u0940") == "\u0939\u093F\u0928\u094D\u0926\u0940|");
  CHECK(cut_up("\u304C") != cut_up("\u304B"));
  CHECK(cut_up(" ... \u0301").empty());
}

TEST_CASE("Tokens are words, their pairs and triples, and codes without punctuation") {
  CHECK(detail::tokens_of("ab cde").size() == 2 + 1 + 2 + 3);
  CHECK(has_word("a KX-TS-108 phone", U"kxts108"));
  CHECK(has_word("2 GB", U"2gb"));
  CHECK(has_word("\u5317\u4EAC\u5E02", U"\u4EAC\u5E02"));
  CHECK(detail::tokens_of("\u5317\u4EAC\u5E02").size() == 3 + 2);
}

TEST_CASE("The hashes of tokens are those that saved models have") {
  CHECK(detail::Token::of(U"kx9", true).bits == 0xD55068EEF37CDA37U);
  CHECK(detail::Token::of(U" \u0436a", false).bits == 0x0B71AD2332A0C3DCU);
}

TEST_CASE("Long texts keep the same sample of their tokens") {
  std::string text;
  for (int n = 0; n < 9000; ++n) text += detail::concat('w', n, ' ');
  const std::vector<detail::Token> all = detail::tokens_of(text);
  REQUIRE(all.size() == detail::most_tokens);
  const auto is_kept = [&](detail::Token token) {
    return token > all.back() || std::ranges::binary_search(all, token);
  };
  CHECK(std::ranges::all_of(detail::tokens_of(text.substr(0, text.find("w4000"))), is_kept));

  detail::Vocabulary vocabulary;
  for (const detail::Token token : all) vocabulary.add(token);
  CHECK(vocabulary.add(all[77]) == 77);
  CHECK(vocabulary.find(all.back()) == vocabulary.size() - 1);
  CHECK(vocabulary.find({all.back().bits + 4}) == -1);
}

}  // namespace mensura::test
