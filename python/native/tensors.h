// A PyTorch layer as the library sees it. Tensors arrive through DLPack, so nothing links to torch.
#pragma once

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "bindings.h"
#include "core/check.h"
#include "flashgat/parameters.h"
#include "nn/option_names.h"

namespace flashgat::python {

/// Inputs and parameters, or their gradients, by the names of _operands.py.
using Tensor = nb::ndarray<nb::c_contig>;
using Tensors = std::map<std::string, Tensor, std::less<>>;

template <class T>
T* data_of(const Tensor& tensor, std::string_view name) {
  require(tensor.dtype() == nb::dtype<std::remove_const_t<T>>(),
          "layer: {} must have the same dtype as the weights", name);
  return static_cast<T*>(tensor.data());
}

/// Empty if there is no such tensor.
template <class T>
MatrixView<T> rows_of(const Tensors& tensors, std::string_view name) {
  const auto found = tensors.find(name);
  if (found == tensors.end()) return {};
  const Tensor& tensor = found->second;
  require(tensor.ndim() == 2, "layer: {} must have two axes, got {}", name, tensor.ndim());
  return {data_of<T>(tensor, name), tensor.shape_ptr()[0], tensor.shape_ptr()[1]};
}

/// torch keeps a projection as [outputs, inputs], which is our matrix in column-major order.
template <class T>
MatrixView<T> parameter_of(const Tensors& tensors, const ParameterShape& shape) {
  const auto found = tensors.find(shape.name);
  const size_t size = found == tensors.end() ? 0 : found->second.size();
  require(std::cmp_equal(size, shape.rows * shape.cols),
          "layer: {} must hold {} × {} numbers, got {}", shape.name, shape.rows, shape.cols, size);
  T* data = data_of<T>(found->second, shape.name);
  if (shape.rows == 1) return {data, 1, shape.cols};
  return MatrixView<T>{data, shape.cols, shape.rows}.transposed();
}

/// From a Form of _operands.py, and from which parameters there are. Needs the GIL.
inline LayerOptions options_of(nb::handle form, const Tensors& tensors) {
  const auto get = [&]<class Value>(const char* name, Value) {
    return nb::cast<Value>(form.attr(name));
  };
  const auto inputs = [&](const char* name) {
    const auto found = tensors.find(name);
    return found == tensors.end() || found->second.ndim() != 2
               ? 0
               : static_cast<int>(found->second.shape(1));
  };
  return {.inputs = inputs("weight"),
          .receiver_inputs = inputs("receiver_weight"),
          .edge_inputs = inputs("edge_projection"),
          .heads = get("heads", 0),
          .width = get("width", 0),
          .score = tensors.contains("receiver_vector") ? Score::gat : Score::gatv2,
          .slope = get("slope", 0.0),
          .projection_bias = tensors.contains("weight_bias") || tensors.contains("receiver_bias"),
          .feature_dropout = get("feature_dropout", 0.0),
          .attention_dropout = get("attention_dropout", 0.0),
          .residual = tensors.contains("residual_weight") ? Residual::linear
                      : get("identity_residual", false)   ? Residual::identity
                                                          : Residual::none,
          .residual_bias = tensors.contains("residual_bias"),
          .bias = tensors.contains("bias"),
          .average_heads = get("average_heads", false),
          .add_after_mean = get("pyg", false),
          .activation = from_name<Activation>(get("activation", std::string()), "activation"),
          .allow_zero_in_degree = get("allow_zero_in_degree", false),
          .initialisation = get("pyg", false) ? Dialect::pyg : Dialect::dgl};
}

}  // namespace flashgat::python
