#pragma once

#include <sstream>

#include <mensura/store/npy_format.hpp>
#include <mensura/store/zip.hpp>

// A bundle as an uncompressed zip archive of .npy files.

namespace mensura::detail {

/// Of a model file: zip's own limit without its 64-bit extension.
inline constexpr double largest_npz = 0x1p32 - 1;

inline void add_arrays(ZipWriter& zip, const Bundle& bundle) {
  for (const auto& [key, array] : bundle.arrays()) zip.add(key + ".npy", {encode_npy(array)});
}

inline void write_npz(std::ostream& out, const Bundle& bundle) {
  ZipWriter zip(out);
  add_arrays(zip, bundle);
  zip.finish();
}

inline std::string encode_npz(const Bundle& bundle) {
  std::ostringstream out;
  out.exceptions(std::ios::badbit);  // Or it would swallow a lack of memory.
  write_npz(out, bundle);
  std::string archive = std::move(out).str();
  if (static_cast<double>(archive.size()) > largest_npz || bundle.arrays().size() >= 0xFFFF)
    fail<FileError>("the model is beyond a model file's limits of 4 GiB and 65,534 arrays");
  return archive;
}

inline const ZipMember* find_array(const ZipDirectory& directory, const std::string& name) {
  const auto member = std::ranges::find(directory, name + ".npy", &ZipMember::name);
  return member == directory.end() ? nullptr : &*member;
}

inline bool is_model_archive(const ZipDirectory& directory) {
  return find_array(directory, "format_version") != nullptr;
}

inline bool is_index_archive(const ZipDirectory& directory) {
  return find_array(directory, "index_format_version") != nullptr;
}

/// Throws FileError unless the member is an array with this checksum.
inline void check_npz_member(const InputFile& file, const ZipMember& member, std::uint32_t crc) {
  if (!member.name.ends_with(".npy")) file.refuse("is cut short or damaged");
  if (crc != member.crc) file.refuse("is damaged: an array's checksum is wrong");
}

/// The checked bytes of a member.
inline std::string read_npz_member(const InputFile& file, const ZipMember& member) {
  std::string bytes = read_zip_member(file, member);
  check_npz_member(file, member, crc32(bytes));
  return bytes;
}

inline void read_array(const InputFile& file, const ZipMember& member, Bundle& bundle) {
  const std::string bytes = read_npz_member(file, member);
  bundle.set(member.name.substr(0, member.name.size() - 4),
             decode_npy(bytes, concat(file.name(), ", ", member.name)));
}

inline Bundle read_arrays(const InputFile& file, const ZipDirectory& directory) {
  Bundle bundle;
  for (const ZipMember& member : directory) read_array(file, member, bundle);
  file.check_unchanged();
  return bundle;
}

/// Gives what `read()` does, and turns what that finds wrong with the contents into a FileError.
template <std::invocable Read>
auto naming_file(const InputFile& file, const Read& read) try {
  return read();
} catch (const FileError&) {
  throw;
} catch (const Stopped&) {
  throw;
} catch (const Error& error) {
  file.refuse(error.what());
}

/// Reads a model that `encode_npz` or `numpy.savez` wrote. Throws FileError for anything else,
/// without reading it whole.
inline Bundle decode_model_archive(const InputFile& file) {
  if (!file.start().starts_with("PK")) file.refuse("is not a model file, which is an .npz archive");
  const ZipDirectory directory = read_zip_directory(file);
  if (is_index_archive(directory)) file.refuse("is an index file, not a model file");
  if (!is_model_archive(directory)) file.refuse("is an .npz archive, but no model file");
  if (static_cast<double>(file.size()) > largest_npz)
    file.refuse("is larger than the limit of 4 GiB");
  return read_arrays(file, directory);
}

}  // namespace mensura::detail
