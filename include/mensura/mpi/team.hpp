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
/// Before each collective the ranks exchange their status. A rank that has thrown does so once
/// more, with its message. Wherever the others are, that exchange is what they meet next, so none
/// is left waiting, and all throw the same error.
class MpiTeam final : public Team {
 public:
  explicit MpiTeam(MPI_Comm communicator) {
    int started = 0;
    int ended = 0;
    check(MPI_Initialized(&started), "MPI_Initialized");
    check(MPI_Finalized(&ended), "MPI_Finalized");
    if (started == 0) fail<OptionError>("MPI_Init has not been called");
    if (ended != 0) fail<OptionError>("MPI_Finalize has been called");
    if (communicator == MPI_COMM_NULL) fail<OptionError>("the communicator is MPI_COMM_NULL");
    int is_main = 0;
    check(MPI_Query_thread(&thread_level_), "MPI_Query_thread");
    check(MPI_Is_thread_main(&is_main), "MPI_Is_thread_main");
    if (is_main == 0 && thread_level_ < MPI_THREAD_SERIALIZED)
      fail<OptionError>(
          "only the thread that started MPI may call it, unless MPI_Init_thread grants "
          "MPI_THREAD_SERIALIZED");
    // A duplicate keeps these messages, and this error handler, apart from the caller's.
    check(MPI_Comm_dup(communicator, &communicator_), "MPI_Comm_dup");
    check(MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
    check(MPI_Comm_rank(communicator_, &rank_), "MPI_Comm_rank");
    check(MPI_Comm_size(communicator_, &size_), "MPI_Comm_size");
  }
  ~MpiTeam() override { MPI_Comm_free(&communicator_); }
  MpiTeam(const MpiTeam&) = delete;
  MpiTeam& operator=(const MpiTeam&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  /// Whether the process may have other threads, even ones that never call MPI.
  [[nodiscard]] bool allows_threads() const { return thread_level_ >= MPI_THREAD_FUNNELED; }

  void sum(std::span<float> values) const override { reduce(values, MPI_FLOAT, MPI_SUM); }
  void sum(std::span<double> values) const override { reduce(values, MPI_DOUBLE, MPI_SUM); }
  void max(std::span<double> values) const override { reduce(values, MPI_DOUBLE, MPI_MAX); }

  void share_stop() const override {
    try {
      if (!all_have_failed_) exchange_status(0, {}, true);
    } catch (const Stopped&) {  // NOLINT(*-empty-catch): only another rank's failure goes on
    }
    all_have_failed_ = false;
  }

  /// Every rank's `bytes`, in order of rank.
  [[nodiscard]] std::vector<std::string> gather(const std::string& bytes) const {
    if (bytes.size() > INT_MAX) fail<DataError>("more than 2 GiB of text cannot be sent");
    exchange_status(0);
    std::vector<std::string> all;
    for (int sender = 0; sender < size_; ++sender) all.push_back(broadcast(bytes, sender));
    return all;
  }

  /// Every rank's list of `texts`, likewise.
  [[nodiscard]] std::vector<std::vector<std::string>> gather(
      const std::vector<std::string>& texts) const {
    std::string joined;  // Each with its length in front, since a text may hold any byte.
    for (const std::string& text : texts) joined += std::to_string(text.size()) + ':' + text;
    std::vector<std::vector<std::string>> all;
    for (const std::string& bytes : gather(joined)) {
      all.emplace_back();
      for (std::size_t at = 0; at < bytes.size();) {
        const std::size_t colon = bytes.find(':', at);
        all.back().push_back(bytes.substr(colon + 1, std::stoull(bytes.substr(at, colon - at))));
        at = colon + 1 + all.back().back().size();
      }
    }
    return all;
  }

  /// Throws DataError unless this rank's `own` is the same as rank 0's.
  template <OneOf<std::string, std::vector<std::string>> T>
  void check_same(const T& own, const char* what) const {
    if (own != gather(own).front())
      fail<DataError>(what, " must be the same on every rank, and differ from rank 0's");
  }

  /// The place of this rank's rows, of which there are `count`.
  [[nodiscard]] Shard shard_of(Index count) const {
    std::array<double, 2> sums{};
    std::vector<double> counts(size_, 0);
    counts[rank_] = static_cast<double>(count);
    sum(std::span(counts));
    for (int other = 0; other < size_; ++other) sums[other < rank_ ? 0 : 1] += counts[other];
    return {std::llround(sums[0]), std::llround(sums[0] + sums[1]), this};
  }

  /// Returns `work()` on every rank, or throws on every rank.
  template <std::invocable Work>
  auto together(const Work& work) const {
    try {
      auto result = work();
      exchange_status(0);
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
  /// After an error of MPI's own, the ranks may be out of step, so none is told of it.
  void check(int code, const char* call) const {
    if (code == MPI_SUCCESS) return;
    all_have_failed_ = true;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    fail<Error>(call, " failed on rank ", rank_, ": ", std::string_view(text.data(), length));
  }

  template <class T>
  void reduce(std::span<T> values, MPI_Datatype type, MPI_Op operation) const {
    exchange_status(std::ssize(values));
    constexpr std::size_t chunk = 1 << 22;  // Bounds the buffers that MPI allocates.
    for (std::size_t first = 0; first < values.size(); first += chunk) {
      const auto count = static_cast<int>(std::min(chunk, values.size() - first));
      check(MPI_Allreduce(MPI_IN_PLACE, &values[first], count, type, operation, communicator_),
            "MPI_Allreduce");
    }
  }

  [[nodiscard]] std::string broadcast(std::string bytes, int sender) const {
    auto size = static_cast<int>(bytes.size());
    check(MPI_Bcast(&size, 1, MPI_INT, sender, communicator_), "MPI_Bcast");
    bytes.resize(size);
    check(MPI_Bcast(bytes.data(), size, MPI_CHAR, sender, communicator_), "MPI_Bcast");
    return bytes;
  }

  /// Returns only if no rank has a `failure` or `has_stopped`, and all are about to exchange
  /// `count` values.
  void exchange_status(std::int64_t count, const std::string& failure = {},
                       bool has_stopped = false) const {
    std::array<std::int64_t, 3> least{size_ + (has_stopped ? 0 : 1), count, -count};
    if (!failure.empty()) least[0] = rank_;
    check(MPI_Allreduce(MPI_IN_PLACE, least.data(), 3, MPI_INT64_T, MPI_MIN, communicator_),
          "MPI_Allreduce");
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
    if (!all_have_failed_) exchange_status(0, type + message);
    throw;
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int thread_level_ = MPI_THREAD_SINGLE;
  mutable bool all_have_failed_ = false;
};

}  // namespace mensura::detail
