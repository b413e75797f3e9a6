#pragma once

#include <mensura/io/npy_format.hpp>
#include <mensura/io/zip.hpp>

// A bundle as an uncompressed zip archive of .npy files. Zip's checksums cover only the contents,
// so the archive's comment holds one more, of everything before it.

namespace mensura::detail {

/// Zip's own limit without its 64-bit extension.
inline constexpr double largest_npz = 0x1p32 - 1;
inline constexpr std::string_view npz_comment_prefix = "crc32 ";

inline constexpr std::size_t npz_comment_size = npz_comment_prefix.size() + 10;

MENSURA_LAZY
std::string npz_comment(std::uint32_t crc) {
  std::string comment = concat(npz_comment_prefix, crc);
  comment.resize(npz_comment_size, ' ');
  return comment;
}

struct ZipField {
  std::uint64_t value;
  int size;
};

MENSURA_LAZY
void append_fields(std::string& bytes, std::initializer_list<ZipField> fields) {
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
  archive += npz_comment(crc32(archive));
  if (static_cast<double>(archive.size()) > largest_npz || count >= 0xFFFF) {
    fail<FileError>("the model is beyond a model file's limits of 4 GiB and 65,534 arrays");
  }
  return archive;
}
MENSURA_COMPILED_LAZY(encode_npz);

MENSURA_LAZY
bool is_model_archive(const ZipDirectory& directory) {
  return std::ranges::count(directory.members, "format_version.npy", &ZipMember::name) > 0;
}

/// Throws FileError unless the member is an array that is stored as it is, and undamaged.
MENSURA_LAZY
void check_npz_member(const InputFile& file, const ZipMember& member) {
  if (member.is_compressed)
    file.refuse("is compressed; write it with numpy.savez, not savez_compressed");
  if (!member.name.ends_with(".npy")) file.refuse("is cut short or damaged");
  if (crc32(file, member.offset, member.size) != member.crc)
    file.refuse("is damaged: an array's checksum is wrong");
}

/// Reads a model that `encode_npz` or `numpy.savez` wrote. Throws FileError for anything else,
/// without reading it whole.
MENSURA_LAZY
Bundle decode_model_archive(const InputFile& file) {
  if (!file.start().starts_with("PK")) file.refuse("is not a model file, which is an .npz archive");
  const ZipDirectory directory = read_zip_directory(file);
  if (!is_model_archive(directory)) file.refuse("is an .npz archive, but no model file");
  if (static_cast<double>(file.size()) > largest_npz)
    file.refuse("is larger than the limit of 4 GiB");
  const std::string& comment = directory.comment;
  if (!comment.empty() && comment != npz_comment(crc32(file, 0, file.size() - comment.size())))
    file.refuse("is damaged: its checksum is wrong");
  Bundle bundle;
  for (const ZipMember& member : directory.members) {
    check_npz_member(file, member);
    bundle.set(
        member.name.substr(0, member.name.size() - 4),
        decode_npy(file.read(member.offset, member.size), concat(file.name(), ", ", member.name)));
  }
  file.check_unchanged();
  return bundle;
}
MENSURA_COMPILED_LAZY(decode_model_archive);

}  // namespace mensura::detail
