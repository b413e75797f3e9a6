#pragma once

#include <mensura/data/tags.hpp>

namespace mensura {

/// Means over the rows that have a true tag, from 0 to 1.
struct AnnotationScores {
  double precision = 0;     ///< Right tags among a row's first t, over t.
  double recall = 0;        ///< The same, over the count of its true tags.
  double f1 = 0;            ///< The harmonic mean of those two means.
  Index rows = 0;           ///< The count of rows in the means.
  Index untagged_rows = 0;  ///< Those left out.
};

/// Judges the first `t` tags of each row of `predicted`. Tags match by name if both sides have
/// names, else by number. Throws DataError if the shapes differ or no row has a true tag.
inline AnnotationScores evaluate_annotation(const Tags& predicted, const Tags& truth, Index t = 5) {
  detail::check_at_least(t, 1, "t");
  detail::check_one_per_row(truth.size(), predicted.size(), "truth");
  const bool by_name = !predicted.names().empty() && !truth.names().empty();
  if (!by_name && predicted.tag_count() != truth.tag_count()) {
    detail::fail<DataError>("truth: has ", truth.tag_count(), " tags, and the prediction ",
                            predicted.tag_count());
  }
  AnnotationScores scores;
  for (Index row = 0; row < truth.size(); ++row) {
    ++(truth[row].empty() ? scores.untagged_rows : scores.rows);
    for (const Tags::Entry& given : predicted[row].first(std::min(t, std::ssize(predicted[row])))) {
      const auto matches = [&](const Tags::Entry& wanted) {
        return by_name ? truth.names()[wanted.tag] == predicted.names()[given.tag]
                       : wanted.tag == given.tag;
      };
      if (std::ranges::none_of(truth[row], matches)) continue;
      scores.precision += 1.0 / t;
      scores.recall += 1.0 / truth[row].size();
    }
  }
  if (scores.rows == 0) detail::fail<DataError>("truth: no row has a tag");
  scores.precision /= scores.rows;
  scores.recall /= scores.rows;
  if (scores.precision > 0)
    scores.f1 = 2 * scores.precision * scores.recall / (scores.precision + scores.recall);
  return scores;
}

}  // namespace mensura
