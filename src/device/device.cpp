#include "device/device.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string>

#include "core/check.h"
#include "core/text.h"
#include "cpu/backend.h"

namespace flashgat {
namespace {

const HostBackend<float>& choose_instruction_set() {
  const char* wanted = std::getenv("FLASHGAT_ISA");
  std::string names;
  for (const HostBackend<float>* backend : cpu::float32_backends()) {
    if (wanted == nullptr || backend->name() == wanted) return *backend;
    names += fmt::format(" {}", backend->name());
  }
  fail<UsageError>("FLASHGAT_ISA is '{}', but this processor offers only:{}", wanted, names);
}

// Never unloaded, since arrays may be freed as late as the process's end.
const GpuModule& gpu_module() {
  static const GpuModule& module = []() -> const GpuModule& {
    void* library = dlopen(FLASHGAT_CUDA_MODULE, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      fail(
          "the CUDA back end is not there or cannot be loaded ({}); build flashgat with the CUDA "
          "toolkit installed, or use the CPU",
          dlerror());
    }
    return *reinterpret_cast<decltype(&flashgat_gpu_module)>(
        dlsym(library, "flashgat_gpu_module"))();
  }();
  return module;
}

}  // namespace

Device Device::named(std::string_view name) {
  if (name == "cpu") return {};
  if (name == "cuda") return {0};
  const auto gpu = name.starts_with("cuda:") ? parse_number<int>(name.substr(5)) : std::nullopt;
  require<UsageError>(gpu >= 0, "the device must be cpu, cuda or cuda:K, got {}", excerpt(name));
  return {gpu};
}

std::string Device::name() const { return gpu ? fmt::format("cuda:{}", *gpu) : "cpu"; }

std::vector<std::string> gpu_names() {
  try {
    return gpu_module().names();
  } catch (const Error&) {
    return {};
  }
}

std::shared_ptr<const GpuBackend> open_gpu(int gpu, std::optional<ForeignStream> stream) {
  const int64_t count = std::ssize(gpu_module().names());
  require(gpu >= 0 && gpu < count, "there is no cuda:{}; CUDA offers cuda:0 to cuda:{}", gpu,
          count - 1);
  return gpu_module().open(gpu, std::move(stream));
}

std::shared_ptr<const Backend<float>> open_backend(Device device) {
  if (device.gpu) return open_gpu(*device.gpu);
  return {std::shared_ptr<void>(), &cpu_backend<float>()};
}

template <>
const HostBackend<float>& cpu_backend() {
  static const HostBackend<float>& backend = choose_instruction_set();
  return backend;
}

template <>
const HostBackend<double>& cpu_backend() {
  return cpu::float64_backend();
}

}  // namespace flashgat
