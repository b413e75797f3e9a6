#pragma once

#include <mensura/model.hpp>
#include <mensura/table/data_frame.hpp>

#include "instances/store.hpp"
#include "support/helpers.hpp"

namespace mensura::test {

/// They leave if they are young on the basic plan, or old on another. The income is noise.
inline DataFrame customer_frame(Index count, std::uint64_t seed) {
  detail::Random random(seed);
  std::vector<Record> records;
  for (Index i = 0; i < count; ++i) {
    const Index age = 18 + random.below(60);
    const std::string plan = std::array{"basic", "plus", "max"}[random.below(3)];
    records.push_back({{"age", age},
                       {"customer", detail::concat('C', seed, '-', i)},
                       {"income", i % 7 == 0 ? Value() : Value(random.below(900) + 0.5)},
                       {"left", (age < 45) == (plan == "basic") ? "yes" : "no"},
                       {"plan", plan}});
  }
  return DataFrame::from_records(records);
}

inline std::string as_csv(const DataFrame& frame) {
  std::string text;
  for (Index row = -1; row < frame.rows(); ++row) {
    for (const std::string& name : frame.names())
      text += (row < 0 ? name : frame.column(name)[row].text()) +
              (name == frame.names().back() ? '\n' : ',');
  }
  return text;
}

inline std::string bytes_of(const Model& model) {
  std::ostringstream out;
  model.save(out);
  return out.str();
}

inline Model reloaded(const Model& model) {
  return Model::load(InputFile::from_bytes(bytes_of(model), "model"));
}

}  // namespace mensura::test
