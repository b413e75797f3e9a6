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

  /// Throws DataError for one that `Id` cannot hold.
  template <RowId Id>
  [[nodiscard]] std::vector<Id> as() const {
    if constexpr (std::integral<Id>) {
      if (type == IdType::text)
        fail<DataError>("its ids are text; load it with std::string as the id");
    } else {
      if (type == IdType::text) return texts;
    }
    std::vector<Id> ids;
    const auto add = [&](std::integral auto id) {
      if constexpr (std::integral<Id>) {
        if (!std::in_range<Id>(id))
          fail<DataError>("its id ", id, " needs the type that it was saved with, ",
                          to_string(type));
        ids.push_back(static_cast<Id>(id));
      } else {
        ids.push_back(std::to_string(id));
      }
    };
    for (const std::int64_t bits : integers)
      type == IdType::uint64 ? add(static_cast<std::uint64_t>(bits)) : add(bits);
    return ids;
  }
};

/// All of an index file but its model.
template <Real S>
struct StoredIndex {
  std::vector<PointStore<S>> stores;  ///< Of each partition; or just one.
  RowNumbers numbers;                 ///< They ascend within each.
  StoredIds ids;
};

/// The name of the archive's first member.
inline constexpr std::string_view index_mark = "index_format_version.npy";

/// `model` is a `model_bundle`. Throws DataError for contents that do not suit the rows.
template <Real S>
void write_index(std::ostream& out, const Bundle& model, const StoredIndex<S>& index, Index width,
                 const IndexContents& contents) {
  const auto& [stores, numbers, ids] = index;
  const Index rows = std::ssize(numbers.values);
  const bool is_sparse = std::ranges::any_of(stores, &PointStore<S>::is_sparse);
  check_contents(contents, rows);
  if (rows > 0 && contents.partitions.empty() && contents.metadata.note(Metadata::partition_note))
    fail<DataError>("the model has partitions, which only a Model keeps apart");
  IndexArrays arrays;
  arrays.bundle.set_part("model", model);
  arrays.set_integers("numbers", {numbers.values.begin(), numbers.values.end()});
  arrays.bundle.set_integer("next_number", numbers.next);
  arrays.bundle.set_text("id_type", std::string(to_string(ids.type)));
  if (ids.type == IdType::text) arrays.set_texts("ids", ids.texts);
  set_contents(arrays, contents);
  SparseBlock<S> nonzeros(width);
  const std::string header = encode_npy_header(npy_type<S>(), {rows, width});
  std::vector<std::string_view> pieces{header};
  for (const PointStore<S>& store : stores) {
    store.pages.for_each([&](const Page<S>& page) {
      if (!is_sparse) return pieces.push_back(bytes_of<S>(values_of(page.points->dense)));
      const SparseBlock<S> own = Points<S>(*page.points).nonzeros();
      for (Index i = 0; i < own.rows(); ++i) nonzeros.add_row(own.row(i));
    });
  }
  if (is_sparse) set_nonzeros(arrays.bundle, "embeddings", nonzeros);

  ZipWriter zip(out);
  zip.add(std::string(index_mark), {encode_npy({}, Integers{index_format_version})});
  add_arrays(zip, arrays.bundle);
  for (const auto& [name, bytes] : arrays.bytes)
    zip.add(name + ".npy", {encode_npy_header("|u1", {std::ssize(bytes)}), bytes});
  if (ids.type == IdType::int64 || ids.type == IdType::uint64) {
    std::string type = npy_type<std::int64_t>();
    if (ids.type == IdType::uint64) type[1] = 'u';
    zip.add("ids.npy", {encode_npy_header(type, {rows}), bytes_of<std::int64_t>(ids.integers)});
  }
  if (!is_sparse) zip.add("embeddings.npy", pieces);
  zip.finish();
}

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

template <Real S>
PointStore<S> served_store(const NewPoints<S>& points, const Workers& workers) {
  return with_added<S>({.is_euclidean = true, .is_served = true}, points, workers);
}

