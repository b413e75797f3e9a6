#pragma once

#include <map>
#include <string>
#include <vector>

namespace mensura {

/// What a model file may hold beside the model.
struct Metadata {
  std::vector<std::string> columns{};  ///< The name of each input, or none.
  std::map<std::string, std::string> notes{};

  friend bool operator==(const Metadata&, const Metadata&) = default;
};

}  // namespace mensura
