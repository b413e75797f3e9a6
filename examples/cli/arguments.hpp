#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cli {

using Count = std::optional<std::ptrdiff_t>;
using Number = std::optional<double>;
using Text = std::optional<std::string>;

/// The options of the learners. Each learner takes those that it has.
struct Settings {
  Count dimensions;
  Count curves;
  std::optional<int> degree;
  Text loss;
  Text start;
  Text warm_start;
  Number lambda;
  Number dropout;
  Text kernel;
  Number bandwidth;
  Count landmarks;
  Text landmark_choice;
  Count rank;
  Number ridge;
  Text tag_form;
  Count neighbours;
  Count impostors;
  Number shrinkage;
  Number gamma;
  Text prior;
  Number noise;
  Count steps;
  Count batch_size;
  Text scaling;
  Number effort;
  std::optional<bool> early_stopping;
  Text goal;
  std::optional<bool> query_only;
  Count hard_negatives;
  Number temperature;
  std::optional<bool> diagonal;
  Number prior_weight;
  Number sparsity;
  Number balance;
  Count basis_size;

  /// The flags of those that are set, for a message. Empty if none is.
  [[nodiscard]] std::string flags() const;
};

/// The command line, parsed.
struct Arguments {
  std::string command;

  std::string model;
  bool has_index = false;  ///< `model` names an index file, and there is no `data`.
  std::string data;
  std::string queries;
  std::string output;
  std::string labels;
  std::string query_labels;
  std::string pairs;
  std::string triplets;
  std::string quadruplets;
  std::string tags;
  std::string query_tags;
  std::string targets;
  std::string query_targets;
  std::string matches;
  std::string groups;
  std::string ids;
  std::string query_ids;
  std::string cameras;
  std::string query_cameras;
  std::string head;
  std::string matrix;

  Text label;
  Text target;
  Text separator;
  std::optional<bool> header;
  std::vector<std::string> ignore;
  Text id;
  std::vector<std::string> unlabelled;
  std::vector<std::string> junk;
  Text decimal;
  Text quoting;
  Count skip_lines;
  Text format;
  Text precision;

  std::vector<std::string> categorical;
  std::vector<std::string> types;
  std::vector<std::string> missing;
  std::optional<bool> day_first;

  std::vector<std::string> methods;
  bool tune = false;
  Settings settings;
  Text vote;
  bool balanced = false;
  Number keep;
  std::string held_out;
  Number threshold;
  bool probabilities = false;
  Count shown_neighbours;
  std::vector<std::string> rows;
  Count k;
  Count folds;
  std::ptrdiff_t top = 5;
  double false_accept_rate = 0.01;
  std::vector<std::ptrdiff_t> ks;
  Text side;
  Count expand;
  bool rerank = false;
  bool baseline = false;
  Count clusters;
  std::ptrdiff_t restarts = 10;
  double distance = 0;

  std::string rule;
  Number strength;
  bool keep_semidefinite = false;
  bool flip = false;
  bool cosine = false;
  std::string spread_rows;

  std::uint64_t seed = 0;
  std::optional<int> threads;
  bool json = false;
  bool progress = false;
};

/// Empty if the user asked for help, which has then been printed. Throws mensura::OptionError.
std::optional<Arguments> parse_arguments(int argc, char** argv);

}  // namespace cli