/// A store for each of these `runs` of rows. It reads each byte once, a page at a time on all
/// workers.
template <Real S>
std::vector<PointStore<S>> read_points(const InputFile& file, const ZipMember& member,
                                       std::span<const Block> runs, Index width,
                                       const Workers& workers) {
  const Index rows = runs.back().first + runs.back().size;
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
  std::vector<Piece> pieces;
  Index first_row = 0;    // Of the run that is being read, and
  Index first_piece = 0;  // of its pieces.
  const std::uint64_t row_size = width * header.item_size;
  const auto read = [&](Block block, const Workers&) -> Points<S> {
    Matrix<S> out(block.size, width);
    const std::string bytes =
        file.read(member.offset + header.data_offset + (first_row + block.first) * row_size,
                  out.rows() * row_size);
    decode_npy_numbers(header, bytes, out.data());
    const bool is_sound = all_finite<S>(values_of(out));
    if (!is_sound) std::ranges::fill(values_of(out), S(0));  // The checksum may tell why.
    pieces[first_piece + block.index] = {crc32(bytes), bytes.size(), is_sound};
    return out;
  };
  std::vector<PointStore<S>> stores;
  for (const Block run : runs) {
    first_row = run.first;
    first_piece = std::ssize(pieces);
    pieces.resize(first_piece + ceil_divide(run.size, points_per_page));
    stores.push_back(
        served_store<S>({run.size, static_cast<double>(run.size * width), read}, workers));
  }
  std::uint32_t crc = crc32(std::string_view(start).substr(0, header.data_offset));
  for (const Piece& piece : pieces) crc = crc32_joined(crc, piece.crc, piece.size);
  check_npz_member(file, member, crc);
  if (!std::ranges::all_of(pieces, &Piece::is_finite))
    fail<DataError>("array \"embeddings\" holds a number that is not finite in this precision");
  return stores;
}

inline RowNumbers numbers_in(const IndexArrays& arrays) {
  const std::int64_t next = arrays.bundle.integer("next_number");
  check_between(static_cast<double>(next), 0, 0x1p62, "array \"next_number\"");
  const Integers& numbers = arrays.integers_below("numbers", next);
  return {{numbers.begin(), numbers.end()}, next};
}

/// The rows of each partition, or else all. Throws DataError unless their `numbers` ascend there,
/// and are all different.
inline std::vector<Block> runs_of(const IndexContents& contents, std::vector<Index> numbers) {
  std::vector<Block> runs;
  for (Index first = 0; const auto& partition : contents.partitions)
    runs.push_back(
        {std::ssize(runs), std::exchange(first, first + partition.second), partition.second});
  if (runs.empty()) runs.push_back({0, 0, std::ssize(numbers)});
  const bool do_ascend = std::ranges::all_of(runs, [&](Block run) {
    return std::ranges::is_sorted(std::span(numbers).subspan(run.first, run.size));
  });
  if (runs.size() > 1) std::sort(numbers.begin(), numbers.end());
  if (!do_ascend || std::ranges::adjacent_find(numbers) != numbers.end())
    fail<DataError>("array \"numbers\" must ascend");
  return runs;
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
    IndexContents contents = contents_in(arrays, std::move(model.metadata), rows);
    check_contents(contents, rows);
    const ZipMember* const embeddings = find_array(directory, "embeddings");
    const Index width = model.metric.output_dimension();
    const std::vector<Block> runs = runs_of(contents, numbers.values);
    std::vector<PointStore<S>> stores;
    if (embeddings != nullptr) {
      stores = read_points<S>(file, *embeddings, runs, width, workers);
    } else {
      const Points<S> all = nonzeros_in<S>(arrays.bundle, "embeddings", width);
      check_one_per_row(all.rows(), rows, "embeddings");
      for (const Block run : runs)
        stores.push_back(
            served_store(NewPoints<S>::of(all.middle_rows(run.first, run.size)), workers));
    }
    file.check_unchanged();
    return {
        model.metric, {std::move(stores), std::move(numbers), std::move(ids)}, std::move(contents)};
  });
}

}  // namespace mensura::detail
