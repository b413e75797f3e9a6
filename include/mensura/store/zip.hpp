#pragma once

#include <ostream>
#include <string>
#include <vector>

#include <mensura/store/bytes.hpp>
#include <mensura/store/crc32.hpp>
#include <mensura/store/inflate.hpp>

// Zip archives, with their 64-bit extension. They are written without compression.

namespace mensura::detail {

struct ZipMember {
  std::string name;
  std::uint64_t offset = 0;  ///< Of its contents.
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  std::uint64_t method = 0;  ///< 0 if it is stored as it is.
  std::uint64_t unpacked_size = 0;
};

using ZipDirectory = std::vector<ZipMember>;

/// Reads only the directory and the members' headers. Throws FileError.
inline ZipDirectory read_zip_directory(const InputFile& file) {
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

  ZipDirectory directory;
  double to_unpack = 0;
  for (std::uint64_t total_size = 0; count > 0; --count) {
    require(file.read(entry, 4) == "PK\1\2");
    ZipMember member{file.read(entry + 46, number(entry + 28, 2))};
    const std::uint64_t extra = entry + 46 + member.name.size();
    // A field of all ones stands for the next 8 bytes of the 64-bit extension, whose tag is 1.
    const std::uint64_t extra_end = extra + number(entry + 30, 2);
    std::uint64_t wide = extra + 4;
    while (wide <= extra_end && number(wide - 4, 2) != 1) wide += number(wide - 2, 2) + 4;
    const auto field = [&](std::uint64_t at) {
      if (number(entry + at, 4) != 0xFFFFFFFF) return number(entry + at, 4);
      require(wide + 8 <= extra_end);
      return number(std::exchange(wide, wide + 8), 8);
    };
    member.unpacked_size = field(24);
    member.size = field(20);
    const std::uint64_t header = field(42);
    member.crc = static_cast<std::uint32_t>(number(entry + 16, 4));
    member.method = number(entry + 10, 2);
    require(header < end && file.read(header + 30, member.name.size()) == member.name);
    member.offset = header + 30 + member.name.size() + number(header + 28, 2);
    // Members that overlap could claim any size.
    require(member.size <= file.size() - total_size && member.offset + member.size <= file.size());
    require(member.method != 0 || member.size == member.unpacked_size);
    to_unpack += member.method != 0 ? static_cast<double>(member.unpacked_size) : 0;
    total_size += member.size;
    entry = extra_end + number(entry + 32, 2);
    directory.push_back(std::move(member));
  }
  require(entry == end);
  if (to_unpack > 0 && to_unpack > most_unpacked_bytes(file.size()))
    refuse_unpacked_size(file.name(), most_unpacked_bytes(file.size()));
  return directory;
}

/// Its checksum is not tested.
inline std::string read_zip_member(const InputFile& file, const ZipMember& member) {
  constexpr std::uint64_t deflate = 8;
  std::string bytes = file.read(member.offset, member.size);
  if (member.method == 0) return bytes;
  if (member.method != deflate) file.refuse("is damaged, or is compressed as NumPy never does");
  return inflate(file.name(), bytes, Packing::zip_member, member.unpacked_size,
                 static_cast<double>(member.unpacked_size));
}

/// Writes an archive from front to back, so that the stream may be a pipe.
class ZipWriter {
 public:
  /// Sizes and offsets from `wide_from` on take the 64-bit extension. Only tests lower it.
  explicit ZipWriter(std::ostream& out, std::uint64_t wide_from = all_ones)
      : out_(&out), wide_from_(wide_from) {}

  /// A member whose contents are these pieces, one after another.
  void add(const std::string& name, const std::vector<std::string_view>& pieces) {
    if (name.size() > 0xFFFF) fail<FileError>("an array's name is longer than 65,535 bytes");
    std::uint64_t size = 0;
    std::uint32_t crc = 0;
    for (const std::string_view piece : pieces) {
      size += piece.size();
      crc = crc32(piece, crc);
    }
    const bool is_wide = std::max(size, written_) >= wide_from_;
    const std::uint64_t version = is_wide ? 45 : 20;
    constexpr std::uint64_t utf8_names = 0x800;
    constexpr std::uint64_t first_of_1980 =
        0x21;  // A fixed date, so that equal data gives equal files.
    const Field short_size{is_wide ? all_ones : size, 4};
    // What the two headers of a member share. The method is 0: stored.
    const std::string entry = fields({{version, 2},
                                      {utf8_names, 2},
                                      {0, 4},
                                      {first_of_1980, 2},
                                      {crc, 4},
                                      short_size,
                                      short_size,
                                      {name.size(), 2}});
    const std::string local = is_wide ? fields({{1, 2}, {16, 2}, {size, 8}, {size, 8}}) : "";
    const std::string central =
        is_wide ? fields({{1, 2}, {24, 2}, {size, 8}, {size, 8}, {written_, 8}}) : "";
    directory_ +=
        concat("PK\1\2", fields({{version, 2}}), entry,
               fields({{central.size(), 2}, {0, 6}, {0, 4}, {is_wide ? all_ones : written_, 4}}),
               name, central);
    write(concat("PK\3\4", entry, fields({{local.size(), 2}}), name, local));
    for (const std::string_view piece : pieces) write(piece);
    ++count_;
  }

  /// Writes the directory.
  void finish() {
    const std::uint64_t start = written_;
    write(directory_);
    const bool is_wide = start >= wide_from_ || count_ >= 0xFFFF;
    if (is_wide) {
      write(concat("PK\6\6",
                   fields({{44, 8},
                           {45, 2},
                           {45, 2},
                           {0, 8},
                           {count_, 8},
                           {count_, 8},
                           {directory_.size(), 8},
                           {start, 8}}),
                   "PK\6\7", fields({{0, 4}, {written_, 8}, {1, 4}})));
    }
    const Field count{is_wide ? 0xFFFF : count_, 2};
    write("PK\5\6" + fields({{0, 4},
                             count,
                             count,
                             {directory_.size(), 4},
                             {is_wide ? all_ones : start, 4},
                             {0, 2}}));
  }

 private:
  static constexpr std::uint64_t all_ones = 0xFFFFFFFF;

  struct Field {
    std::uint64_t value;
    int size;
  };

  static std::string fields(std::initializer_list<Field> all) {
    std::string bytes;
    for (const auto [value, size] : all) append_little_endian(bytes, value, size);
    return bytes;
  }

  void write(std::string_view bytes) {
    out_->write(bytes.data(), std::ssize(bytes));
    written_ += bytes.size();
  }

  std::ostream* out_;
  std::uint64_t wide_from_;
  std::string directory_;
  std::uint64_t written_ = 0;
  std::uint64_t count_ = 0;
};

}  // namespace mensura::detail
