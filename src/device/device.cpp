#include "device/device.h"

#include <cstdlib>
#include <string>

#include "core/check.h"
#include "cpu/backend.h"

namespace flashgat {
namespace {

const Backend<float>& choose_instruction_set() {
  const char* wanted = std::getenv("FLASHGAT_ISA");
  std::string names;
  for (const Backend<float>* backend : cpu::float32_backends()) {
    if (wanted == nullptr || backend->name() == wanted) return *backend;
    names += fmt::format(" {}", backend->name());
  }
  fail<UsageError>("FLASHGAT_ISA is '{}', but this processor offers only:{}", wanted, names);
}

}  // namespace

template <>
const Backend<float>& cpu_backend() {
  static const Backend<float>& backend = choose_instruction_set();
  return backend;
}

template <>
const Backend<double>& cpu_backend() {
  return cpu::float64_backend();
}

}  // namespace flashgat
