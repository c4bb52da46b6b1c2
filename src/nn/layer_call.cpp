#include "nn/layer_call.h"

#include "core/check.h"

namespace flashgat {
namespace {

// The rows n·samples + sample.
template <class T>
MatrixView<T> sample_of(MatrixView<T> interleaved, int samples, int sample) {
  return {interleaved.data + sample * interleaved.cols, interleaved.rows / samples,
          interleaved.cols, interleaved.cols * samples};
}

// What both passes work out from a call and its record: the operands of each step.
template <class T>
class Steps {
 public:
  Steps(const LayerCall<T>& call, const LayerRecord<T>& record)
      : call_(call),
        options_(call.options),
        record_(record),
        block_(call.samples == 1 ? *call.block : *record.interleaved) {}

  bool projects_receivers() const { return call_.receivers || options_.receiver_inputs > 0; }
  bool shares_weight() const { return options_.receiver_inputs == 0; }

  /// With one mask, dense input is dropped once for all projections. Otherwise each drops its own.
  bool drops_first(const NodeRows<T>& input) const {
    return sender_mask().dropout.active() && masks() == 1 && input.sparse == nullptr;
  }
  RowDropout sender_mask() const { return feature_mask(DropoutSite::features); }
  RowDropout receiver_mask() const { return feature_mask(DropoutSite::receiver_features); }

  Projection<T> senders() const {
    return with(input(call_.senders, record_.dropped_senders, sender_mask()), Parameter::weight,
                call_.attends() ? Parameter::weight_bias : Parameter::bias);
  }
  Projection<T> receivers() const {
    if (shares_weight()) return with(receiver_input(), Parameter::weight, Parameter::weight_bias);
    return with(receiver_input(), Parameter::receiver_weight, Parameter::receiver_bias);
  }
  Projection<T> residual() const {
    return with(receiver_input(), Parameter::residual_weight, Parameter::residual_bias);
  }

  /// Whether the input can serve as the residual without a copy.
  bool residual_is_input() const {
    const Projection<T> input = receiver_input();
    return options_.residual == Residual::identity && !input.mask.dropout.active() &&
           input.input.dense.cols == options_.added_width();
  }

  Attention<T> attention() const {
    const bool constant = options_.score == Score::constant;
    const bool repeated = call_.samples > 1;
    Attention<T> a;
    set_parameters<const T>(a, call_.parameters);
    if (constant) a.sender_vector = a.receiver_vector = record_.zero_vector;
    a.senders = record_.senders;
    if (projects_receivers()) a.receivers = record_.receivers;
    if (call_.edge_weights) a.edge_weights = repeated ? record_.edge_weights : call_.edge_weights;
    if (call_.edge_features)
      a.edge_features = repeated ? record_.edge_features : call_.edge_features;
    if (options_.residual != Residual::none) {
      a.residual = residual_is_input() ? receiver_input().input.dense : record_.residual;
    }
    a.block = &block_;
    a.heads = options_.heads;
    a.width = options_.width;
    a.score = constant ? Score::gat : options_.score;
    a.slope = static_cast<T>(options_.slope);
    a.attention_dropout = dropout(options_.attention_dropout, DropoutSite::attention);
    a.message_dropout = dropout(options_.message_dropout, DropoutSite::messages);
    a.average_heads = options_.average_heads;
    a.activation = normalises() ? Activation::none : options_.activation;
    return a;
  }

  /// Whether a step of its own ends the layer. Otherwise attention applies any activation.
  bool normalises() const {
    return options_.norm != Norm::none ||
           (!call_.attends() && options_.activation != Activation::none);
  }
  bool finds_moments() const {
    return options_.norm == Norm::layer ||
           (options_.norm == Norm::batch && record_.attention.for_backward);
  }
  Normalisation<T> normalisation() const {
    return {options_.norm,
            options_.activation,
            record_.before_norm,
            call_.parameters[Parameter::norm_scale].data,
            call_.parameters[Parameter::norm_shift].data,
            finds_moments() ? record_.moments : call_.parameters[Parameter::norm_statistics]};
  }

