#pragma once

#include <array>
#include <cmath>
#include <vector>

#include <mensura/data/ballots.hpp>
#include <mensura/search/poll.hpp>
#include <mensura/system/parallel.hpp>

namespace mensura::detail {

/// Chooses a near and wide vote on held-out rows, by the log loss of classes or the squared error
/// of targets. Each scale votes once at each rung of a ladder of temperatures. An answer is linear
/// in the weights, so any mix of two rungs then costs no pass over the voters.
class WideVoteChoice {
 public:
  /// The `votes` were polled for a wide vote.
  WideVoteChoice(const HeldOutVotes& votes, const Ballots& ballots, const Workers& workers)
      : vote_(votes.vote),
        are_classes_(ballots.are_classes()),
        near_(votes, &Poll::gaps, width_of(ballots)),
        wide_(votes, &Poll::wide_gaps, width_of(ballots)) {
    for_each_block(std::ssize(votes.rows), 128, workers, [&](Block block) {
      for (Index i = block.first; i < block.first + block.size; ++i) {
        const Matrix<double> said = said_by(votes.polls[i], votes.rows[i], ballots);
        near_.count(i, votes.polls[i], said);
        wide_.count(i, votes.polls[i], said);
      }
    });
  }

  [[nodiscard]] Vote best() const {
    Mix best = mixed(0, rungs / 4, 0);
    const auto offer = [&](Index near_rung, Index wide_rung) {
      for (const double share : shares) {
        const Mix mix = mixed(near_rung, wide_rung, share);
        if (mix.loss < best.loss) best = mix;
      }
    };
    for (int round = 0; round < 2; ++round) {
      for (Index rung = 0; rung < rungs; ++rung) offer(rung, best.wide_rung);
      for (Index rung = 0; rung < rungs; ++rung) offer(best.near_rung, rung);
    }
    Vote vote = Vote::soft(near_.temperature(best.near_rung));
    vote.wide = {vote_.wide.value_or(Vote::Wide{}).predictions, best.share,
                 wide_.temperature(best.wide_rung), best.adjustment};
    return vote;
  }

 private:
  static constexpr Index rungs = 22;
  /// Below a half, so that a class with all of the near vote wins, however few its rows.
  static constexpr std::array shares{0.0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.45};

  struct Ladder {
    std::vector<double> Poll::* gaps;
    double top;
    Matrix<double> answers;  ///< For each rung, those of one query after another.

    Ladder(const HeldOutVotes& votes, std::vector<double> Poll::* by, Index width)
        : gaps(by), top(4 * votes.usual_spread(by)), answers(rungs, votes.rows.size() * width) {}

    [[nodiscard]] double temperature(Index rung) const {
      return top * std::exp2(-static_cast<double>(rung) / 2);
    }

    /// Two rungs down the temperature is halved, which squares each weight.
    void count(Index query, const Poll& poll, const Matrix<double>& said) {
      constexpr double negligible = 1e-100;  // Denormals would be slow.
      for (const Index first : {0, 1}) {
        std::vector<double> decays;
        for (const double gap : poll.*gaps) decays.push_back(std::exp(-gap / temperature(first)));
        for (Index rung = first; rung < rungs; rung += 2) {
          const auto total = dot<double>(decays, poll.counts);
          for (Index c = 0; c < said.rows(); ++c)
            answers(rung, query * said.rows() + c) = dot<double>(decays, row_span(said, c)) / total;
          for (double& decay : decays) decay = std::max(decay * decay, negligible);
        }
      }
    }
  };

  struct Mix {
    Index near_rung;
    Index wide_rung;
    double share;
    double adjustment = 0;
    double loss = 0;
  };

  static Index width_of(const Ballots& ballots) {
    return ballots.are_classes() ? 1 : 2 * ballots.columns();
  }

  /// A column for each voter, times its count. Of a class it says whether it is the `row`'s. Of
  /// each target it has the error, and then the adjustment.
  static Matrix<double> said_by(const Poll& poll, Index row, const Ballots& ballots) {
    Matrix<double> said(width_of(ballots), poll.rows.size());
    if (ballots.are_classes()) {
      for (Index j = 0; j < said.cols(); ++j)
        said(0, j) = ballots.agree(row, poll.rows[j]) ? poll.counts[j] : 0;
      return said;
    }
    const Matrix<double> own = ballots.dense({&row, 1}, ballots.columns());
    const Matrix<double> known = ballots.dense(poll.rows, ballots.columns());
    const Matrix<double> gains = poll.adjustments(known);
    for (Index t = 0; t < known.cols(); ++t) {
      for (Index j = 0; j < said.cols(); ++j) {
        said(2 * t, j) = poll.counts[j] * (known(j, t) - own(0, t));
        said(2 * t + 1, j) = poll.counts[j] * gains(j, t);
      }
    }
    return said;
  }

  [[nodiscard]] Mix mixed(Index near_rung, Index wide_rung, double share) const {
    const auto answer = [&](Index i) {
      return (1 - share) * near_.answers(near_rung, i) + share * wide_.answers(wide_rung, i);
    };
    Mix mix{near_rung, wide_rung, share};
    if (are_classes_) {
      constexpr double floor = 1e-3;  // It stands for the smoothing.
      for (Index i = 0; i < near_.answers.cols(); ++i) mix.loss -= std::log(answer(i) + floor);
      return mix;
    }
    double products = 0;
    double squares = 0;
    for (Index i = 0; i < near_.answers.cols(); i += 2) {
      mix.loss += square(answer(i));
      products += answer(i) * answer(i + 1);
      squares += square(answer(i + 1));
    }
    if (squares > 0 && products < 0) mix.adjustment = std::min(-products / squares, 1.0);
    mix.loss += mix.adjustment * (2 * products + mix.adjustment * squares);
    return mix;
  }

  Vote vote_;
  bool are_classes_;
  Ladder near_;
  Ladder wide_;
};

}  // namespace mensura::detail
