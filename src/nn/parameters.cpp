#include "flashgat/parameters.h"

#include <cmath>

#include "core/check.h"

namespace flashgat {
namespace {

constexpr int64_t kMaxInputs = int64_t{1} << 27;
constexpr int64_t kMaxRowWidth = int64_t{1} << 20;
constexpr int64_t kMaxWeights = int64_t{1} << 31;

void check_sizes(const LayerOptions& o) {
  const auto within = [](const char* name, int64_t value, int64_t least, int64_t most) {
    require<UsageError>(value >= least && value <= most, "layer: {} must be from {} to {}, got {}",
                        name, least, most, value);
  };
  within("inputs", o.inputs, 1, kMaxInputs);
  within("receiver_inputs", o.receiver_inputs, 0, kMaxInputs);
  within("edge_inputs", o.edge_inputs, 0, kMaxInputs);
  within("readout", o.readout, 0, kMaxRowWidth);
  within("heads", o.heads, 1, kMaxRowWidth);
  within("width", o.width, 1, kMaxRowWidth);
  within("heads × width", int64_t{o.heads} * o.width, 1, kMaxRowWidth);
  const int64_t widest = std::max({o.inputs, o.receiver_inputs, o.edge_inputs});
  within("inputs × heads × width", widest * o.projected_width(), 1, kMaxWeights);
}

void check_options(const LayerOptions& o) {
  check_sizes(o);
  for (const double rate : {o.feature_dropout, o.attention_dropout, o.message_dropout}) {
    require<UsageError>(rate >= 0 && rate <= 1, "layer: dropout must be from 0 to 1, got {}", rate);
  }
  require<UsageError>(std::isfinite(o.slope), "layer: the slope must be finite, got {}", o.slope);
  require<UsageError>(o.score != Score::none ||
                          (o.residual == Residual::none && !o.average_heads &&
                           o.receiver_inputs == 0 && o.edge_inputs == 0 && !o.projection_bias),
                      "layer: without attention there are no residual, mean over heads, receivers, "
                      "edge features or second bias");
  require<UsageError>(o.score != Score::constant || o.edge_inputs == 0,
                      "layer: constant attention has no score for edge features to enter");
  require<UsageError>(o.residual != Residual::identity || o.receiver_width() == o.width ||
                          o.receiver_width() == o.added_width(),
                      "layer: an identity residual needs inputs of width {} or {}, got {}",
                      o.added_width(), o.width, o.receiver_width());
  require<UsageError>(
      o.residual == Residual::none || !o.mask_per_head || o.added_width() == o.projected_width(),
      "layer: a residual that is added after the mean cannot have a mask for each head");
}

}  // namespace

std::vector<ParameterShape> parameter_shapes(const LayerOptions& o) {
  check_options(o);
  std::vector<ParameterShape> shapes;
  const auto add_if = [&](bool present, const ParameterShape& shape) {
    if (present) shapes.push_back(shape);
  };
  using enum Parameter;
  const int64_t row = o.projected_width();
  const int64_t added = o.added_width();
  const bool gat = o.score == Score::gat;
  const bool two_sided = o.receiver_inputs > 0;
  const bool linear = o.residual == Residual::linear;
  add_if(true, {weight, "weight", o.inputs, row});
  add_if(o.projection_bias, {weight_bias, "weight_bias", 1, row});
  add_if(two_sided, {receiver_weight, "receiver_weight", o.receiver_inputs, row});
  add_if(two_sided && o.projection_bias, {receiver_bias, "receiver_bias", 1, row});
  add_if(gat || o.score == Score::gatv2, {sender_vector, "sender_vector", 1, row});
  add_if(gat, {receiver_vector, "receiver_vector", 1, row});
  add_if(gat && o.score_bias, {score_bias, "score_bias", 2, o.heads});
  add_if(o.edge_inputs > 0, {edge_projection, "edge_projection", o.edge_inputs, row});
  add_if(gat && o.edge_inputs > 0, {edge_vector, "edge_vector", 1, row});
  add_if(linear, {residual_weight, "residual_weight", o.receiver_width(), added});
  add_if(linear && o.residual_bias, {residual_bias, "residual_bias", 1, added});
  add_if(o.bias, {bias, "bias", 1, added});
  add_if(o.norm != Norm::none, {norm_scale, "norm_scale", 1, o.output_width()});
  add_if(o.norm != Norm::none, {norm_shift, "norm_shift", 1, o.output_width()});
  add_if(o.norm == Norm::batch, {norm_statistics, "norm_statistics", 2, o.output_width()});
  add_if(o.readout > 0, {readout, "readout", 1, o.readout});
  return shapes;
}

}  // namespace flashgat