  template <class U>
  static void set_parameters(AttentionOperands<U>& operands, const Parameters<U>& parameters) {
    operands.sender_vector = parameters[Parameter::sender_vector];
    operands.receiver_vector = parameters[Parameter::receiver_vector];
    operands.score_bias = parameters[Parameter::score_bias];
    operands.edge_projection = parameters[Parameter::edge_projection];
    operands.edge_vector = parameters[Parameter::edge_vector];
    operands.bias = parameters[Parameter::bias];
  }

 private:
  int masks() const { return options_.mask_per_head ? options_.heads : 1; }

  Dropout dropout(double rate, DropoutSite site) const {
    return call_.dropout_key ? Dropout{rate, call_.dropout_key->derive(site)} : Dropout();
  }
  RowDropout feature_mask(DropoutSite site) const {
    return {dropout(options_.feature_dropout, site), block_.node_ids()};
  }

  Projection<T> input(const NodeRows<T>& rows, const Array<T>& dropped, RowDropout mask) const {
    if (drops_first(rows)) return {.input = {dropped}};
    return {.input = rows, .mask = mask, .masks = masks()};
  }
  Projection<T> receiver_input() const {
    if (call_.receivers)
      return input({call_.receivers}, record_.dropped_receivers, receiver_mask());
    Projection<T> prefix = senders();
    prefix.input = prefix.input.first(block_.receiver_count());
    return prefix;
  }
  Projection<T> with(Projection<T> projection, Parameter weight, Parameter bias) const {
    projection.weight = call_.parameters[weight];
    projection.bias = call_.parameters[bias];
    return projection;
  }

