// One pass of a layer over tensors that the caller owns.
#include <nanobind/stl/optional.h>

#include <variant>

#include "blocks.h"
#include "core/parallel.h"
#include "device/device.h"
#include "nn/layer_call.h"
#include "tensors.h"

namespace flashgat::python {
namespace {

struct Setup {
  BlockHandle graph;
  LayerOptions options;
  int samples;
  std::optional<RandomKey> dropout_key;
  bool for_backward;
  bool may_be_sparse;  ///< The senders need no gradient.
};

template <class T>
const Backend<T>& backend_of(const Setup& setup) {
  if (!setup.graph.gpu) return cpu_backend<T>();
  if constexpr (std::is_same_v<T, float>) return *setup.graph.gpu;
  fail("on a GPU, flashgat's layers take float32, float16 and bfloat16, but not float64");
}

// The tensors are named again for the backward pass, since torch may have moved them meanwhile.
template <class T>
class TypedPass {
 public:
  void forward(const Setup& setup, const Tensors& operands, const Tensors& results) {
    const Backend<T>& backend = backend_of<T>(setup);
    // A GPU would have to be waited for to count the zeros.
    if (backend.is_host() && setup.may_be_sparse && setup.options.residual != Residual::identity) {
      auto sparse =
          cpu_backend<T>().compress(rows_of<const T>(operands, "senders"), kDensestSparse);
      if (sparse) sparse_.emplace(std::move(*sparse));
    }
    for (const ParameterShape& shape : parameter_shapes(setup.options)) {
      // Only dense products read column-major weights.
      if (shape.rows == 1 || !(sparse_ || shape.parameter == Parameter::edge_projection)) continue;
      backend.rearrange(parameter_of<const T>(operands, shape),
                        row_major_[shape.parameter].resize(backend, shape.rows, shape.cols));
    }
    const LayerCall<T> call = call_on(setup, operands);
    const AttentionResults<T> out = {rows_of<T>(results, "output"),
                                     rows_of<T>(results, "attention")};
    require(out.output.rows == call.output_rows() &&
                (!out.weights || out.weights.rows == call.attention_rows()),
            "layer: the graph's size is not the one that the results were made for");
    record_.attention.for_backward = setup.for_backward;
    call.forward(record_, out);
  }

  void backward(const Setup& setup, const Tensors& operands, const Tensors& upstream,
                const Tensors& out) const {
    const Backend<T>& backend = backend_of<T>(setup);
    GradientViews<T> gradients = {{},
                                  rows_of<T>(out, "senders"),
                                  rows_of<T>(out, "receivers"),
                                  rows_of<T>(out, "edge_weights"),
                                  rows_of<T>(out, "edge_features")};
    const std::vector<ParameterShape> shapes = parameter_shapes(setup.options);
    std::map<Parameter, Array<T>> row_major;
    for (const ParameterShape& shape : shapes) {
      gradients.parameters[shape.parameter] =
          row_major_.contains(shape.parameter)
              ? row_major[shape.parameter].resize(backend, shape.rows, shape.cols)
              : parameter_of<T>(out, shape);
    }
    LayerScratch<T> scratch;
    call_on(setup, operands)
        .backward(record_,
                  {rows_of<const T>(upstream, "output"), rows_of<const T>(upstream, "attention")},
                  gradients, scratch);
    for (const ParameterShape& shape : shapes) {
      if (!row_major.contains(shape.parameter)) continue;
      backend.rearrange(row_major[shape.parameter], parameter_of<T>(out, shape));
    }
  }

 private:
  LayerCall<T> call_on(const Setup& setup, const Tensors& operands) const {
    LayerCall<T> call = {.backend = &backend_of<T>(setup),
                         .options = setup.options,
                         .block = setup.graph.block.get(),
                         .senders = sparse_ ? NodeRows<T>::of(*sparse_)
                                            : NodeRows<T>{rows_of<const T>(operands, "senders")},
                         .receivers = rows_of<const T>(operands, "receivers"),
                         .edge_weights = rows_of<const T>(operands, "edge_weights"),
                         .edge_features = rows_of<const T>(operands, "edge_features"),
                         .samples = setup.samples,
                         .dropout_key = setup.dropout_key};
    for (const ParameterShape& shape : parameter_shapes(setup.options)) {
      const auto copy = row_major_.find(shape.parameter);
      call.parameters[shape.parameter] =
          copy != row_major_.end() ? copy->second.view() : parameter_of<const T>(operands, shape);
    }
    return call;
  }

  LayerRecord<T> record_;
  std::optional<TwoWayCsr<T>> sparse_;
  std::map<Parameter, Array<T>> row_major_;
};

struct Pass {
  Setup setup;
  std::variant<TypedPass<float>, TypedPass<double>> typed;
};

// Runs one pass, which writes `written`. It must be called without the GIL.
template <class Work>
void run(const Setup& setup, int threads, const Tensors& read, const Tensors& written,
         const Work& work) {
  const Tensor& first = read.at("senders");
  require(setup.graph.gpu || first.device_type() == nb::device::cpu::value,
          "layer: the graph is on the CPU, but the features are not");
  for (const Tensors* tensors : {&read, &written}) {
    for (const auto& [name, tensor] : *tensors) {
      require(
          tensor.device_type() == first.device_type() && tensor.device_id() == first.device_id(),
          "layer: {} must be on the same device as the features", name);
      if (!setup.graph.gpu && tensors == &written)
        prefer_huge_pages(tensor.data(), tensor.nbytes());
    }
  }
  const OpenMpThreads team(threads);
  const auto turn = setup.graph.hold();
  work();
  if (setup.graph.gpu) setup.graph.gpu->release_workspace();
}

// `call` is a Call of _operands.py, and `threads` is torch's count.
Pass* forward(const BlockHandle& graph, nb::handle form, nb::handle call,
              std::optional<uint64_t> seed, const Tensors& operands, const Tensors& results,
              int threads) {
  auto pass = std::make_unique<Pass>();
  Setup& setup = pass->setup = {.graph = graph,
                                .options = options_of(form, operands),
                                .samples = nb::cast<int>(call.attr("samples")),
                                .for_backward = nb::cast<int>(call.attr("wanted")) != 0,
                                .may_be_sparse = !nb::cast<bool>(call.attr("wants_senders"))};
  if (seed) setup.dropout_key = RandomKey(*seed);
  if (results.at("output").dtype() == nb::dtype<double>()) pass->typed.emplace<1>();

  const nb::gil_scoped_release released;
  run(setup, threads, operands, results, [&] {
    std::visit([&](auto& typed) { typed.forward(setup, operands, results); }, pass->typed);
  });
  return pass.release();
}

void backward(const Pass& pass, const Tensors& operands, const Tensors& upstream,
              const Tensors& gradients, int threads) {
  run(pass.setup, threads, operands, gradients, [&] {
    std::visit(
        [&](const auto& typed) { typed.backward(pass.setup, operands, upstream, gradients); },
        pass.typed);
  });
}

}  // namespace

void bind_layer(nb::module_& module) {
  nb::class_<Pass>(module, "Pass").def("backward", &backward, WithoutGil());
  module.def("forward", &forward, nb::arg("graph"), nb::arg("form"), nb::arg("call"),
             nb::arg("seed").none(), nb::arg("operands"), nb::arg("results"), nb::arg("threads"));
}

}  // namespace flashgat::python
