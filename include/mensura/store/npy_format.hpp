#pragma once

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include <mensura/core/bundle.hpp>
#include <mensura/core/utf8.hpp>
#include <mensura/store/bytes.hpp>
#include <mensura/store/input_file.hpp>

// NumPy's .npy format, versions 1 to 3, to and from bytes in memory.

namespace mensura::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr std::size_t longest_npy_header = 1 << 16;

struct NpyHeader {
  char kind = 'f';  ///< NumPy's: f, i, u, b, U or S.
  std::size_t item_size = 0;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<Index> shape{};
  Index count = 1;
  std::size_t data_offset = 0;

  [[nodiscard]] bool is_text() const { return kind == 'U' || kind == 'S'; }
};

/// What follows `'key':` in the header's Python dictionary.
inline std::string_view npy_field(std::string_view dictionary, std::string_view key,
                                  const std::string& name) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t value = dictionary.find_first_not_of(": ", colon);
  if (value == std::string_view::npos) fail<FileError>(name, ": its header has no ", key);
  return dictionary.substr(value);
}

inline void parse_npy_type(std::string_view field, const std::string& name, NpyHeader& header) {
  if (field.starts_with('[')) fail<FileError>(name, ": holds records; save a plain array instead");
  const std::string_view type =
      field.substr(1, std::min<std::size_t>(field.find(field[0], 1) - 1, 16));
  if (type.size() >= 2 && type[1] == 'O') {
    fail<FileError>(name,
                    ": holds pickled Python objects, which are not read; save it with "
                    "astype(float) or astype(str)");
  }
  std::uint32_t size = 0;
  if (type.size() >= 3) std::from_chars(&type[2], type.data() + type.size(), size);
  header.kind = size > 0 ? type[1] : '?';
  header.big_endian = type.starts_with('>');
  header.item_size = std::size_t{size} * (header.kind == 'U' ? 4 : 1);
  const bool is_word = size <= 8 && std::has_single_bit(size);
  const bool is_known =
      header.is_text() || (header.kind == 'f' && is_word && size > 1) ||
      (std::string_view("iub").find(header.kind) != std::string_view::npos && is_word);
  if (!is_known) fail<FileError>(name, ": its type ", type, " is not one that can be read");
}

inline void parse_npy_shape(std::string_view field, const std::string& name, NpyHeader& header) {
  if (!field.starts_with('(') || field.find(')') == std::string_view::npos) {
    fail<FileError>(name, ": the shape in its header is damaged");
  }
  field = field.substr(1, field.find(')') - 1);
  constexpr Index largest_axis = Index{1} << 40;
  for (std::size_t at = 0; (at = field.find_first_not_of(", L", at)) != std::string_view::npos;) {
    Index length = -1;
    at = std::from_chars(&field[at], field.data() + field.size(), length).ptr - field.data();
    if (length < 0 || length > largest_axis || header.shape.size() == 32) {
      fail<FileError>(name, ": the shape in its header is damaged");
    }
    header.shape.push_back(length);
  }
}

/// Reads the header at the `start` of a file of `file_size` bytes, and checks that the file is as
/// long as the header claims. So nothing is allocated on the header's word alone.
inline NpyHeader parse_npy_header(std::string_view start, std::uint64_t file_size,
                                  const std::string& name) {
  if (!start.starts_with(npy_magic) || start.size() < 12)
    fail<FileError>(name, ": is not a .npy file");
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3)
    fail<FileError>(name, ": .npy version ", version, " is not known");
  const std::size_t preamble = version == 1 ? 10 : 12;
  NpyHeader header;
  header.data_offset = preamble + read_unsigned(start.substr(8, preamble - 8));
  if (header.data_offset > std::min(start.size(), longest_npy_header)) {
    fail<FileError>(name, ": its header is cut short, or is longer than 64 KiB");
  }
  const std::string_view dictionary = start.substr(preamble, header.data_offset - preamble);
  parse_npy_type(npy_field(dictionary, "descr", name), name, header);
  header.fortran_order = npy_field(dictionary, "fortran_order", name).starts_with("True");
  parse_npy_shape(npy_field(dictionary, "shape", name), name, header);

  double count = std::ranges::count(header.shape, 0) > 0 ? 0 : 1;
  for (const Index length : header.shape)
    count = std::min(count * static_cast<double>(length), 1e100);
  const double claimed = count * static_cast<double>(header.item_size);
  if (claimed != static_cast<double>(file_size - header.data_offset)) {
    fail<FileError>(name, ": its header claims ", claimed, " bytes of data, but ",
                    file_size - header.data_offset, " follow; it is cut short or damaged");
  }
  header.count = static_cast<Index>(count);
  return header;
}

