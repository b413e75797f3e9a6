#include <atomic>

#include <mensura/mensura.hpp>

#include "learners/auto.hpp"
#include "support/helpers.hpp"

namespace mensura::test {
namespace {

/// A user's own source, which notes the most rows ever asked for at once, and counts all.
struct WatchedRows {
  using Scalar = float;
  NpyRows<float> file;
  std::atomic<Index>* most;
  std::atomic<Index>* gathered;

  [[nodiscard]] Index rows() const { return file.rows(); }
  [[nodiscard]] Index cols() const { return file.cols(); }

  void read(Index first, View<float> out) const {
    if (out.rows() > *most) *most = out.rows();
    file.read(first, out);
  }

  void gather(std::span<const Index> indices, View<float> out) const {
    if (out.rows() > *most) *most = out.rows();
    *gathered += out.rows();
    file.gather(indices, out);
  }
};

}  // namespace

TEST_CASE("A row source gives the same bits as rows in memory, and is never read whole") {
  const Sample<float> data = blobs<float>(8000, 5, 3, 3, 2);
  const TemporaryFolder folder;
  write_npy(folder / "x.npy", data.x);
  std::atomic<Index> most = 0;
  std::atomic<Index> gathered = 0;
  const WatchedRows source{NpyRows<float>(folder / "x.npy"), &most, &gathered};
  const auto check = [&](const auto& learner, Index most_gathered) {
    gathered = 0;
    const auto metric = learner.fit(source, data.y).metric;
    CHECK(gathered <= most_gathered);
    CHECK(metric.to_bundle() == learner.fit(data.x, data.y).metric.to_bundle());
    write_npy(folder / "e.npy", EmbeddedRows(metric, source));
    CHECK(same_bits(read_npy<float>(folder / "e.npy"), metric.embed(data.x)));
  };
  // 5 steps and 16 probes of the loss take a batch each, far fewer than a copy made row by row.
  check(Cdml{.steps = 5, .batch_size = 100}, 7000);
  check(Nca{.steps = 5, .batch_size = 100}, 7000);
  check(Rkml{.kernel = Kernel::rbf(1), .landmarks = 30},
        8000);  // Its one pass, in scattered order.
  CHECK(most <= 768);
}

}  // namespace mensura::test
