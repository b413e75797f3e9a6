#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/vector.h>

#include <Eigen/SparseCore>

#include <mensura/data/matches.hpp>
#include <mensura/data/tags.hpp>
#include <mensura/data/targets.hpp>
#include <mensura/model.hpp>
#include <mensura/table/arrow.hpp>

#include "calls.hpp"
#include "table/label_choice.hpp"

// From Python's arrays and lists to rows and supervision.

namespace bindings {

using mensura::Data;
using mensura::DataFrame;
using mensura::Index;
using mensura::Labels;
using mensura::Matrix;
using mensura::Supervision;
using mensura::Value;
using Texts = std::vector<std::string>;

template <class T>
using Array1 = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <class T>
using Array2 = nb::ndarray<const T, nb::ndim<2>, nb::device::cpu>;

/// The array's own memory, whatever its strides.
template <mensura::Real S>
auto view_of(const Array2<S>& array) {
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  return Eigen::Map<const Matrix<S>, 0, Strides>(array.data(), array.shape(0), array.shape(1),
                                                 Strides(array.stride(0), array.stride(1)));
}

/// The arrays of a valid CSR matrix of SciPy.
template <mensura::Real S>
auto view_of(const Array1<S>& values, const Array1<int>& columns, const Array1<int>& starts,
             Index width) {
  return Eigen::Map<const Eigen::SparseMatrix<S, Eigen::RowMajor>>(
      starts.size() - 1, width, values.size(), starts.data(), columns.data(), values.data());
}

/// It lives as long as `text` does. Raises UnicodeEncodeError at a lone surrogate.
inline std::string_view text_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* const bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

/// As Arrow would give it. Empty unless the cell is None, a text, a float, a bool or an int.
inline std::optional<Value> plain_value(nb::handle cell) {
  if (cell.is_none()) return Value();
  if (PyUnicode_Check(cell.ptr()) != 0) return Value::verbatim(text_of(cell));
  if (PyFloat_Check(cell.ptr()) != 0) return Value(nb::cast<double>(cell));
  if (PyBool_Check(cell.ptr()) != 0) return Value(nb::cast<bool>(cell) ? "True" : "False");
  if (PyLong_CheckExact(cell.ptr()) == 0) return {};
  std::int64_t whole = 0;
  return nb::try_cast(cell, whole) ? Value(whole) : Value(nb::str(cell).c_str());
}

/// `plain` turns any other object into one of those, or raises TypeError.
inline Data one_record(const nb::dict& cells, const nb::callable& plain) {
  DataFrame frame;
  frame.is_from_records = true;
  frame.set_source("record");
  for (const auto [name, cell] : cells) {
    const std::optional<Value> value = plain_value(cell);
    frame.add(std::string(text_of(name)),
              {value ? *value : plain_value(plain(cell)).value_or(Value())});
  }
  return {std::move(frame)};
}

inline Data arrow_table(const nb::capsule& stream, const std::string& file, bool has_names,
                        bool are_records) {
  auto* const batches = static_cast<ArrowArrayStream*>(stream.data("arrow_array_stream"));
  DataFrame frame = without_gil([&] { return mensura::from_arrow(*batches); });
  frame.is_file = !file.empty();
  frame.has_header = has_names;
  frame.is_from_records = are_records;
  if (frame.is_file) frame.set_source(file);
  return {std::move(frame)};
}

/// Each row of `items` has `Rows` row numbers, and `make` gets them with that row.
template <class List, std::size_t Rows, class Make>
List list_of(const Array2<double>& items, const Make& make) {
  std::vector<std::invoke_result_t<Make, std::array<Index, Rows>, Index>> all;
  for (Index i = 0; std::cmp_less(i, items.shape(0)); ++i) {
    std::array<Index, Rows> rows{};
    for (std::size_t j = 0; j < Rows; ++j) rows.at(j) = static_cast<Index>(items(i, j));
    all.push_back(make(rows, i));
  }
  return List(std::move(all));
}

template <mensura::Real S>
void bind_rows(nb::class_<Data>& data) {
  data.def_static(
      "dense", [](const Array2<S>& rows) { return Data(view_of(rows)); },
      nb::arg("rows").noconvert(), nb::keep_alive<0, 1>());
  data.def_static(
      "sparse",
      [](const Array1<S>& values, const Array1<int>& columns, const Array1<int>& starts,
         Index width) { return Data(view_of(values, columns, starts, width)); },
      nb::arg("values").noconvert(), nb::arg("columns"), nb::arg("starts"), nb::arg("width"));
}

inline void bind_data(nb::module_& module) {
  nb::class_<Data> data(module, "Data");
  data.def_static("file", [](const std::filesystem::path& path) { return Data(path); });
  data.def_static("record", one_record);
  data.def_static("arrow", arrow_table, nb::arg("stream"), nb::arg("file") = "",
                  nb::arg("has_names") = true, nb::arg("are_records") = false);
  bind_rows<float>(data);
  bind_rows<double>(data);
}

inline void bind_supervision(nb::module_& module) {
  using Items = const Array2<double>&;
  nb::class_<Supervision>(module, "Supervision")
      .def(nb::init<>())
      .def_static("labels", [](const Texts& texts) -> Supervision { return Labels(texts); })
      .def_static(
          "targets",
          [](Items values) -> Supervision { return mensura::TargetsWithGaps{view_of(values)}; })
      .def_static("named_tags",
                  [](const std::vector<Texts>& rows) -> Supervision {
                    return mensura::Tags::from_names(rows);
                  })
      .def_static("tags",
                  [](const Array1<double>& values, const Array1<int>& columns,
                     const Array1<int>& starts, Index width, Texts names) -> Supervision {
                    return mensura::Tags(view_of(values, columns, starts, width), std::move(names));
                  })
      .def_static("pairs",
                  [](Items items) -> Supervision {
                    return list_of<mensura::Pairs, 2>(items, [&](auto rows, Index i) {
                      return mensura::Pair{rows[0], rows[1], items(i, 2) > 0, items(i, 3)};
                    });
                  })
      .def_static("triplets",
                  [](Items items) -> Supervision {
                    return list_of<mensura::Triplets, 3>(items, [&](auto rows, Index i) {
                      return mensura::Triplet{rows[0], rows[1], rows[2], items(i, 3)};
                    });
                  })
      .def_static("quadruplets",
                  [](Items items) -> Supervision {
                    return list_of<mensura::Quadruplets, 4>(items, [&](auto rows, Index i) {
                      return mensura::Quadruplet{rows[0], rows[1], rows[2], rows[3], items(i, 4)};
                    });
                  })
      .def_static("matches", [](Items items) -> Supervision {
        return list_of<mensura::Matches, 2>(items, [&](auto rows, Index i) {
          return mensura::Match{rows[0], rows[1], items(i, 2)};
        });
      });

  module.def("looks_like_measurement", [](const Texts& texts) {
    return mensura::detail::looks_like_measurement(Labels(texts));
  });
  module.def("holds_classes", [](const Texts& texts) {
    return mensura::detail::holds_classes(Labels(texts), std::ssize(texts));
  });
}

}  // namespace bindings
