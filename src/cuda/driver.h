// The little that the back end asks of CUDA and its libraries. The tests have a second driver,
// which runs the same kernels on the host.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <variant>

namespace flashgat::cuda {

struct Launch {
  int kernel = 0;  ///< Its place among the Kernels.
  int64_t blocks = 0;
  alignas(16) std::array<std::byte, 704> arguments = {};
};

/// c = a·b + beta·c as BLAS has it: column-major, with c of [m, n].
struct Product {
  struct Factor {
    const float* data = nullptr;
    int64_t stride = 0;
    bool transposed = false;
    bool operator==(const Factor&) const = default;
  };
  Factor a;
  Factor b;
  float* c = nullptr;
  int64_t c_stride = 0;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  float beta = 0;
  bool operator==(const Product&) const = default;
};

/// A stable sort of pairs by the lowest bits of their keys.
struct Sort {
  const uint32_t* keys;
  const uint64_t* values;
  uint32_t* sorted_keys;
  uint64_t* sorted_values;
  int32_t count;
  int key_bits;
};

/// Replaces each value with the sum of those before it.
struct RunningSum {
  int32_t* values;
  int32_t count;
};

using Command = std::variant<Launch, Product>;

/// Commands that can be issued again as one: a CUDA graph.
class Recording {
 public:
  virtual ~Recording() = default;
  /// Gives a launch other arguments, for later plays.
  virtual void change(size_t command, const Launch& launch) = 0;
  virtual void play() = 0;
};

/// One stream on one GPU. Every error is thrown.
class Driver {
 public:
  virtual ~Driver() = default;

  /// It is freed in the stream's order, and must be freed before the driver is.
  virtual std::shared_ptr<void> allocate(size_t bytes) = 0;
  virtual void upload(const void* host, void* to, size_t bytes) = 0;
  virtual void download(const void* from, void* host, size_t bytes) = 0;

  virtual void run(const Launch& launch) = 0;
  virtual void run(const Product& product) = 0;
  virtual void run(const Sort& sort) = 0;
  virtual void run(const RunningSum& sum) = 0;

  /// Runs nothing yet.
  virtual std::unique_ptr<Recording> record(std::span<const Command> commands) = 0;
};

}  // namespace flashgat::cuda
