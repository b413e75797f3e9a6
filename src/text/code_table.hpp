#pragma once

#include <cstdlib>
#include <span>
#include <string>
#include <unordered_map>

#include <mensura/core/version.hpp>

namespace mensura::detail {

/// One of the tables in unicode_data.hpp: a few values for each of some code points.
class CodeTable {
 public:
  /// An entry is FIRST=A,B,C in hexadecimal. With FIRST-LAST, all of that range have those values;
  /// with FIRST+LAST, the last value counts up with the code point.
  explicit CodeTable(std::span<const char* const> lines) {
    for (const char* at : lines) {
      const auto number = [&] {
        char* end = nullptr;
        const auto value = static_cast<char32_t>(std::strtoul(at, &end, 16));
        at = end;
        return value;
      };
      while (*at != '\0') {
        const char32_t first = number();
        const bool counts_up = *at == '+';
        const char32_t last = *at++ == '=' ? first : number();
        std::u32string values;
        for (at += *at == '=' ? 1 : 0; *at != ' ' && *at != '\0'; at += *at == ',' ? 1 : 0)
          values += number();
        for (char32_t code = first; code <= last; ++code) {
          values_[code] = values;
          if (counts_up) ++values.back();
        }
      }
    }
  }

  /// Null if the table does not have it.
  [[nodiscard]] const std::u32string* find(char32_t code) const {
    const auto entry = values_.find(code);
    return entry == values_.end() ? nullptr : &entry->second;
  }

 private:
  std::unordered_map<char32_t, std::u32string> values_;
};

}  // namespace mensura::detail
