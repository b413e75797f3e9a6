#pragma once

#include <climits>

#include <mensura/system/system_calls.hpp>

#ifdef MENSURA_POSIX
#include <iconv.h>
#endif

namespace mensura::detail::os {

#ifdef MENSURA_POSIX

/// Empty if the encoding is unknown, or the bytes are not in it.
inline std::optional<std::string> to_utf8(std::string_view bytes, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text(3 * bytes.size(), '\0');  // No byte grows to more.
  std::array places{const_cast<char*>(bytes.data()), text.data()};
  std::array left{bytes.size(), text.size()};
  iconv(converter, places.data(), left.data(), &places[1], &left[1]);
  iconv(converter, nullptr, nullptr, &places[1], &left[1]);  // Ends a pending character.
  iconv_close(converter);
  return left[0] == 0 ? std::optional(text.substr(0, text.size() - left[1])) : std::nullopt;
}

#else

/// A name ends in its code page, as windows-1252 and cp932 do, or is utf-16, latin1 or iso-8859-n.
inline std::optional<std::string> to_utf8(std::string_view bytes, const std::string& encoding) {
  int page = std::atoi(encoding.c_str() + (encoding.find_last_not_of("0123456789") + 1));
  if (page == 1 || encoding.find("8859") != std::string::npos) page += 28590;
  if (page < 8 || bytes.size() > INT_MAX / 3) return std::nullopt;
  std::wstring wide(bytes.size(), L'\0');
  int count = static_cast<int>(bytes.size());
  if (page == 16) {
    bytes.copy(reinterpret_cast<char*>(wide.data()), count);
    count /= 2;
  } else {
    count = MultiByteToWideChar(page == 8 ? CP_UTF8 : page, MB_ERR_INVALID_CHARS, bytes.data(),
                                count, wide.data(), count);
  }
  std::string text(3 * count, '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide.data(), count, text.data(),
                                  3 * count, nullptr, nullptr));
  return text.empty() ? std::nullopt : std::optional(text);
}

#endif

}  // namespace mensura::detail::os
