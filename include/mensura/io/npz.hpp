#pragma once

#include <array>

#include <mensura/io/npy_format.hpp>

// A bundle as an uncompressed zip archive of .npy files. Zip's checksums cover only the contents,
// so the archive's comment holds one more, of everything before it.

namespace mensura::detail {

/// Zip's own limit without its 64-bit extension.
inline constexpr double largest_npz = 0x1p32 - 1;
inline constexpr std::string_view npz_comment_prefix = "crc32 ";

inline std::uint32_t crc32(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t i = 0; i < entries.size(); ++i) {
      entries[i] = i;
      for (int bit = 0; bit < 8; ++bit)
        entries[i] = entries[i] >> 1U ^ (entries[i] & 1U) * 0xEDB88320U;
    }
    return entries;
  }();
  std::uint32_t crc = ~0U;
  for (const char byte : bytes)
    crc = crc >> 8U ^ table[(crc ^ static_cast<unsigned char>(byte)) & 0xFFU];
  return ~crc;
}

inline constexpr std::size_t npz_comment_size = npz_comment_prefix.size() + 10;

inline std::string npz_comment(std::string_view archive) {
  std::string comment = concat(npz_comment_prefix, crc32(archive));
  comment.resize(npz_comment_size, ' ');
  return comment;
}

struct ZipField {
  std::uint64_t value;
  int size;
};

inline void append_fields(std::string& bytes, std::initializer_list<ZipField> fields) {
  for (const auto [value, size] : fields) append_little_endian(bytes, value, size);
}

MENSURA_LAZY
std::string encode_npz(const Bundle& bundle) {
  constexpr std::uint64_t zip_version = 20;
  constexpr std::uint64_t utf8_names = 0x800;
  constexpr std::uint64_t first_of_1980 =
      0x21;  // A fixed date, so that equal models are equal files.
  std::string archive;
  std::string directory;
  for (const auto& [key, array] : bundle.arrays()) {
    const std::string name = key + ".npy";
    const std::string contents = encode_npy(array);
    if (name.size() > 0xFFFF) fail<FileError>("an array's name is longer than 65,535 bytes");
    std::string entry;  // What the two headers of a member share. The method is 0: stored.
    append_fields(entry, {{zip_version, 2},
                          {utf8_names, 2},
                          {0, 4},
                          {first_of_1980, 2},
                          {crc32(contents), 4},
                          {contents.size(), 4},
                          {contents.size(), 4},
                          {name.size(), 2},
                          {0, 2}});
    append_fields(directory.append("PK\1\2"), {{zip_version, 2}});
    append_fields(directory.append(entry), {{0, 6}, {0, 4}, {archive.size(), 4}});
    directory.append(name);
    archive.append("PK\3\4").append(entry).append(name).append(contents);
  }
  const std::size_t start = archive.size();
  const std::size_t count = bundle.arrays().size();
  append_fields(
      archive.append(directory).append("PK\5\6"),
      {{0, 4}, {count, 2}, {count, 2}, {directory.size(), 4}, {start, 4}, {npz_comment_size, 2}});
  archive += npz_comment(archive);
  if (static_cast<double>(archive.size()) > largest_npz || count >= 0xFFFF) {
    fail<FileError>("the model is beyond a model file's limits of 4 GiB and 65,534 arrays");
  }
  return archive;
}
MENSURA_COMPILED_LAZY(encode_npz);

/// Reads what `encode_npz` or `numpy.savez` wrote. Throws FileError for anything else.
MENSURA_LAZY
Bundle decode_npz(std::string_view archive, const std::string& name) {
  const auto require = [&](bool holds, const char* otherwise) {
    if (!holds) fail<FileError>(name, ": ", otherwise);
  };
  const char* const damaged = "is cut short or damaged";
  const auto slice = [&](std::size_t at, std::size_t size) {
    require(at <= archive.size() && size <= archive.size() - at, damaged);
    return archive.substr(at, size);
  };
  const auto number = [&](std::size_t at, std::size_t size) {
    return read_unsigned(slice(at, size));
  };

  require(archive.starts_with("PK"), "is not a model file, which is an .npz archive");
  constexpr std::size_t end_size = 22;
  std::size_t end = archive.size() - end_size;
  if (slice(end, 4) != "PK\5\6" || number(end + 20, 2) != 0) {
    end -= npz_comment_size;
    require(slice(end, 4) == "PK\5\6", damaged);
    require(archive.ends_with(npz_comment(slice(0, end + end_size))),
            "is damaged: its checksum is wrong");
  }

  Bundle bundle;
  std::size_t entry = number(end + 16, 4);
  std::size_t total_size = 0;
  for (std::size_t left = number(end + 10, 2); left > 0; --left) {
    require(slice(entry, 4) == "PK\1\2", damaged);
    require(number(entry + 10, 2) == 0, "is compressed; a model file is not (use numpy.savez)");
    const std::string_view member = slice(entry + 46, number(entry + 28, 2));
    const std::size_t local = number(entry + 42, 4);
    require(member.ends_with(".npy") && slice(local + 30, member.size()) == member, damaged);
    const std::string_view contents =
        slice(local + 30 + member.size() + number(local + 28, 2), number(entry + 24, 4));
    total_size += contents.size();
    require(total_size <= archive.size(), damaged);  // Members that overlap could claim any size.
    require(crc32(contents) == number(entry + 16, 4), "is damaged: an array's checksum is wrong");
    bundle.set(std::string(member.substr(0, member.size() - 4)),
               decode_npy(contents, concat(name, ", ", member)));
    entry += 46 + member.size() + number(entry + 30, 2) + number(entry + 32, 2);
  }
  require(entry == end, damaged);
  return bundle;
}

}  // namespace mensura::detail