inline std::int64_t npy_integer(const NpyHeader& header, std::string_view item) {
  const std::uint64_t bits = read_unsigned(item, header.big_endian);
  const std::size_t spare = header.kind == 'i' ? 64 - 8 * item.size() : 0;
  return static_cast<std::int64_t>(bits << spare) >>
         spare;  // NOLINT(*-signed-bitwise): extends the sign
}

inline double npy_number(const NpyHeader& header, std::string_view item) {
  if (header.kind == 'i') return static_cast<double>(npy_integer(header, item));
  const std::uint64_t bits = read_unsigned(item, header.big_endian);
  if (header.kind != 'f') return static_cast<double>(bits);
  if (item.size() == 8) return std::bit_cast<double>(bits);
  if (item.size() == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(static_cast<std::uint16_t>(bits)));
}

/// A text item without its padding, or an integer item in decimal.
inline std::string npy_text(const NpyHeader& header, std::string_view item) {
  if (header.kind == 'i') return std::to_string(npy_integer(header, item));
  if (!header.is_text()) return std::to_string(read_unsigned(item, header.big_endian));
  std::string text(header.kind == 'U' ? "" : item);
  for (; header.kind == 'U' && !item.empty(); item.remove_prefix(4))
    append_utf8(text, read_unsigned(item.substr(0, 4), header.big_endian));
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

/// Converts a run of numeric items.
template <Real S>
void decode_npy_numbers(const NpyHeader& header, std::string_view bytes, S* out) {
  if (header.kind == 'f' && header.item_size == sizeof(S) &&
      header.big_endian == (std::endian::native == std::endian::big)) {
    if (!bytes.empty()) std::memcpy(out, bytes.data(), bytes.size());
    return;
  }
  for (std::size_t at = 0; at < bytes.size(); at += header.item_size) {
    *out++ = static_cast<S>(npy_number(header, bytes.substr(at, header.item_size)));
  }
}

/// Where the item that is number `index` in row-major order is stored.
inline Index npy_position(const NpyHeader& header, Index index) {
  if (!header.fortran_order) return index;
  Index position = 0;
  for (std::size_t axis = header.shape.size(); axis-- > 0;) {
    position = position * header.shape[axis] + index % header.shape[axis];
    index /= header.shape[axis];
  }
  return position;
}

inline Array decode_npy(std::string_view bytes, const std::string& name) {
  const NpyHeader header = parse_npy_header(bytes, bytes.size(), name);
  const auto decode = [&]<class T>(T (*convert)(const NpyHeader&, std::string_view)) {
    std::vector<T> values;
    values.reserve(header.count);
    for (Index i = 0; i < header.count; ++i) {
      const std::size_t at = header.data_offset + npy_position(header, i) * header.item_size;
      values.push_back(convert(header, bytes.substr(at, header.item_size)));
    }
    return Array{header.shape, std::move(values)};
  };
  if (header.is_text()) return decode(npy_text);
  if (header.kind != 'f') return decode(npy_integer);
  if (header.item_size == 8) return decode(npy_number);
  return decode(+[](const NpyHeader& h, std::string_view item) {
    return static_cast<float>(npy_number(h, item));
  });
}

/// NumPy's name for a number type as this machine stores it.
template <class T>
std::string npy_type() {
  return concat(std::endian::native == std::endian::big ? '>' : '<', std::integral<T> ? 'i' : 'f',
                sizeof(T));
}

inline std::string encode_npy_header(const std::string& type, const std::vector<Index>& shape) {
  std::string dictionary = "{'descr': '" + type + "', 'fortran_order': False, 'shape': (";
  for (const Index length : shape) dictionary += std::to_string(length) + ", ";
  dictionary += "), }";
  dictionary.resize(round_up(std::ssize(dictionary) + 11, 64) - 11, ' ');  // Aligns the data.
  std::string bytes(npy_magic);
  append_little_endian(bytes, 1, 2);
  append_little_endian(bytes, dictionary.size() + 1, 2);
  return bytes + dictionary + '\n';
}

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

inline std::string encode_npy(const std::vector<Index>& shape,
                              const std::vector<std::string>& texts) {
  std::vector<std::string> items(texts.size());
  std::size_t item_size = 4;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    for (std::string_view rest = texts[i]; !rest.empty();) {
      append_little_endian(items[i], take_code_point(rest), 4);
    }
    item_size = std::max(item_size, items[i].size());
  }
  std::string bytes = encode_npy_header(concat("<U", item_size / 4), shape);
  for (const std::string& item : items) bytes.append(item).append(item_size - item.size(), '\0');
  return bytes;
}

template <class T>
std::string encode_npy(const std::vector<Index>& shape, const std::vector<T>& numbers) {
  return encode_npy_header(npy_type<T>(), shape).append(bytes_of<T>(numbers));
}

inline std::string encode_npy(const Array& array) {
  return std::visit([&](const auto& values) { return encode_npy(array.shape, values); },
                    array.values);
}

}  // namespace mensura::detail
