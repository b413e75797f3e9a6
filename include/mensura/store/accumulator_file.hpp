#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <mensura/learn/rkml_accumulator.hpp>
#include <mensura/store/model_file.hpp>

namespace mensura {

/// The newest version of the accumulator files. This library reads it and every earlier one.
inline constexpr int accumulator_format_version = 1;

namespace detail {

/// An accumulator to and from named arrays. docs/files.md has the format.
struct AccumulatorArrays {
  template <Real S>
  static Bundle of(const RkmlAccumulator<S>& accumulator) {
    const auto& [basis, coder, ridge, may_drop_landmarks, report] = accumulator.setup_;
    const RegressionSums& sums = accumulator.sums_;
    Bundle bundle;
    bundle.set_integer("accumulator_format_version", accumulator_format_version);
    bundle.set_text("precision", std::same_as<S, float> ? "float" : "double");
    basis->add_to(bundle);
    bundle.set_part("targets", coder.to_bundle());
    if (ridge) bundle.set_number("ridge", *ridge);
    bundle.set_integer("may_drop_landmarks", may_drop_landmarks ? 1 : 0);
    bundle.set_part("report", of(report));
    bundle.set_matrix("gram", sums.gram);
    if (sums.cross.size() > 0) bundle.set_matrix("cross", sums.cross);
    bundle.set_number("target_squares", sums.target_squares);
    bundle.set_number("rows", sums.rows);
    bundle.set("distinct_rows", {{std::ssize(sums.samples.slots)}, sums.samples.slots});
    const std::vector<std::int64_t> states(accumulator.states_.begin(), accumulator.states_.end());
    bundle.set("fingerprints", {{std::ssize(states)}, states});
    return bundle;
  }

  /// Throws DataError or OptionError unless the arrays suit one another.
  template <Real S>
  static RkmlAccumulator<S> accumulator_in(const Bundle& bundle) {
    checked_version(bundle.integer("accumulator_format_version"), accumulator_format_version);
    if (const std::string& precision = bundle.text("precision");
        (precision == "float") != std::same_as<S, float>)
      fail<DataError>("its sums were made in ", precision, ", and must be loaded so");
    RkmlAccumulator<S> accumulator(
        {std::make_shared<const NystromBasis<S>>(bundle), TargetCoder(bundle.part("targets")),
         bundle.contains("ridge") ? std::optional(bundle.number("ridge")) : std::nullopt,
         bundle.integer("may_drop_landmarks") != 0, report_in(bundle.part("report"))});
    RegressionSums& sums = accumulator.sums_;
    const Index features = sums.gram.rows();
    const auto sized = [&](const char* name, std::size_t rank, Index rows, Index cols) {
      Matrix<double> values = bundle.numbers<double>(name, rank);
      if (values.rows() != rows || values.cols() != cols)
        fail<DataError>("array \"", name, "\" must be ", rows, " x ", cols);
      return values;
    };
    sums.gram = sized("gram", 2, features, features);
    sums.rows = bundle.number("rows");
    sums.target_squares = bundle.number("target_squares");
    check_between(sums.rows, sums.target_squares > 0 ? 1 : 0, 0x1p53, "array \"rows\"");
    if (bundle.contains("cross") || sums.target_squares != 0)
      sums.cross = sized("cross", 2, accumulator.setup_.coder.columns(), features);
    const Matrix<double> slots = sized("distinct_rows", 1, 1, std::ssize(sums.samples.slots));
    sums.samples.slots.assign(slots.data(), slots.data() + slots.size());
    if (bundle.contains("fingerprints")) {
      const std::vector<std::int64_t>& states = bundle.integers("fingerprints");
      accumulator.states_.insert(states.begin(), states.end());
    } else if (sums.rows > 0) {
      accumulator.states_.insert(sums.fingerprint());
    }
    return accumulator;
  }

  /// What setting up found.
  static Bundle of(const Report& report) {
    Bundle bundle;
    bundle.set_integer("rank", report.rank);
    if (report.eigengap) bundle.set_number("eigengap", *report.eigengap);
    for (const auto& [option, value] : report.chosen) bundle.set_number("chosen." + option, value);
    for (const auto& [option, name] : report.choices) bundle.set_text("choices." + option, name);
    for (std::size_t i = 0; i < report.warnings.size(); ++i) {
      const auto& [kind, count, message] = report.warnings[i];
      bundle.set(concat("warning", i),
                 {{2}, std::vector<std::int64_t>{static_cast<std::int64_t>(kind), count}});
      bundle.set_text(concat("message", i), message);
    }
    return bundle;
  }

  static Report report_in(const Bundle& bundle) {
    Report report{.rank = bundle.integer("rank")};
    if (bundle.contains("eigengap")) report.eigengap = bundle.number("eigengap");
    const Bundle chosen = bundle.part("chosen");
    for (const auto& entry : chosen.arrays())
      report.chosen[entry.first] = chosen.number(entry.first);
    const Bundle choices = bundle.part("choices");
    for (const auto& entry : choices.arrays()) {
      report.choices[entry.first] = choices.text(entry.first);
      report.chosen.erase(entry.first);  // A file may also have it as a number.
    }
    for (std::size_t i = 0; bundle.contains(concat("warning", i)); ++i) {
      const std::vector<std::int64_t>& numbers = bundle.integers(concat("warning", i));
      check_one_per_row(std::ssize(numbers), 2, "a warning");
      report.warnings.push_back(
          {static_cast<Warning::Kind>(numbers[0]), numbers[1], bundle.text(concat("message", i))});
    }
    return report;
  }
};

}  // namespace detail

/// Writes an accumulator with its sums, through `write_file`. Throws FileError, or DataError for a
/// custom kernel.
template <Real S>
void save(const RkmlAccumulator<S>& accumulator, const std::filesystem::path& path) {
  const Bundle bundle = detail::AccumulatorArrays::of(accumulator);
  write_file(path, [&](std::ostream& out) { detail::write_npz(out, bundle); });
}

/// Writes an accumulator to a stream.
template <Real S>
void save(const RkmlAccumulator<S>& accumulator, std::ostream& out) {
  detail::write_npz(out, detail::AccumulatorArrays::of(accumulator));
  detail::check_written(out);
}

/// Reads one that was saved in this precision. It merges with every other that began as the same
/// one. Throws FileError.
template <Real S>
RkmlAccumulator<S> load_accumulator(const InputFile& file) {
  if (!file.start().starts_with("PK"))
    file.refuse("is not an accumulator file, which is an .npz archive");
  const detail::ZipDirectory directory = detail::read_zip_directory(file);
  if (detail::find_array(directory, "accumulator_format_version") == nullptr)
    file.refuse("is an .npz archive, but no accumulator file");
  const Bundle bundle = detail::read_arrays(file, directory);
  return detail::naming_file(file,
                             [&] { return detail::AccumulatorArrays::accumulator_in<S>(bundle); });
}

/// Reads an accumulator from a stream.
template <Real S>
RkmlAccumulator<S> load_accumulator(std::istream& in) {
  return load_accumulator<S>(InputFile::from_stream(in, "the stream"));
}

}  // namespace mensura
