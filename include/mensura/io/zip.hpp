#pragma once

#include <array>
#include <string>
#include <vector>

#include <mensura/io/unicode.hpp>

// The directory of a zip archive, with its 64-bit extension, and its checksum.

namespace mensura::detail {

/// `earlier` is the checksum of the bytes before these.
MENSURA_LAZY
std::uint32_t crc32(std::string_view bytes, std::uint32_t earlier = 0) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t i = 0; i < entries.size(); ++i) {
      entries[i] = i;
      for (int bit = 0; bit < 8; ++bit)
        entries[i] = entries[i] >> 1U ^ (entries[i] & 1U) * 0xEDB88320U;
    }
    return entries;
  }();
  std::uint32_t crc = ~earlier;
  for (const char byte : bytes)
    crc = crc >> 8U ^ table[(crc ^ static_cast<unsigned char>(byte)) & 0xFFU];
  return ~crc;
}

MENSURA_LAZY
std::uint32_t crc32(const InputFile& file, std::uint64_t offset, std::uint64_t size) {
  constexpr std::uint64_t chunk = 1 << 20;
  std::uint32_t crc = 0;
  for (std::uint64_t done = 0; done < size; done += chunk)
    crc = crc32(file.read(offset + done, std::min(chunk, size - done)), crc);
  return crc;
}

struct ZipMember {
  std::string name;
  std::uint64_t offset = 0;  ///< Of its contents.
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  bool is_compressed = false;
};

struct ZipDirectory {
  std::vector<ZipMember> members;
  std::string comment;
};

/// Reads only the directory and the members' headers. Throws FileError.
MENSURA_LAZY
ZipDirectory read_zip_directory(const InputFile& file) {
  const auto require = [&](bool holds) {
    if (!holds) file.refuse("is cut short or damaged");
  };
  const auto number = [&](std::uint64_t at, std::uint64_t size) {
    return read_unsigned(file.read(at, size));
  };
  // The end record has 22 bytes, the last two of which count those of the comment after it.
  const std::uint64_t tail_start = file.size() - std::min<std::uint64_t>(file.size(), 22 + 0xFFFF);
  const std::string tail = file.read(tail_start, file.size() - tail_start);
  const std::size_t mark = tail.rfind("PK\5\6", tail.size() - 22);
  require(tail.size() >= 22 && mark != std::string::npos);
  std::uint64_t end = tail_start + mark;
  require(end + 22 + number(end + 20, 2) == file.size());
  std::uint64_t count = number(end + 10, 2);
  std::uint64_t entry = number(end + 16, 4);
  if (end >= 20 && file.read(end - 20, 4) == "PK\6\7") {
    end = number(end - 12, 8);
    require(file.read(end, 4) == "PK\6\6");
    count = number(end + 32, 8);
    entry = number(end + 48, 8);
  }

  ZipDirectory directory{{}, tail.substr(mark + 22)};
  for (std::uint64_t total_size = 0; count > 0; --count) {
    require(file.read(entry, 4) == "PK\1\2");
    ZipMember member{file.read(entry + 46, number(entry + 28, 2))};
    const std::uint64_t extra = entry + 46 + member.name.size();
    // A field of all ones stands for the next 8 bytes of the 64-bit extension, which comes first.
    std::uint64_t wide = extra + 4;
    const auto field = [&](std::uint64_t at) {
      if (number(entry + at, 4) != 0xFFFFFFFF) return number(entry + at, 4);
      require(number(extra, 2) == 1);
      return number(std::exchange(wide, wide + 8), 8);
    };
    const std::uint64_t unpacked_size = field(24);
    member.size = field(20);
    const std::uint64_t header = field(42);
    member.crc = static_cast<std::uint32_t>(number(entry + 16, 4));
    member.is_compressed = number(entry + 10, 2) != 0;
    require(header < end && file.read(header + 30, member.name.size()) == member.name);
    member.offset = header + 30 + member.name.size() + number(header + 28, 2);
    // Members that overlap could claim any size.
    require(member.size <= file.size() - total_size && member.offset + member.size <= file.size());
    require(member.is_compressed || member.size == unpacked_size);
    total_size += member.size;
    entry = extra + number(entry + 30, 2) + number(entry + 32, 2);
    directory.members.push_back(std::move(member));
  }
  require(entry == end);
  return directory;
}

}  // namespace mensura::detail
