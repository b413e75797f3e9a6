#include "fit_text.hpp"

namespace mensura::detail {
namespace {

/// A column's vocabulary and axes change little with more text than this, and would take longer.
constexpr double most_text_rows = 50'000;
constexpr double most_text_bytes = 0x1p24;
/// The principal axes that a text becomes. Fewer are needed beside a regression's predictions.
constexpr Index text_axes = 32;
constexpr Index text_axes_beside_predictions = 8;

/// The rows that a coder of these cells learns from.
std::vector<Index> text_sample(const std::vector<Value>& cells) {
  double bytes = 1;
  for (const Value& cell : cells)
    bytes += static_cast<double>(std::min(cell.text().size(), most_tokens));
  Random random(0);
  const double affordable = most_text_bytes / bytes * static_cast<double>(cells.size());
  return thinned(first_indices(std::ssize(cells)),
                 std::llround(std::min(affordable, most_text_rows)), random);
}

std::vector<std::vector<Token>> tokens_at(const TextCoder& coder, const std::vector<Value>& cells,
                                          std::span<const Index> rows, const Workers& workers) {
  std::vector<std::vector<Token>> tokens(rows.size());
  for_each_block(std::ssize(rows), 256, workers, [&](Block block) {
    for (Index i = block.first; i < block.first + block.size; ++i)
      tokens[i] = tokens_of(cells[rows[i]].text(), coder.has_symbols);
  });
  return tokens;
}

SparseBlock<float> tf_idf_rows(const TextCoder& coder,
                               const std::vector<std::vector<Token>>& tokens) {
  SparseBlock<float> rows(coder.vocabulary.size());
  for (const std::vector<Token>& own : tokens) rows.add_row(coder.tf_idf(own));
  return rows;
}

/// Keeps the commonest tokens. One of a single row tells nothing of others, and may be private.
void fit_vocabulary(TextCoder& coder, const std::vector<std::vector<Token>>& tokens,
                    const Workers& workers) {
  constexpr std::size_t most_known = 1 << 16;
  Vocabulary all;
  std::vector<std::pair<Index, Token>> counts;
  for (const std::vector<Token>& own : tokens) {
    workers.check_stop();
    for (const Token token : own) {
      const Index number = all.add(token);
      if (number == std::ssize(counts)) counts.emplace_back(0, token);
      ++counts[number].first;
    }
  }
  std::erase_if(counts, [](const auto& entry) { return entry.first < 2; });
  std::sort(counts.rbegin(), counts.rend());
  counts.resize(std::min(counts.size(), most_known));
  // Ascending, so that a text's tokens give a sorted sparse row.
  std::ranges::sort(counts, {}, &std::pair<Index, Token>::second);
  const auto idf = [&](Index count) {
    return static_cast<float>(
        1 + std::log(static_cast<double>(tokens.size() + 1) / static_cast<double>(count + 1)));
  };
  coder.idf.setConstant(std::ssize(counts) + 1, idf(1));
  for (const auto& [count, token] : counts) coder.idf[coder.vocabulary.add(token)] = idf(count);
}

/// Of a regression on text. Beyond so many classes, tags or targets, they are mixed with random
/// signs, which about keeps the distances between predictions.
constexpr Index most_text_predictions = 96;

/// tokens x predictions, from the `x` of these `rows`.
Matrix<float> text_regression(const SparseBlock<float>& x, std::span<const Index> rows,
                              const Ballots& ballots, const Workers& workers) {
  // A light one would fit the training rows too well to let them vote on new ones.
  constexpr double ridge = 6;
  const Matrix<double> outcomes = ballots.dense(rows, most_text_predictions);
  if (x.nonzeros() == 0) return Matrix<float>::Zero(x.cols(), outcomes.cols());
  const Targets targets(outcomes);
  return sparse_ridge(x, &targets, ridge, 0, workers).transpose();
}

}  // namespace

std::shared_ptr<const TextCoder> fit_text(const std::vector<Value>& cells, const Ballots* ballots,
                                          const Workers& workers) {
  // Without predictions, the axes are all that a learner sees.
  const Index most_axes = ballots != nullptr ? text_axes_beside_predictions : text_axes;
  const std::vector<Index> rows = text_sample(cells);
  TextCoder coder;
  const std::vector<std::vector<Token>> tokens = tokens_at(coder, cells, rows, workers);
  fit_vocabulary(coder, tokens, workers);
  const SparseBlock<float> x = tf_idf_rows(coder, tokens);
  if (std::ranges::all_of(first_indices(x.rows()),
                          [&](Index i) { return std::ranges::equal(x.row(i), x.row(0)); }))
    return nullptr;

  Report unused;
  Random random(0);
  const TrainingRows<float> centred(Rows<float>::owning(SparseBlock<float>(x)), Scaling::none,
                                    workers, unused);
  const Matrix<float> axes =
      principal_axes(centred, most_axes, 3, random, workers).vectors.transpose().cast<float>();
  const Matrix<float> predictions =
      ballots != nullptr ? text_regression(x, rows, *ballots, workers) : Matrix<float>(x.cols(), 0);
  coder.predictions = predictions.cols();
  coder.factors.resize(x.cols(), axes.cols() + predictions.cols());
  coder.factors.leftCols(axes.cols()) = axes;
  coder.factors.rightCols(predictions.cols()) = predictions;

  Matrix<float> outputs = Matrix<float>::Zero(x.rows(), coder.width());
  for (Index i = 0; i < x.rows(); ++i) {
    for (const auto [token, value] : x.row(i)) outputs.row(i) += value * coder.factors.row(token);
  }
  coder.centre = outputs.cast<double>().colwise().mean().cast<float>();
  outputs.rowwise() -= coder.centre;
  const auto to_unit_variance = [&](Index first, Index count) {
    const double spread =
        outputs.middleCols(first, count).cast<double>().norm() / std::sqrt(x.rows());
    const auto gain = static_cast<float>(spread > 1e-30 ? 1 / spread : 0);
    coder.factors.middleCols(first, count) *= gain;
    coder.centre.segment(first, count) *= gain;
    return gain;
  };
  to_unit_variance(0, axes.cols());
  coder.gain = to_unit_variance(axes.cols(), coder.predictions);
  return std::make_shared<const TextCoder>(std::move(coder));
}

Matrix<float> held_out_predictions(const TextCoder& coder, const std::vector<Value>& cells,
                                   const MeanFolds& folds, const Workers& workers) {
  const std::vector<Index> sample = text_sample(cells);
  const SparseBlock<float> x = tf_idf_rows(coder, tokens_at(coder, cells, sample, workers));
  std::vector<Matrix<float>> factors(MeanFolds::count + 1);  // The first is for rows of no fold.
  for_each_block(std::ssize(factors), 1, workers, [&](Block block) {
    const auto needs_it = [&](Index row) { return folds.left_out_for(row) == block.index - 1; };
    if (std::ranges::none_of(first_indices(std::ssize(cells)), needs_it)) return;
    SparseBlock<float> others(x.cols());
    std::vector<Index> rows;
    for (Index i = 0; i < x.rows(); ++i) {
      const Index fold = folds.fold_of_row[sample[i]];
      if (fold < 0 || fold == block.index - 1) continue;
      others.add_row(x.row(i));
      rows.push_back(sample[i]);
    }
    factors[block.index] = static_cast<float>(coder.gain) *
                           text_regression(others, rows, *folds.ballots, workers.serial());
  });
  Matrix<float> predictions =
      (-coder.centre.tail(coder.predictions)).replicate(std::ssize(cells), 1);
  for_each_block(std::ssize(cells), 256, workers, [&](Block block) {
    for (Index row = block.first; row < block.first + block.size; ++row) {
      for (const auto [token, value] :
           coder.tf_idf(tokens_of(cells[row].text(), coder.has_symbols)))
        predictions.row(row) += value * factors[folds.left_out_for(row) + 1].row(token);
    }
  });
  return predictions;
}

}  // namespace mensura::detail
