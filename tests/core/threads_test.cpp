#include <sys/wait.h>
#include <unistd.h>

#include "core/cpu_quota.h"
#include "core/parallel.h"
#include "flashgat/layer.h"
#include "support/helpers.h"

namespace flashgat::testing {
namespace {

class FourThreads : public ::testing::Test {
  void SetUp() override { set_threads(4); }
  void TearDown() override { set_threads(0); }
};

TEST_F(FourThreads, EachTaskRunsOnce) {
  for (const int tasks : {1, 3, 4, 5, 100}) {
    std::vector<int> runs(tasks);
    parallel_for(tasks, [&](int task) { ++runs[task]; });
    EXPECT_THAT(runs, ::testing::Each(1));
  }
}

TEST_F(FourThreads, AnExceptionReachesTheCaller) {
  EXPECT_THAT([] { parallel_for(50, [](int task) { require(task != 33, "task {}", task); }); },
              FailsWith("task 33"));
}

TEST_F(FourThreads, AForkedChildRunsALayerOnOneThread) {
  const Layer layer({.inputs = 64, .heads = 4, .width = 16});
  const Graph graph = with_self_loops(random_graph(3000, 3000, 20'000, 0));
  const Matrix<float> x = random_matrix(3000, 64, 0);
  const Matrix<float> expected = layer.forward(graph, {x}).output;
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(threads() == 1 &&
                  ::testing::Value(layer.forward(graph, {x}).output.values(), Near(expected))
              ? 0
              : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(CpuQuota, IsTheTightestLimitOnThePathRoundedUp) {
  const TemporaryFolder root;
  EXPECT_EQ(cpu_quota(root.path()), std::nullopt);
  root.write("proc/self/cgroup", "0::/a/b\n");
  root.write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/a/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu_quota(root.path()), 3);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cpu_quota(root.path()), 1);
}

}  // namespace
}  // namespace flashgat::testing
