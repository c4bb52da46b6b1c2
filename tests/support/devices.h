// Tests that run on each device. Those for the GPU have "cuda" in their names, and are skipped
// unless there is a GPU or the emulation is preloaded.
#pragma once

#include <gtest/gtest.h>

#include "cpu/backend.h"
#include "device/device.h"
#include "support/guarded.h"

namespace flashgat::testing {

template <class Fixture>
class NeedsGpu : public Fixture {
 protected:
  void SetUp() override {
    if (this->uses_gpu() && gpu_names().empty()) GTEST_SKIP() << "there is no GPU";
  }
  virtual bool uses_gpu() const { return true; }
};

/// Its parameter is "cuda", "cpu" or the name of an instruction set.
class OnDevice : public NeedsGpu<::testing::TestWithParam<std::string>> {
 protected:
  bool uses_gpu() const override { return GetParam() == "cuda"; }
  Device device() const { return Device::named(uses_gpu() ? "cuda" : "cpu"); }

  const Backend<float>& backend() {
    for (const Backend<float>* one : cpu::float32_backends()) {
      if (one->name() == GetParam()) return *one;
    }
    if (!opened_) opened_ = open_backend(device());
    return *opened_;
  }

 private:
  std::shared_ptr<const Backend<float>> opened_;
};

inline auto each_device() { return ::testing::Values("cpu", "cuda"); }
inline auto each_backend() {
  std::vector<std::string> names = {"cuda"};
  for (const Backend<float>* backend : cpu::float32_backends()) names.emplace_back(backend->name());
  return ::testing::ValuesIn(names);
}
inline std::string device_name(const ::testing::TestParamInfo<std::string>& test) {
  return test.param;
}

/// A copy of a matrix in a back end's memory, past whose end nothing may be touched.
template <class T>
class Placed {
 public:
  Placed(const Memory& memory, const Matrix<T>& values) : memory_(memory) {
    view_ = memory.is_host() ? guarded_.emplace(values).view()
                             : array_.resize(memory, values.rows(), values.cols());
    memory.upload(values.row(0), view_.data, view_.size() * sizeof(T));
  }

  MatrixView<T> view() const { return view_; }
  operator ConstView<T>() const { return view_; }  // NOLINT(google-explicit-constructor)
  Matrix<T> fetch() const { return memory_.fetch<T>(view_); }

 private:
  const Memory& memory_;
  std::optional<Guarded<T>> guarded_;
  Array<T> array_;
  MatrixView<T> view_;
};

}  // namespace flashgat::testing
