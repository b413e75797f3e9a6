#pragma once

#include <array>
#include <climits>
#include <mpi.h>
#include <string>
#include <vector>

#include <mensura/core/error.hpp>
#include <mensura/prepare/shard.hpp>

namespace mensura::detail {

/// The ranks of a communicator as a `Team`, in which one rank's failure is everyone's.
///
/// Before each exchange the ranks call a roll. A rank that has thrown answers one more roll call,
/// with its message. Wherever the others are, a roll call is what they meet next, so none is left
/// waiting, and all throw the same error.
class MpiTeam final : public Team {
 public:
  explicit MpiTeam(MPI_Comm communicator) {
    int started = 0;
    MPI_Initialized(&started);
    if (started == 0) fail<OptionError>("MPI_Init has not been called");
    MPI_Comm_dup(communicator, &communicator_);  // Keeps these messages apart from the caller's.
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
  }
  ~MpiTeam() override { MPI_Comm_free(&communicator_); }
  MpiTeam(const MpiTeam&) = delete;
  MpiTeam& operator=(const MpiTeam&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  void sum(std::span<float> values) const override { reduce(values, MPI_FLOAT, MPI_SUM); }
  void sum(std::span<double> values) const override { reduce(values, MPI_DOUBLE, MPI_SUM); }
  void max(std::span<double> values) const override { reduce(values, MPI_DOUBLE, MPI_MAX); }

  void share_stop() const override {
    try {
      if (!all_have_failed_) call_roll(0, {}, true);
    } catch (const Stopped&) {  // NOLINT(*-empty-catch): only another rank's failure goes on
    }
    all_have_failed_ = false;
  }

  /// Every rank's `bytes`, in order of rank.
  [[nodiscard]] std::vector<std::string> gather(const std::string& bytes) const {
    call_roll(0);
    std::vector<std::string> all;
    for (int sender = 0; sender < size_; ++sender) all.push_back(broadcast(bytes, sender));
    return all;
  }

  /// Returns `work()` on every rank, or throws on every rank.
  template <std::invocable Work>
  auto together(const Work& work) const {
    try {
      auto result = work();
      call_roll(0);
      return result;
    } catch (const OptionError& error) {
      report_failure('O', error.what());
    } catch (const DataError& error) {
      report_failure('D', error.what());
    } catch (const FileError& error) {
      report_failure('F', error.what());
    } catch (const std::exception& error) {
      report_failure('E', error.what());
    } catch (...) {
      report_failure('E', "an exception of unknown type");
    }
  }

 private:
  template <class T>
  void reduce(std::span<T> values, MPI_Datatype type, MPI_Op operation) const {
    call_roll(std::ssize(values));
    constexpr std::size_t chunk = 1 << 22;  // Bounds the buffers that MPI allocates.
    for (std::size_t first = 0; first < values.size(); first += chunk) {
      const auto count = static_cast<int>(std::min(chunk, values.size() - first));
      MPI_Allreduce(MPI_IN_PLACE, &values[first], count, type, operation, communicator_);
    }
  }

  [[nodiscard]] std::string broadcast(std::string bytes, int sender) const {
    auto size = static_cast<int>(std::min<std::size_t>(bytes.size(), INT_MAX));
    MPI_Bcast(&size, 1, MPI_INT, sender, communicator_);
    bytes.resize(size);
    MPI_Bcast(bytes.data(), size, MPI_CHAR, sender, communicator_);
    return bytes;
  }

  /// Returns only if no rank has a `failure` or `has_stopped`, and all are about to exchange
  /// `count` values.
  void call_roll(std::int64_t count, const std::string& failure = {},
                 bool has_stopped = false) const {
    std::array<std::int64_t, 3> least{size_ + (has_stopped ? 0 : 1), count, -count};
    if (!failure.empty()) least[0] = rank_;
    MPI_Allreduce(MPI_IN_PLACE, least.data(), 3, MPI_INT64_T, MPI_MIN, communicator_);
    if (least[0] > size_ && least[1] == -least[2]) return;
    all_have_failed_ = true;
    if (least[0] == size_) throw Stopped();
    if (least[0] > size_) {
      fail<DataError>(
          "the ranks disagree about a size; they must have the same options, columns and targets");
    }
    const std::string sent = broadcast(failure, static_cast<int>(least[0]));
    const std::string message = concat("rank ", least[0], ": ", sent.substr(1));
    if (sent[0] == 'O') throw OptionError(message);
    if (sent[0] == 'D') throw DataError(message);
    if (sent[0] == 'F') throw FileError(message);
    throw Error(message);
  }

  /// Call it only while an exception is being handled.
  [[noreturn]] void report_failure(char type, const std::string& message) const {
    if (!all_have_failed_) call_roll(0, type + message);
    throw;
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  mutable bool all_have_failed_ = false;
};

}  // namespace mensura::detail
