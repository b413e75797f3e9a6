#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <mensura/core/vote.hpp>
#include <mensura/table/encoder.hpp>

namespace mensura {

/// What a model file may hold beside the model.
struct Metadata {
  std::vector<std::string> columns{};  ///< The name of each input, or none. None with an encoder.
  std::map<std::string, std::string> notes{};
  std::optional<TableEncoder> encoder{};  ///< What makes the model's inputs out of a table.
  std::optional<Vote> vote{};             ///< The one that suits the model.

  friend bool operator==(const Metadata&, const Metadata&) = default;
};

}  // namespace mensura
