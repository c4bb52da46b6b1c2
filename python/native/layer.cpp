// One pass of a layer over tensors that the caller owns.
#include <nanobind/stl/optional.h>

#include <variant>

#include "core/parallel.h"
#include "device/device.h"
#include "nn/layer_call.h"
#include "tensors.h"

namespace flashgat::python {
namespace {

struct Setup {
  std::shared_ptr<const Block> block;
  LayerOptions options;
  int samples;
  std::optional<RandomKey> dropout_key;
  bool for_backward;
  bool may_be_sparse;  ///< The senders need no gradient.
};

// The tensors are named again for the backward pass, since torch may have moved them meanwhile.
template <class T>
class TypedPass {
 public:
  void forward(const Setup& setup, const Tensors& operands, const Tensors& results) {
    if (setup.may_be_sparse && setup.options.residual != Residual::identity) {
      auto sparse =
          cpu_backend<T>().compress(rows_of<const T>(operands, "senders"), kDensestSparse);
      if (sparse) sparse_.emplace(std::move(*sparse));
    }
    for (const ParameterShape& shape : parameter_shapes(setup.options)) {
      // Only dense products read column-major weights.
      if (shape.rows == 1 || !(sparse_ || shape.parameter == Parameter::edge_projection)) continue;
      copy_elements<T>(parameter_of<const T>(operands, shape),
                       row_major_[shape.parameter].resize(shape.rows, shape.cols));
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
    GradientViews<T> gradients = {{},
                                  rows_of<T>(out, "senders"),
                                  rows_of<T>(out, "receivers"),
                                  rows_of<T>(out, "edge_weights"),
                                  rows_of<T>(out, "edge_features")};
    const std::vector<ParameterShape> shapes = parameter_shapes(setup.options);
    std::map<Parameter, Matrix<T>> row_major;
    for (const ParameterShape& shape : shapes) {
      gradients.parameters[shape.parameter] =
          row_major_.contains(shape.parameter)
              ? row_major[shape.parameter].resize(shape.rows, shape.cols)
              : parameter_of<T>(out, shape);
    }
    LayerScratch<T> scratch;
    call_on(setup, operands)
        .backward(record_,
                  {rows_of<const T>(upstream, "output"), rows_of<const T>(upstream, "attention")},
                  gradients, scratch);
    for (const ParameterShape& shape : shapes) {
      if (!row_major.contains(shape.parameter)) continue;
      copy_elements<T>(row_major[shape.parameter], parameter_of<T>(out, shape));
    }
  }

 private:
  LayerCall<T> call_on(const Setup& setup, const Tensors& operands) const {
    LayerCall<T> call = {.backend = &cpu_backend<T>(),
                         .options = setup.options,
                         .block = setup.block.get(),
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
  std::map<Parameter, Matrix<T>> row_major_;
};

struct Pass {
  Setup setup;
  std::variant<TypedPass<float>, TypedPass<double>> typed;
};

void prepare_to_write(const Tensors& tensors) {
  for (const auto& [name, tensor] : tensors) prefer_huge_pages(tensor.data(), tensor.nbytes());
}

// `call` is a Call of _operands.py, and `threads` is torch's count.
Pass* forward(const Graph& graph, nb::handle form, nb::handle call, std::optional<uint64_t> seed,
              const Tensors& operands, const Tensors& results, int threads) {
  auto pass = std::make_unique<Pass>();
  Setup& setup = pass->setup = {.options = options_of(form, operands),
                                .samples = nb::cast<int>(call.attr("samples")),
                                .for_backward = nb::cast<int>(call.attr("wanted")) != 0,
                                .may_be_sparse = (nb::cast<int>(call.attr("wanted")) & 1) == 0};
  if (seed) setup.dropout_key = RandomKey(*seed);
  if (results.at("output").dtype() == nb::dtype<double>()) pass->typed.emplace<1>();

  const nb::gil_scoped_release released;
  const OpenMpThreads team(threads);
  prepare_to_write(results);
  setup.block = graph.block();
  std::visit([&](auto& typed) { typed.forward(setup, operands, results); }, pass->typed);
  return pass.release();
}

void backward(const Pass& pass, const Tensors& operands, const Tensors& upstream,
              const Tensors& gradients, int threads) {
  prepare_to_write(gradients);
  const OpenMpThreads team(threads);
  std::visit([&](const auto& typed) { typed.backward(pass.setup, operands, upstream, gradients); },
             pass.typed);
}

}  // namespace

void bind_layer(nb::module_& module) {
  nb::class_<Pass>(module, "Pass").def("backward", &backward, WithoutGil());
  module.def("forward", &forward, nb::arg("graph"), nb::arg("form"), nb::arg("call"),
             nb::arg("seed").none(), nb::arg("operands"), nb::arg("results"), nb::arg("threads"));
}

}  // namespace flashgat::python
