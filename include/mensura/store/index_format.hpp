#pragma once

#include <ostream>
#include <string>
#include <vector>

#include <mensura/data/sparse_arrays.hpp>
#include <mensura/search/point_store.hpp>
#include <mensura/search/row_ids.hpp>
#include <mensura/store/index_arrays.hpp>

// An index file as an .npz archive. Dense embeddings pass between the pages and the file with no
// copy of them all.

namespace mensura::detail {

/// The ids of an index file, whatever their type.
struct StoredIds {
  IdType type = IdType::numbers;
  Integers integers{};  ///< Those of uint64 by their bits.
  std::vector<std::string> texts{};
};

/// All of an index file but its model.
template <Real S>
struct StoredIndex {
  PointStore<S> store;
  RowNumbers numbers;
  StoredIds ids;
};

/// The name of the archive's first member.
inline constexpr std::string_view index_mark = "index_format_version.npy";

/// `model` is a `model_bundle`. Throws DataError for contents that do not suit the rows.
template <Real S>
void write_index(std::ostream& out, const Bundle& model, const StoredIndex<S>& index, Index width,
                 const IndexContents& contents) {
  const auto& [store, numbers, ids] = index;
  check_contents(contents, store.size());
  IndexArrays arrays;
  arrays.bundle.set_part("model", model);
  arrays.set_integers("numbers", {numbers.values.begin(), numbers.values.end()});
  arrays.bundle.set_integer("next_number", numbers.next);
  arrays.bundle.set_text("id_type", std::string(to_string(ids.type)));
  if (ids.type == IdType::text) arrays.set_texts("ids", ids.texts);
  set_contents(arrays, contents);
  if (store.is_sparse())
    set_nonzeros(arrays.bundle, "embeddings",
                 store.points_at(first_indices(store.size())).nonzeros());

  ZipWriter zip(out);
  zip.add(std::string(index_mark), {encode_npy({}, Integers{index_format_version})});
  add_arrays(zip, arrays.bundle);
  for (const auto& [name, bytes] : arrays.bytes)
    zip.add(name + ".npy", {encode_npy_header("|u1", {std::ssize(bytes)}), bytes});
  if (ids.type == IdType::int64 || ids.type == IdType::uint64) {
    std::string type = npy_type<std::int64_t>();
    if (ids.type == IdType::uint64) type[1] = 'u';
    zip.add("ids.npy",
            {encode_npy_header(type, {store.size()}), bytes_of<std::int64_t>(ids.integers)});
  }
  if (!store.is_sparse()) {
    const std::string header = encode_npy_header(npy_type<S>(), {store.size(), width});
    std::vector<std::string_view> pieces{header};
    for (const Page<S>& page : store.pages)
      pieces.push_back(bytes_of<S>(values_of(page.points->dense)));
    zip.add("embeddings.npy", pieces);
  }
  zip.finish();
}
MENSURA_COMPILED(write_index);

/// Throws FileError unless it is an index file's.
inline ZipDirectory index_directory(const InputFile& file) {
  if (!file.start().starts_with("PK"))
    file.refuse("is not an index file, which is an .npz archive");
  ZipDirectory directory = read_zip_directory(file);
  if (is_model_archive(directory)) file.refuse("is a model file, not an index file");
  if (!is_index_archive(directory)) file.refuse("is an .npz archive, but no index file");
  return directory;
}

inline IndexInfo read_index_info(const InputFile& file) {
  const ZipDirectory directory = index_directory(file);
  Bundle bundle;
  for (const char* const name : {"index_format_version", "model.precision", "id_type"}) {
    if (const ZipMember* const member = find_array(directory, name))
      read_array(file, *member, bundle);
  }
  return naming_file(file, [&]() -> IndexInfo {
    const int version =
        checked_version(bundle.integer("index_format_version"), index_format_version);
    for (const IdType type : {IdType::numbers, IdType::int64, IdType::uint64, IdType::text}) {
      if (bundle.text("id_type") == to_string(type))
        return {version, bundle.text("model.precision") == "double", type};
    }
    fail<DataError>("its type of id, ", quoted_text(bundle.text("id_type")), ", is not known");
  });
}

/// All but dense embeddings.
inline IndexArrays read_index_arrays(const InputFile& file, const ZipDirectory& directory) {
  IndexArrays arrays;
  for (const ZipMember& member : directory) {
    if (member.name.ends_with(".bytes.npy") && !member.name.starts_with("model.")) {
      const std::string bytes = read_npz_member(file, member);
      const NpyHeader header =
          parse_npy_header(bytes, bytes.size(), concat(file.name(), ", ", member.name));
      arrays.bytes[member.name.substr(0, member.name.size() - 4)] =
          bytes.substr(header.data_offset);
    } else if (&member != find_array(directory, "embeddings")) {
      read_array(file, member, arrays.bundle);
    }
  }
  return arrays;
}

/// Reads each byte once, a page at a time on all workers.
template <Real S>
PointStore<S> read_points(const InputFile& file, const ZipMember& member, Index rows, Index width,
                          const Workers& workers) {
  const std::string start =
      file.read(member.offset, std::min<std::uint64_t>(member.size, longest_npy_header));
  if (member.method != 0)
    file.refuse("is a compressed index; write it with numpy.savez, not savez_compressed");
  const NpyHeader header =
      parse_npy_header(start, member.size, concat(file.name(), ", ", member.name));
  if (header.kind != 'f' || header.fortran_order || header.shape != std::vector{rows, width})
    fail<DataError>("array \"embeddings\" must hold ", rows, " x ", width,
                    " real numbers, row by row");

  struct Piece {
    std::uint32_t crc;
    std::uint64_t size;
    bool is_finite;
  };
  std::vector<Piece> pieces(ceil_divide(rows, points_per_page));
  const std::uint64_t row_size = width * header.item_size;
  const auto read = [&](Block block, const Workers&) -> Points<S> {
    Matrix<S> out(block.size, width);
    const std::string bytes = file.read(member.offset + header.data_offset + block.first * row_size,
                                        out.rows() * row_size);
    decode_npy_numbers(header, bytes, out.data());
    const bool is_sound = all_finite<S>(values_of(out));
    if (!is_sound) std::ranges::fill(values_of(out), S(0));  // The checksum may tell why.
    pieces[block.index] = {crc32(bytes), bytes.size(), is_sound};
    return out;
  };
  PointStore<S> store = with_added<S>({.is_euclidean = true},
                                      {rows, static_cast<double>(rows * width), read}, workers);
  std::uint32_t crc = crc32(std::string_view(start).substr(0, header.data_offset));
  for (const Piece& piece : pieces) crc = crc32_joined(crc, piece.crc, piece.size);
  check_npz_member(file, member, crc);
  if (!std::ranges::all_of(pieces, &Piece::is_finite))
    fail<DataError>("array \"embeddings\" holds a number that is not finite in this precision");
  return store;
}

inline RowNumbers numbers_in(const IndexArrays& arrays) {
  const std::int64_t next = arrays.bundle.integer("next_number");
  check_between(static_cast<double>(next), 0, 0x1p62, "array \"next_number\"");
  const Integers& numbers = arrays.integers_below("numbers", next);
  if (std::ranges::adjacent_find(numbers, std::greater_equal{}) != numbers.end())
    fail<DataError>("array \"numbers\" must ascend");
  return {{numbers.begin(), numbers.end()}, next};
}

template <Real S>
struct LoadedIndex {
  AnyMetric<S> metric;
  StoredIndex<S> index;
  IndexContents contents;
};

template <Real S>
LoadedIndex<S> read_index(const InputFile& file, const Workers& workers) {
  StoredIds ids{read_index_info(file).id_type};
  const ZipDirectory directory = index_directory(file);
  const IndexArrays arrays = read_index_arrays(file, directory);
  ModelFile<S> model = decode_model<S>(arrays.bundle.part("model"), file.name());
  return naming_file(file, [&]() -> LoadedIndex<S> {
    RowNumbers numbers = numbers_in(arrays);
    const Index rows = std::ssize(numbers.values);
    if (ids.type == IdType::text) {
      ids.texts = arrays.texts("ids");
    } else if (ids.type != IdType::numbers) {
      ids.integers = arrays.bundle.integers("ids");
    }
    IndexContents contents = contents_in(arrays, std::move(model.metadata));
    check_contents(contents, rows);
    const ZipMember* const embeddings = find_array(directory, "embeddings");
    const Index width = model.metric.output_dimension();
    PointStore<S> store =
        embeddings != nullptr
            ? read_points<S>(file, *embeddings, rows, width, workers)
            : store_of<S>(nonzeros_in<S>(arrays.bundle, "embeddings", width), workers);
    check_one_per_row(store.size(), rows, "embeddings");
    file.check_unchanged();
    return {
        model.metric, {std::move(store), std::move(numbers), std::move(ids)}, std::move(contents)};
  });
}
MENSURA_COMPILED(read_index);

}  // namespace mensura::detail
