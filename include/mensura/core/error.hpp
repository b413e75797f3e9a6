#pragma once

#include <concepts>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace mensura {

/// The base of everything that the library throws. The message names the argument, the place in
/// it, and the rule that it breaks. Rows and columns count from 0, lines of a file from 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An option is out of range, contradicts another, or asks for more memory than there is.
class OptionError : public Error {
 public:
  using Error::Error;
};

/// Rows, supervision or a model's parameters break a rule.
class DataError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read or written, or does not hold what it should.
class FileError : public Error {
 public:
  using Error::Error;
};

namespace detail {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Throws `E`, with `parts` joined as its message.
template <std::derived_from<Error> E, class... Parts>
[[noreturn]] void fail(Parts... parts) {
  // By value, so that string literals of every length share one instantiation.
  throw E(concat(parts...));
}

}  // namespace detail
}  // namespace mensura
