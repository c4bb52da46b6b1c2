#include "core/parallel.h"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "core/check.h"
#include "core/cpu_quota.h"

namespace flashgat {
namespace {

constexpr int kMaxThreads = 1024;
constexpr int64_t kCyclesWorthAThread = 8'000;
constexpr int64_t kCyclesWorthBalancing = 400'000;
constexpr int64_t kMaxTasksPerThread = 32;

std::atomic<int> chosen_threads = 0;

// A child inherits OpenMP's record of the pool but not its threads, and would wait for them.
std::atomic<bool> forked = false;
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { forked = true; });

}  // namespace

int threads() {
  if (forked || omp_in_parallel() != 0) return 1;
  if (const int chosen = chosen_threads; chosen > 0) return chosen;
  static const int quota = cpu_quota("/").value_or(kMaxThreads);
  return std::min(omp_get_max_threads(), quota);
}

void set_threads(int count) {
  require<UsageError>(count >= 0 && count <= kMaxThreads, "threads must be from 0 to {}, got {}",
                      kMaxThreads, count);
  chosen_threads = count;
}

int task_count(int64_t cycles) {
  const int64_t team = std::clamp<int64_t>(cycles / kCyclesWorthAThread, 1, threads());
  const int64_t rounds = cycles / (team * kCyclesWorthBalancing);
  return static_cast<int>(team * std::clamp<int64_t>(rounds, 1, kMaxTasksPerThread));
}

void parallel_for(int tasks, TaskRef body) {
  // Always the whole team: libgomp ends and restarts threads when a region's size changes.
  const int team = tasks > 1 ? threads() : 1;
  if (team == 1) {
    for (int task = 0; task < tasks; ++task) body(task);
    return;
  }
  std::atomic<int> claimed = 0;
  std::exception_ptr failure;
  std::once_flag first_failure;
#pragma omp parallel num_threads(team)
  try {
    // A thread starts on its own number, so small loops find their rows in that core's cache.
    const int present = omp_get_num_threads();
    for (int task = omp_get_thread_num(); task < tasks; task = present + claimed++) {
      body(task);
      if (tasks <= present) break;
    }
  } catch (...) {
    std::call_once(first_failure, [&] { failure = std::current_exception(); });
  }
  if (failure) std::rethrow_exception(failure);
}

OpenMpThreads::OpenMpThreads(int count) : previous_(omp_get_max_threads()) {
  omp_set_num_threads(count);
}

OpenMpThreads::~OpenMpThreads() { omp_set_num_threads(previous_); }

}  // namespace flashgat
