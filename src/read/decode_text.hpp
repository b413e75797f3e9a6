#pragma once

#include <mensura/core/utf8.hpp>

#include "foreign_formats.hpp"
#include "to_utf8.hpp"

namespace mensura::detail {

/// A text file as UTF-8, without its byte order mark. Throws FileError if it is no text in that
/// encoding, or in the one that is named.
inline Bytes decode_text(const InputFile& file, const std::optional<std::string>& encoding) {
  const std::string_view start = file.start();
  refuse_foreign_format(file);
  const auto check = [&](std::string_view all) {
    const auto is_ascii = [](unsigned char c) { return c > 0 && c < 0x80; };
    for (std::string_view text = all;
         !(text = {std::ranges::find_if_not(text, is_ascii), text.end()}).empty();) {
      const char32_t c = take_code_point(text);
      if (c == 0 || is_stray_byte(c))
        fail<FileError>(file.name(), ", line ",
                        1 + std::ranges::count(all.substr(0, all.size() - text.size()), '\n'),
                        ": is binary data, or text that is not UTF-8; name its encoding, such as "
                        "windows-1252 or utf-16, in the encoding option");
    }
  };
  if (!encoding && start.find('\0') != std::string_view::npos)
    check(start);  // Spares reading it all.
  Bytes bytes = file.read_all();
  if (encoding) {
    std::optional<std::string> text = os::to_utf8(bytes.view, *encoding);
    if (!text)
      file.refuse(concat("is not text in ", quoted_text(*encoding),
                         ", or this system does not know what the encoding option names"));
    bytes = Bytes(std::move(*text));
  }
  check(bytes.view);
  if (bytes.view.starts_with("\xEF\xBB\xBF")) bytes.view.remove_prefix(3);
  return bytes;
}

}  // namespace mensura::detail
