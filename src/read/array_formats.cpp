#include "array_formats.hpp"

namespace mensura::detail {
namespace {

Index vecs_row_length(const InputFile& file) {
  return static_cast<Index>(read_unsigned(std::string_view(file.start()).substr(0, 4)));
}

}  // namespace

ArrayFile open_npz_array(const InputFile& file, const std::optional<std::string>& wanted,
                         bool one_column) {
  const ZipDirectory directory = read_zip_directory(file);
  if (is_model_archive(directory) && !wanted) file.refuse("is a model file, and holds no rows");
  if (is_index_archive(directory) && !wanted) file.refuse("is an index file, not a file of rows");
  if (is_sparse_archive(directory) && !wanted) return {file, read_sparse_archive(file, directory)};
  const auto open = [&](const ZipMember& member) {
    const std::string name = concat(file.name(), ", ", member.name);
    if (member.method == 0) return ArrayFile(file, name, member.offset, member.size);
    return ArrayFile(InputFile::from_bytes(read_npz_member(file, member), name));
  };
  const auto has_shape = [&](const ZipMember& member) {
    try {
      const ArrayFile array = open(member);
      return array.rows() > 0 && array.is_one_column() == one_column;
    } catch (const FileError&) {  // Such as pickled objects, which are no obstacle to the others.
      if (member.method != 0) static_cast<void>(read_npz_member(file, member));  // But this is.
      return false;
    }
  };
  std::string names;
  std::vector<const ZipMember*> suited;
  for (const ZipMember& member : directory) {
    if (!member.name.ends_with(".npy")) {
      refuse_foreign_format(file);
      file.refuse("is not an .npz archive");
    }
    const std::string name = member.name.substr(0, member.name.size() - 4);
    names += (names.empty() ? "" : ", ") + name;
    if (wanted ? name == wanted : directory.size() == 1 || has_shape(member))
      suited.push_back(&member);
  }
  if (suited.size() == 1) {
    if (suited[0]->method == 0)
      check_npz_member(file, *suited[0], crc32(file, suited[0]->offset, suited[0]->size));
    return open(*suited[0]);
  }
  if (wanted) file.refuse(concat("has no array \"", *wanted, "\", only ", names));
  file.refuse(concat("has the arrays ", names, "; name one in the array option"));
}

std::optional<FileFormat> recognise_vecs(const InputFile& file) {
  const Index length = vecs_row_length(file);
  if (length < 1 || length > 1 << 19) return std::nullopt;  // UTF-16 text begins with a larger one.
  const auto has_rows_of = [&](std::uint64_t size) {
    if (file.size() == size) return true;
    return file.size() >= size + 4 && file.read(size, 4) == file.read(0, 4);
  };
  const std::uint64_t row_size = 4 + 4 * length;
  const bool has_bytes = has_rows_of(4 + length);
  if (!has_rows_of(row_size)) return has_bytes ? std::optional(FileFormat::bvecs) : std::nullopt;
  if (has_bytes && has_rows_of(2 * (4 + length))) return FileFormat::bvecs;
  const std::string_view start = file.start();
  for (std::size_t at = 0; at + 4 <= start.size(); at += 4) {
    const std::uint64_t exponent = read_unsigned(start.substr(at, 4)) >> 23U & 0xFFU;
    if (at % row_size != 0 && exponent > 7 && exponent < 255) return FileFormat::fvecs;
  }
  return FileFormat::ivecs;
}

ArrayFile open_vecs(const InputFile& file, FileFormat format) {
  const Index length = vecs_row_length(file);
  if (length < 1 || length > most_columns)
    file.refuse(
        concat("its first row has ", length, " numbers; it must have from 1 to ", most_columns));
  NpyHeader header{.kind = format == FileFormat::fvecs ? 'f' : 'i', .item_size = 4};
  if (format == FileFormat::bvecs) header = {.kind = 'u', .item_size = 1};
  const std::uint64_t row_size = 4 + length * header.item_size;
  if (file.size() % row_size != 0)
    file.refuse(
        concat("does not hold whole rows of ", length, " numbers; it is cut short or damaged"));
  header.shape = {static_cast<Index>(file.size() / row_size), length};
  header.count = header.shape[0] * length;
  return ArrayFile::of_counted_rows(file, std::move(header));
}

}  // namespace mensura::detail
