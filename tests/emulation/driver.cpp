// A driver whose GPU is the host. It is as strict about its arguments as CUDA's libraries are.
#include <cstring>
#include <numeric>

#include "cuda/backend.h"
#include "emulation/warps.h"

namespace flashgat::emulation {
namespace {

using namespace cuda;

class CommandList final : public Recording {
 public:
  CommandList(Driver& driver, std::span<const Command> commands)
      : driver_(driver), commands_(commands.begin(), commands.end()) {}

  void change(size_t command, const Launch& launch) override {
    std::get<Launch>(commands_.at(command)).arguments = launch.arguments;
  }
  void play() override {
    for (const Command& command : commands_) {
      std::visit([&](const auto& one) { driver_.run(one); }, command);
    }
  }

 private:
  Driver& driver_;
  std::vector<Command> commands_;
};

class HostDriver final : public Driver {
 public:
  explicit HostDriver(std::optional<ForeignStream> foreign) : foreign_(std::move(foreign)) {}

  // Of the exact size, so that any overrun shows, and full of NaN, so that any stale read does.
  std::shared_ptr<void> allocate(size_t bytes) override {
    std::shared_ptr<void> memory = foreign_ ? foreign_->allocate(bytes)
                                            : std::shared_ptr<void>(std::malloc(bytes), &std::free);
    if (!memory) throw std::bad_alloc();
    std::memset(memory.get(), 0xFF, bytes);
    return memory;
  }
  void upload(const void* host, void* to, size_t bytes) override { std::memcpy(to, host, bytes); }
  void download(const void* from, void* host, size_t bytes) override {
    std::memcpy(host, from, bytes);
  }

  void run(const Launch& launch) override {
    require(launch.blocks > 0, "a launch needs a block");
    run_kernel(launch);
  }

  void run(const Product& p) override {
    require(p.a.stride >= (p.a.transposed ? p.k : p.m) &&
                p.b.stride >= (p.b.transposed ? p.n : p.k) && p.c_stride >= p.m,
            "a product's stride is shorter than its columns");
    const auto at = [](const Product::Factor& f, int64_t row, int64_t col) -> double {
      return f.transposed ? f.data[row * f.stride + col] : f.data[col * f.stride + row];
    };
    for (int64_t j = 0; j < p.n; ++j) {
      for (int64_t i = 0; i < p.m; ++i) {
        float& c = p.c[j * p.c_stride + i];
        double sum = p.beta == 0 ? 0 : p.beta * c;
        for (int64_t k = 0; k < p.k; ++k) sum += at(p.a, i, k) * at(p.b, k, j);
        c = static_cast<float>(sum);
      }
    }
  }

  void run(const Sort& sort) override {
    std::vector<int32_t> order(sort.count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(
        order, {}, [&](int32_t i) { return sort.keys[i] % (uint64_t{1} << sort.key_bits); });
    for (int32_t i = 0; i < sort.count; ++i) {
      sort.sorted_keys[i] = sort.keys[order[i]];
      sort.sorted_values[i] = sort.values[order[i]];
    }
  }

  void run(const RunningSum& sum) override {
    std::exclusive_scan(sum.values, sum.values + sum.count, sum.values, 0);
  }

  std::unique_ptr<Recording> record(std::span<const Command> commands) override {
    return std::make_unique<CommandList>(*this, commands);
  }

 private:
  std::optional<ForeignStream> foreign_;
};

class EmulatedModule final : public GpuModule {
 public:
  std::vector<std::string> names() const override { return {"emulation"}; }
  std::shared_ptr<const GpuBackend> open(int /*gpu*/,
                                         std::optional<ForeignStream> stream) const override {
    return make_backend(std::make_unique<HostDriver>(std::move(stream)));
  }
};

}  // namespace
}  // namespace flashgat::emulation

const flashgat::GpuModule* flashgat_gpu_module() {
  static const flashgat::emulation::EmulatedModule module;
  return &module;
}
