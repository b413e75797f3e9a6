#pragma once

#include <mensura/mensura.hpp>

namespace cli {

class Inputs;
struct Outcome;

using Count = std::optional<mensura::Index>;
using Number = std::optional<double>;
using Text = std::optional<std::string>;

/// The command line, parsed.
struct Arguments {
  std::string command;
  Outcome (*run)(const Arguments&, Inputs&) = nullptr;
  std::vector<std::string> input_files;  ///< All that the command reads and must not overwrite.
  std::string output_formats;            ///< Those that the command writes, by extension.

  std::string model;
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
  std::string held_out;
  std::string spread_rows;
  std::string within;
  std::string partitions;
  std::string query_partitions;

  mensura::CsvOptions csv;
  Text target;
  Text time;
  Text partition;
  std::vector<std::string> junk;
  std::vector<std::string> keep_columns;
  bool replace = false;
  mensura::EncoderOptions encoder;
  std::optional<mensura::Precision> precision;

  std::vector<std::string> methods;
  bool tune = false;
  mensura::Record settings;  ///< The learners' options, by the library's names.
  Count folds;

  mensura::VoteOptions vote;
  Number keep;
  Number threshold;
  mensura::PredictOptions predict{.neighbours = 0};
  mensura::SearchOptions search;

  std::vector<std::string> rows;
  Text known;
  double false_accept_rate = 0.01;
  std::vector<mensura::Index> ks;
  Text side;
  bool baseline = false;
  Count clusters;
  mensura::Index restarts = 10;
  Number distance;
  mensura::LinkOptions link;
  Count ask;
  mensura::RefineOptions refine;

  mensura::Control control;
  bool json = false;
  bool progress = false;
};

inline constexpr std::array<std::pair<std::string_view, char>, 4> separator_names{
    {{"tab", '\t'}, {"blanks", ' '}, {"comma", ','}, {"semicolon", ';'}}};

/// The long flags of all commands, without their dashes.
std::vector<std::string> all_flags();

}  // namespace cli
