#pragma once

#include "data_file.hpp"

namespace cli {

/// Calls `run(ModelFile<S>)` with the model, in the precision that it was saved in.
template <class Run>
auto with_model(const Arguments& args, const Run& run) {
  const auto wide = mensura::load_with_metadata<double>(args.model);
  return in_precision(args, wide.saved_in_double, [&]<Real S>(S) {
    if constexpr (std::same_as<S, double>) {
      return run(wide);
    } else {
      return run(mensura::load_with_metadata<S>(args.model));
    }
  });
}

/// A file of rows for this model.
template <Real S>
DataFile open_for(const mensura::ModelFile<S>& model, const std::string& path,
                  const Arguments& args) {
  DataFile file(path, args);
  file.match(model.metadata, model.metric.input_dimension());
  return file;
}

}  // namespace cli
