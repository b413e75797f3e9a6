#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

// What the name of a column says about it.

namespace mensura::detail {

class ColumnName {
 public:
  /// Its words are those of store_id, "Store ID" and StoreID alike.
  explicit ColumnName(std::string_view name) {
    const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
    const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
    for (char before = ' '; const char c : name) {
      if (is_small(c) || is_capital(c)) {
        if (!is_small(before) ? !is_capital(before) : is_capital(c)) words_.emplace_back();
        words_.back() += is_capital(c) ? static_cast<char>(c - 'A' + 'a') : c;
      }
      before = c;
    }
  }

  /// Its numbers are codes, whose order means nothing.
  [[nodiscard]] bool is_of_codes() const {
    return ends_in({"id", "zip", "zipcode", "postcode", "code"}) ||
           (!words_.empty() && words_[0] == "id");
  }

  /// It may say which thing or person a row is about.
  [[nodiscard]] bool is_like_id() const {
    if (is_of_codes() ||
        ends_in({"uuid", "guid", "key", "no", "nr", "num", "number", "index", "idx"}))
      return true;
    for (const std::string thing :
         {"patient", "subject", "participant", "person", "user", "customer", "client", "student",
          "speaker", "session", "row", "record"}) {
      if (ends_in({thing, thing + "id"})) return true;
    }
    return false;
  }

  /// It may say when a row was taken.
  [[nodiscard]] bool is_like_time() const {
    return ends_in({"date", "datetime", "time", "timestamp", "ts", "year", "month", "week", "day",
                    "hour", "epoch"}) ||
           (!words_.empty() && (words_[0] == "date" || words_[0] == "timestamp"));
  }

  /// Its values may name rows, for another file to refer to.
  [[nodiscard]] bool may_name_rows() const {
    return is_like_id() ||
           ends_in({"ids", "name", "names", "file", "filename", "path", "url", "image"});
  }

  /// It is a word that headers often have, and rows seldom.
  [[nodiscard]] bool is_usual() const {
    return may_name_rows() || is_like_time() ||
           ends_in({"title", "text",      "description",  "address", "category", "type",
                    "label", "labels",    "class",        "target",  "tag",      "tags",
                    "email", "embedding", "vector",       "city",    "country",  "company",
                    "brand", "product",   "manufacturer", "author",  "authors",  "surname",
                    "phone", "question",  "answer",       "comment", "sentence", "message"});
  }

 private:
  [[nodiscard]] bool ends_in(std::initializer_list<std::string_view> words) const {
    return !words_.empty() && std::ranges::count(words, words_.back()) > 0;
  }

  std::vector<std::string> words_;
};

}  // namespace mensura::detail
