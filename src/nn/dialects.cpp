// Where DGL, PyG and the paper's code differ: which options they set, and how they draw weights.
#include "nn/dialects.h"

#include <cmath>

namespace flashgat {
namespace {

void set_residual(LayerOptions& o, bool identity) {
  if (o.residual != Residual::none) o.residual = identity ? Residual::identity : Residual::linear;
}

// Glorot's rule in each dialect, which differ in what they count as the fans.
double fans(const LayerOptions& o, const ParameterShape& shape, bool is_vector) {
  const double heads = o.heads;
  const double width = o.width;
  const auto rows = static_cast<double>(shape.rows);
  if (o.initialisation == Dialect::paper) return rows + width;
  if (!is_vector) return rows + static_cast<double>(shape.cols);
  return o.initialisation == Dialect::dgl ? heads * width + width : heads + width;
}

double draw(const LayerOptions& o, const ParameterShape& shape, RandomStream& random) {
  const auto within = [&](double bound) { return (2 * random.uniform() - 1) * bound; };
  const auto glorot = [&](bool is_vector) {
    const double total = fans(o, shape, is_vector);
    return o.initialisation == Dialect::dgl ? random.normal() * std::sqrt(4 / total)  // gain √2
                                            : within(std::sqrt(6 / total));
  };
  const bool pyg = o.initialisation == Dialect::pyg;
  const double as_torch_linear = 1 / std::sqrt(o.inputs);
  switch (shape.parameter) {
    using enum Parameter;
    case norm_scale:
      return 1;
    case weight:
      return o.score == Score::none ? within(as_torch_linear) : glorot(false);
    case receiver_weight:
    case edge_projection:
    case residual_weight:
      return glorot(false);
    case sender_vector:
    case receiver_vector:
    case edge_vector:
      return glorot(true);
    case weight_bias:
      return pyg ? within(as_torch_linear) : 0;
    case receiver_bias:
      return pyg ? within(1 / std::sqrt(o.receiver_inputs)) : 0;
    default:
      return 0;
  }
}

}  // namespace

LayerOptions in_dialect(Dialect dialect, LayerOptions shape) {
  LayerOptions o = shape;
  o.initialisation = dialect;
  o.projection_bias = shape.bias && o.score == Score::gatv2 && dialect != Dialect::paper;
  o.score_bias = dialect == Dialect::paper && o.score == Score::gat;
  o.mask_per_head = dialect == Dialect::paper;
  o.add_after_mean = dialect == Dialect::pyg;
  o.allow_zero_in_degree |= dialect == Dialect::pyg;
  const int64_t identity_width = dialect == Dialect::dgl ? int64_t{o.heads} * o.width : o.width;
  set_residual(o, dialect != Dialect::pyg && o.receiver_width() == identity_width);
  o.residual_bias = shape.bias && o.residual == Residual::linear && dialect != Dialect::pyg;
  if (dialect == Dialect::dgl && (o.projection_bias || o.residual_bias)) o.bias = false;
  return o;
}

void initialise(const LayerOptions& options, RandomKey key, const Parameters<float>& parameters) {
  for (const ParameterShape& shape : parameter_shapes(options)) {
    RandomStream random(key.derive(shape.parameter));
    const MatrixView<float> values = parameters[shape.parameter];
    std::generate_n(values.data, values.size(),
                    [&] { return static_cast<float>(draw(options, shape, random)); });
    if (shape.parameter == Parameter::norm_statistics) std::fill_n(values.row(1), values.cols, 1);
  }
}

}  // namespace flashgat
