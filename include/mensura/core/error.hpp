#pragma once

#include <algorithm>
#include <concepts>
#include <initializer_list>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include <mensura/core/version.hpp>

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

/// There is no file at the path that was to be read.
class MissingFile : public FileError {
 public:
  using FileError::FileError;
};

/// `Control::stop` ended a call that has no partial result to give, such as a search.
class Stopped : public Error {
 public:
  Stopped() : Error("stopped on request") {}
};

namespace detail {

/// Anything that can be written to a stream. It borrows the value.
class Printable {
 public:
  template <class T>
  Printable(const T& value)  // NOLINT(*-explicit-*)
      : value_(&value),
        print_([](std::ostream& out, const void* x) { out << *static_cast<const T*>(x); }) {}
  Printable(const char* text)  // NOLINT(*-explicit-*): literals of every length share this
      : value_(text),
        print_([](std::ostream& out, const void* x) { out << static_cast<const char*>(x); }) {}

  void print(std::ostream& out) const { print_(out, value_); }

 private:
  const void* value_;
  void (*print_)(std::ostream&, const void*);
};

/// One function builds all messages, which keeps the many checks quick to compile.
inline std::string join(std::initializer_list<Printable> parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  for (const Printable& part : parts) part.print(text);
  return text.str();
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  return join({parts...});
}

/// A user's text for a message: in quotes, short, and on one line.
inline std::string quoted_text(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 60);
  while (size < text.size() && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80) ++size;
  std::string shown(text.substr(0, size));
  for (char& c : shown) c = static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  return concat('"', shown, size < text.size() ? "...\"" : "\"");
}

template <std::derived_from<Error> E>
[[noreturn]] void fail_with(std::initializer_list<Printable> parts) {
  throw E(join(parts));
}

/// Throws `E`, with `parts` joined as its message.
template <std::derived_from<Error> E, class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  fail_with<E>({parts...});
}

}  // namespace detail
}  // namespace mensura
