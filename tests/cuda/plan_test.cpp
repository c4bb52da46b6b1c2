// Launch planning and replay, which need no GPU.
#include "cuda/plan.h"

#include <gmock/gmock.h>

#include <numeric>

#include "core/check.h"
#include "cuda/queue.h"

namespace flashgat::cuda {
namespace {

using ::testing::ElementsAre;

TEST(Plan, TeamsCoverAnyWidthAndWasteLessThanHalfTheirLanes) {
  for (int width = 1; width < 1100; ++width) {
    for (const int flags : {0, 1, 2, 3}) {
      const auto [layout, shape] = plan_rows(3, width, (flags & 1) != 0, (flags & 2) != 0);
      const int floats = layout == LayoutKind::packed ? 8 : 4;
      const int covered = floats * shape.tiles << shape.lanes_log2;
      ASSERT_GE(covered, width);
      ASSERT_LT(covered, 2 * std::max(width, floats));
      ASSERT_EQ(layout == LayoutKind::loose, width % 4 != 0 || (flags & 1) == 0);
      ASSERT_EQ(layout == LayoutKind::lean, width % 4 == 0 && width <= 128 && flags == 3);
    }
  }
  EXPECT_THROW(team_threads(int64_t{1} << 30, {.heads = 8}), Error);
}

TEST(Plan, LooseItemsAndWholePiecesMakeUpARangeExactly) {
  for (const int32_t base : {0, INT32_MAX - 200}) {
    for (int32_t begin = base; begin < base + 40; ++begin) {
      for (int32_t end = begin; end < base + 90; ++end) {
        const Loosened range = Loosened::of(begin, end, 4);
        std::vector<int32_t> items;
        items.reserve(end - begin);
        for (int32_t i = 0; i < range.count; ++i) items.push_back(range[i]);
        for (int32_t i = range.first_piece * 16; i < range.end_piece * 16; ++i) items.push_back(i);
        std::ranges::sort(items);
        ASSERT_LT(range.count, 32);
        std::vector<int32_t> all(end - begin);
        std::iota(all.begin(), all.end(), begin);
        ASSERT_EQ(items, all);
        ASSERT_EQ(Loosened::of(begin, end, kNeverWhole).count, end - begin);
      }
    }
  }
}

TEST(Plan, AHubIsSharedOutInBoundedMemoryAndMoleculesAreLeftAlone) {
  const TeamShape shape = plan_rows(4, 16, true, true).shape;
  for (const int64_t edges : {int64_t{1'000'000}, int64_t{2'000'000'000}}) {
    const SweepPlan hub = plan_sweep(edges, edges, shape);
    EXPECT_GE(hub.chunks * shape.threads_per_row(), 1 << 18);
    EXPECT_LE(hub.chunks * shape.threads_per_row(), 1 << 20);
    EXPECT_EQ(hub.bundles, hub.chunks / 64);
  }
  EXPECT_EQ(plan_sweep(1'000'000, 6, shape).chunks, 0);
  EXPECT_EQ(plan_sweep(10'000, 170, shape).bundles, 0);
}

TEST(Plan, AColumnSumTakesTwoStepsAtMost) {
  for (const int64_t rows : {0, 1, 64, 65, 2048, 2049, 100'000'000}) {
    const int64_t slices = plan_column_sum({{nullptr, rows, 7}}).slices;
    EXPECT_EQ(plan_column_sum({{nullptr, slices, 7}}).slices, 1) << rows;
  }
}

// Notes what it is asked to do.
class Diary final : public Driver, public Recording {
 public:
  explicit Diary(std::vector<std::string>& notes) : notes_(notes) {}

  std::shared_ptr<void> allocate(size_t) override { return std::make_shared<int>(); }
  void upload(const void*, void*, size_t) override { notes_.emplace_back("upload"); }
  void download(const void*, void*, size_t) override {}
  void run(const Launch&) override { notes_.emplace_back("launch"); }
  void run(const Product&) override { notes_.emplace_back("product"); }
  void run(const Sort&) override {}
  void run(const RunningSum&) override {}
  std::unique_ptr<Recording> record(std::span<const Command> commands) override {
    notes_.push_back(fmt::format("record {}", commands.size()));
    return std::make_unique<Diary>(notes_);
  }
  void change(size_t command, const Launch&) override {
    notes_.push_back(fmt::format("change {}", command));
  }
  void play() override { notes_.emplace_back("play"); }

 private:
  std::vector<std::string>& notes_;
};

TEST(Replay, FollowsWhatChanges) {
  std::vector<std::string> notes;
  const auto queue = std::make_shared<Queue>(std::make_unique<Diary>(notes));
  std::shared_ptr<void> array = queue->allocate(4);
  const std::array<int32_t, 3> places = {};
  const auto step = [&](
                        int32_t key, int64_t m, const std::function<void()>& between = [] {}) {
    notes.clear();
    queue->repeat([&](int) {
      queue->submit(Product{.m = m});
      between();
      queue->for_each(1, FindEmptyRow{&places.at(key)});
    });
    return notes;
  };
  EXPECT_THAT(step(1, 1), ElementsAre("record 2", "play"));
  EXPECT_THAT(step(1, 1), ElementsAre("play"));
  EXPECT_THAT(step(2, 1), ElementsAre("change 1", "play"));
  EXPECT_THAT(step(2, 5), ElementsAre("record 2", "play"));
  EXPECT_THAT(step(2, 5, [&] { queue->upload(nullptr, nullptr, 1); }),
              ElementsAre("product", "upload", "launch"));
  EXPECT_THAT(step(2, 5, [&] { array.reset(); }), ElementsAre("product", "launch"));
  EXPECT_THROW(step(2, 5, [] { fail("stop"); }), Error);
  EXPECT_THAT(step(2, 5), ElementsAre("play"));
}

}  // namespace
}  // namespace flashgat::cuda
