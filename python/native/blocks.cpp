// Graphs in the place where a PyTorch layer runs.
#include "blocks.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "device/device.h"

namespace flashgat::python {
namespace {

struct Gpu {
  std::shared_ptr<const GpuBackend> backend;
};

// Keeps a Python object, and may be dropped on any thread.
std::shared_ptr<PyObject> keep(nb::object object) {
  return {object.release().ptr(), [](PyObject* kept) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire acquired;
            Py_DECREF(kept);
          }};
}

// `empty(bytes)` gives a tensor, so that all memory is torch's and counts in its statistics.
Gpu open(int index, uintptr_t stream, nb::callable empty) {
  const auto allocate = [empty = keep(std::move(empty))](size_t bytes) {
    const nb::gil_scoped_acquire acquired;
    nb::object tensor = nb::handle(empty.get())(bytes);
    void* data = std::bit_cast<void*>(nb::cast<uintptr_t>(tensor.attr("data_ptr")()));
    return std::shared_ptr<void>(keep(std::move(tensor)), data);
  };
  return {open_gpu(index, ForeignStream{std::bit_cast<void*>(stream), allocate})};
}

using EdgeIndex = nb::ndarray<nb::ro, nb::shape<2, -1>>;

EdgeColumns columns_of(const EdgeIndex& edges) {
  const bool wide = edges.dtype() == nb::dtype<int64_t>();
  require(wide || edges.dtype() == nb::dtype<int32_t>(), "node ids must be int32 or int64");
  const auto* senders = static_cast<const std::byte*>(edges.data());
  return {{senders, edges.stride(1), wide},
          {senders + edges.stride(0) * (wide ? 8 : 4), edges.stride(1), wide},
          edges.shape_ptr()[1]};
}

BlockHandle build(const Gpu& gpu, const EdgeIndex& edges, int64_t senders, int64_t receivers,
                  bool self_loops, int64_t looped_edges) {
  EdgeColumns columns = columns_of(edges);
  columns.sender_count = senders;
  columns.receiver_count = receivers;
  columns.self_loops = self_loops;
  columns.looped_edges = looped_edges;
  const auto turn = gpu.backend->hold();
  return {gpu.backend->build(columns), gpu.backend};
}

}  // namespace

void bind_blocks(nb::module_& module) {
  nb::class_<Gpu> gpus(module, "Gpu");
  nb::class_<BlockHandle>(module, "Block")
      .def_static(
          "of", [](const Graph& graph) { return BlockHandle{graph.block()}; }, WithoutGil())
      .def(
          "is_on",
          [](const BlockHandle& self, const Gpu* gpu) {
            return gpu != nullptr && gpu->backend == self.gpu;
          },
          nb::arg("gpu").none())
      .def(
          "isolated_receiver",
          [](const BlockHandle& self) {
            const auto turn = self.hold();
            return self.block->isolated_receiver();
          },
          WithoutGil())
      .def(
          "confirm",
          [](const BlockHandle& self, const EdgeIndex& edges) {
            const auto turn = self.hold();
            self.gpu->confirm(*self.block, columns_of(edges));
          },
          WithoutGil());

  gpus.def(nb::new_(&open))
      .def("build", &build, WithoutGil())
      .def(
          "place",
          [](const Gpu& self, const Graph& graph) {
            const auto turn = self.backend->hold();
            return BlockHandle{self.backend->place(graph.block()), self.backend};
          },
          WithoutGil());
  module.def("gpu_names", &gpu_names, "The names of the GPUs that can be used, by number.");
}

}  // namespace flashgat::python
