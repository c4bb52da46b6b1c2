// The warp interface on the host. Each lane is a fiber, which pauses at a shuffle until all have
// come to it.
#include "emulation/warps.h"

#include <boost/context/fiber.hpp>
#include <mutex>

#include "core/check.h"
#include "cuda/kernels/warp.h"

namespace flashgat::emulation {
namespace {

using boost::context::fiber;
using cuda::kWarp;

constexpr int kDone = -1;
constexpr int kVote = kWarp;  // the steps below it are shuffles by those lane bits

class Warp {
 public:
  Warp() {
    for (fiber& lane : lanes_) {
      lane = fiber([this](fiber&& caller) {
        scheduler_ = std::move(caller);
        while (true) {
          (*body_)(0);
          pause(kDone, 0);
        }
        return std::move(scheduler_);
      });
    }
  }

  void run(int64_t first_thread, const TaskRef& body) {
    first_thread_ = first_thread;
    body_ = &body;
    for (bool busy = true; busy;) {
      for (lane_ = 0; lane_ < kWarp; ++lane_) lanes_[lane_] = std::move(lanes_[lane_]).resume();
      if (std::ranges::count(steps_, steps_[0]) != kWarp) {
        fmt::print(stderr, "the lanes of the warp at thread {} diverged at a shuffle\n",
                   first_thread);
        std::abort();
      }
      shown_ = offered_;
      busy = steps_[0] != kDone;
    }
    if (const char* message = std::exchange(fault_, nullptr)) fail("GPU fault: {}", message);
  }

  /// Returns what each lane offered at this step.
  const std::array<uint32_t, kWarp>& pause(int step, uint32_t word) {
    steps_[lane_] = step;
    offered_[lane_] = word;
    scheduler_ = std::move(scheduler_).resume();
    return shown_;
  }

  int lane() const { return lane_; }
  int64_t thread() const { return first_thread_ + lane_; }
  void set_fault(const char* message) { fault_ = message; }

 private:
  std::array<fiber, kWarp> lanes_;
  fiber scheduler_;
  const TaskRef* body_ = nullptr;
  int64_t first_thread_ = 0;
  int lane_ = 0;
  std::array<int, kWarp> steps_ = {};
  std::array<uint32_t, kWarp> offered_ = {};
  std::array<uint32_t, kWarp> shown_ = {};
  const char* fault_ = nullptr;
};

Warp& warp() {
  static Warp* const only = new Warp;  // never destroyed, since its fibers never end
  return *only;
}

}  // namespace

void run_blocks(int64_t blocks, TaskRef body) {
  static std::mutex mutex;
  static bool backwards = false;  // by turns, since a kernel may not rely on its warps' order
  const std::lock_guard lock(mutex);
  backwards = !backwards;
  const int64_t warps = blocks * cuda::kBlockThreads / kWarp;
  for (int64_t i = 0; i < warps; ++i) warp().run((backwards ? warps - 1 - i : i) * kWarp, body);
}

}  // namespace flashgat::emulation

namespace flashgat::cuda {

using emulation::warp;

int64_t thread_number() { return warp().thread(); }

uint32_t shuffle_word(uint32_t word, int lane_bits) {
  const auto& words = warp().pause(lane_bits, word);
  return words[warp().lane() ^ lane_bits];
}

bool warp_any(bool vote) { return std::ranges::count(warp().pause(emulation::kVote, vote), 1) > 0; }

void fault(const char* message) { warp().set_fault(message); }

}  // namespace flashgat::cuda