  const LayerCall<T>& call_;
  const LayerOptions& options_;
  const LayerRecord<T>& record_;
  const PlacedBlock& block_;
};

template <class T>
void repeat_for_samples(const LayerCall<T>& call, ConstView<T> values, Array<T>& repeated) {
  repeated.resize(*call.backend, values.rows * call.samples, values.cols);
  for (int s = 0; values && s < call.samples; ++s) {
    call.backend->copy(values, sample_of(repeated.view(), call.samples, s), Write::overwrite);
  }
}

// Where the kernel writes the gradient of some edge values: in place, unless there are samples.
template <class T>
MatrixView<T> room_for_samples(const LayerCall<T>& call, MatrixView<T> gradient, Array<T>& room) {
  return call.samples == 1 || !gradient
             ? gradient
             : room.resize(*call.backend, gradient.rows * call.samples, gradient.cols);
}

template <class T>
void sum_over_samples(const LayerCall<T>& call, MatrixView<T> repeated, MatrixView<T> gradient) {
  for (int s = 0; gradient && call.samples > 1 && s < call.samples; ++s) {
    call.backend->copy(sample_of(repeated, call.samples, s), gradient,
                       s == 0 ? Write::overwrite : Write::accumulate);
  }
}

// From the gradients of the projected rows to those of the inputs and the projections' parameters.
template <class T>
void projections_backward(const LayerCall<T>& call, const Steps<T>& steps, ConstView<T> of_senders,
                          ConstView<T> of_residual, const GradientViews<T>& grad,
                          LayerScratch<T>& scratch) {
  using enum Parameter;
  using enum Write;
  const Backend<T>& backend = *call.backend;
  const auto back = [&](const Projection<T>& projection, ConstView<T> upstream,
                        const ProjectionGradients<T>& out) {
    project_backward(backend, projection, upstream, out, scratch.projection);
  };
  const Parameters<T>& of = grad.parameters;
  back(steps.senders(), of_senders,
       {grad.senders, overwrite, of[weight], of[call.attends() ? weight_bias : bias]});

  const MatrixView<T> receivers =
      call.receivers ? grad.receivers : grad.senders.row_range(0, call.output_rows());
  if (steps.projects_receivers()) {
    const bool shared = steps.shares_weight();
    back(steps.receivers(), scratch.receivers,
         {receivers, call.receivers ? overwrite : accumulate, of[shared ? weight : receiver_weight],
          of[shared ? weight_bias : receiver_bias], shared ? accumulate : overwrite});
  }
  if (call.options.residual != Residual::none) {
    back(steps.residual(), of_residual,
         {receivers, accumulate, of[residual_weight], of[residual_bias]});
  }
  if (grad.senders && steps.drops_first(call.senders)) {
    backend.dropout(grad.senders, steps.sender_mask(), grad.senders, overwrite);
  }
  if (grad.receivers && steps.drops_first({call.receivers})) {
    backend.dropout(grad.receivers, steps.receiver_mask(), grad.receivers, overwrite);
  }
}

template <class T>
void normalise(const LayerCall<T>& call, const Steps<T>& steps, LayerRecord<T>& record,
               MatrixView<T> out) {
  const Backend<T>& backend = *call.backend;
  const Norm norm = call.options.norm;
  if (steps.finds_moments()) {
    backend.moments(norm, record.before_norm,
                    record.moments.resize(backend, 2, norm == Norm::layer ? out.rows : out.cols));
  }
  backend.normalise(steps.normalisation(), out);
}

// Returns the gradient of the norm's input.
template <class T>
ConstView<T> normalise_backward(const LayerCall<T>& call, const Normalisation<T>& step,
                                ConstView<T> upstream, const Parameters<T>& grad, Array<T>& room) {
  using enum Parameter;
  const Backend<T>& backend = *call.backend;
  backend.normalise_backward(step, {upstream, room.resize(backend, upstream.rows, upstream.cols),
                                    grad[norm_scale], grad[norm_shift]});
  if (step.norm == Norm::batch) backend.copy(step.moments, grad[norm_statistics], Write::overwrite);
  return room;
}

template <class T>
void check_shape(ConstView<T> view, const char* name, int64_t rows, int64_t cols) {
  require(view.rows == rows && view.cols == cols, "layer: {} must be [{}, {}], got [{}, {}]", name,
          rows, cols, view.rows, view.cols);
  require(!view.column_major && view.stride >= cols,
          "layer: {} must be row-major with a stride of at least {}", name, cols);
}

}  // namespace

template <class T>
void LayerCall<T>::check() const {
  require(samples >= 1, "layer: samples must be at least 1, got {}", samples);
  const int64_t rows = block->sender_count() * samples;
  check_shape(senders.dense, "the features", attends() ? rows : std::min(rows, senders.dense.rows),
              options.inputs);
  if (!attends()) {
    return require(!receivers && !edge_weights && !edge_features,
                   "layer: without attention there are no receivers' features or edge values");
  }
  if (receivers) {
    check_shape(receivers, "the receivers' features", output_rows(), options.receiver_width());
  } else {
    require(block->receiver_count() <= block->sender_count() &&
                options.receiver_width() == options.inputs,
            "layer: the receivers need features of their own, [{}, {}]", output_rows(),
            options.receiver_width());
    require(senders.sparse == nullptr || options.residual != Residual::identity,
            "layer: an identity residual needs dense features");
  }
  if (edge_weights) check_shape(edge_weights, "the edge weights", block->graph_edges(), 1);
  if (edge_features || options.edge_inputs > 0) {
    check_shape(edge_features, "the edge features", block->graph_edges(), options.edge_inputs);
  }
  if (options.allow_zero_in_degree) return;  // since a GPU must be waited for to tell
  require(block->isolated_receiver() < 0,
          "layer: no edge enters node {}, so its output would ignore its features; add self-loops "
          "or set allow_zero_in_degree",
          block->isolated_receiver());
}

template <class T>
void LayerCall<T>::forward(LayerRecord<T>& record, const AttentionResults<T>& results) const {
  check();
  if (samples > 1) {
    record.interleaved = block->interleaved(samples);
    repeat_for_samples(*this, edge_weights, record.edge_weights);
    repeat_for_samples(*this, edge_features, record.edge_features);
  }
  const Steps<T> steps(*this, record);
  const auto drop = [&](const NodeRows<T>& input, const RowDropout& mask, Array<T>& out) {
    if (!input.dense || !steps.drops_first(input)) return;
    backend->dropout(input.dense, mask, out.resize(*backend, input.dense.rows, input.dense.cols),
                     Write::overwrite);
  };
  drop(senders, steps.sender_mask(), record.dropped_senders);
  drop({receivers}, steps.receiver_mask(), record.dropped_receivers);

  const auto apply = [&](const Projection<T>& projection, int64_t width, Array<T>& out) {
    project(*backend, projection, out.resize(*backend, projection.input.dense.rows, width),
            record.scratch);
  };
  const int64_t width = options.projected_width();
  const MatrixView<T> output =
      steps.normalises()
          ? record.before_norm.resize(*backend, output_rows(), options.output_width())
          : results.output;
  if (attends()) {
    apply(steps.senders(), width, record.senders);
    if (steps.projects_receivers()) apply(steps.receivers(), width, record.receivers);
    if (options.residual != Residual::none && !steps.residual_is_input()) {
      apply(steps.residual(), options.added_width(), record.residual);
    }
    if (options.score == Score::constant)
      backend->zero(record.zero_vector.resize(*backend, 1, width));
    backend->attend(steps.attention(), record.attention, {output, results.weights});
  } else {
    require(!results.weights, "layer: there is no attention to return");
    project(*backend, steps.senders(), output, record.scratch);
  }
  if (steps.normalises()) normalise(*this, steps, record, results.output);
}

template <class T>
void LayerCall<T>::backward(const LayerRecord<T>& record, const AttentionResults<const T>& upstream,
                            const GradientViews<T>& gradients, LayerScratch<T>& scratch) const {
  require(record.attention.for_backward, "layer: this forward pass was not run for_backward");
  check_shape(upstream.output, "the output's gradient", output_rows(), options.output_width());
  if (upstream.weights) {
    check_shape(upstream.weights, "the attention's gradient", attention_rows(), options.heads);
  }
  const Steps<T> steps(*this, record);
  const ConstView<T> of_output =
      steps.normalises() ? normalise_backward(*this, steps.normalisation(), upstream.output,
                                              gradients.parameters, scratch.before_norm)
                         : upstream.output;
  if (!attends()) return projections_backward(*this, steps, of_output, {}, gradients, scratch);

  const Attention<T> attention = steps.attention();
  const auto like = [&](ConstView<T> operand, Array<T>& room) {
    return operand ? room.resize(*backend, operand.rows, operand.cols) : MatrixView<T>();
  };
  AttentionOperands<T> grad;
  Steps<T>::set_parameters(grad, gradients.parameters);
  grad.senders = like(attention.senders, scratch.senders);
  grad.receivers = like(attention.receivers, scratch.receivers);
  // A residual that is only added to the output has the output's gradient.
  const bool only_added =
      attention.activation == Activation::none && attention.residual.cols == of_output.cols;
  if (!only_added) grad.residual = like(attention.residual, scratch.residual);
  grad.edge_weights = room_for_samples(*this, gradients.edge_weights, scratch.edge_weights);
  grad.edge_features = room_for_samples(*this, gradients.edge_features, scratch.edge_features);
  backend->attend_backward(
      {attention, record.attention, {of_output, upstream.weights}, grad, scratch.attention});

  sum_over_samples(*this, grad.edge_weights, gradients.edge_weights);
  sum_over_samples(*this, grad.edge_features, gradients.edge_features);
  projections_backward<T>(*this, steps, scratch.senders, only_added ? of_output : scratch.residual,
                          gradients, scratch);
}

template struct LayerCall<float>;
template struct LayerCall<double>;

}  // namespace flashgat
