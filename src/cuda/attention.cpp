// Which kernels make up the two passes of attention, and on which arrays.
#include "cuda/attention.h"

#include "cuda/device_block.h"

namespace flashgat::cuda {
namespace {

const DeviceBlock& block_of(const Attention<float>& a) {
  return static_cast<const DeviceBlock&>(*a.block);
}
bool is_gat(const Attention<float>& a) { return a.score == Score::gat; }

// `others` are the pass's further operands with rows of heads.
RowPlan plan_for(const Attention<float>& a, bool returns_attention,
                 std::initializer_list<ConstView<float>> others) {
  const bool options =
      returns_attention || a.edge_weights || a.edge_features || a.message_dropout.active();
  return plan_rows(
      a.heads, a.width,
      aligned(others) && aligned({a.senders, a.receivers, a.sender_vector, a.receiver_vector,
                                  a.edge_projection, a.residual, a.bias}),
      !options);
}

// Calls body.template operator()<Layout, score>().
template <class Body>
void specialised(const Attention<float>& a, LayoutKind layout, const Body& body) {
  with_layout(layout, [&]<class L>(L) {
    if (is_gat(a)) return body.template operator()<L, Score::gat>();
    body.template operator()<L, Score::gatv2>();
  });
}

AttentionInputs inputs_of(const Attention<float>& a, const AttentionRecord<float>& record) {
  return {a.senders,
          a.receiver_rows(),
          a.sender_vector.data,
          a.receiver_vector.data,
          a.score_bias.data,
          a.slope,
          Mask::of(a.attention_dropout),
          Mask::of(a.message_dropout, a.block->node_ids()),
          a.edge_weights,
          a.edge_features ? record.edge_scores.row(0) : nullptr,
          a.edge_features,
          a.edge_projection,
          static_cast<int>(a.edge_features.cols)};
}

Combine combine_of(const Attention<float>& a, const AttentionRecord<float>& record) {
  const auto step = [&](ConstView<float> added) { return added.cols > a.width ? a.width : 0; };
  return {record.sum.view(), a.residual,   a.bias.data,
          step(a.residual),  step(a.bias), a.average_heads && a.heads > 1 ? a.heads : 0,
          a.activation};
}

// An array of floats as one of structs.
template <class T>
T* structs(const Queue& queue, Array<float>& array, int64_t rows, int64_t cols) {
  return reinterpret_cast<T*>(array.resize(queue, rows, cols * (sizeof(T) / sizeof(float))).data);
}

void score_edge_features(Launcher& gpu, const Attention<float>& a, AttentionRecord<float>& record) {
  const Queue& queue = gpu.queue();
  const MatrixView<float> directions =
      record.edge_directions.resize(queue, a.edge_features.cols, a.heads);
  queue.for_each(directions.size(), EdgeDirections{a.edge_projection, a.edge_vector.data,
                                                   directions.data, a.heads, a.width});
  gpu.matmul(a.edge_features, directions,
             record.edge_scores.resize(queue, a.edge_features.rows, a.heads), Write::overwrite);
}

class BackwardPass {
 public:
  BackwardPass(Launcher& gpu, const AttentionBackward<float>& pass)
      : gpu_(gpu),
        pass_(pass),
        a_(pass.attention),
        grad_(pass.gradients),
        block_(block_of(a_)),
        combine_(combine_of(a_, pass.record)),
        plan_(plan_for(a_, static_cast<bool>(pass.upstream.weights),
                       {pass.upstream.output, grad_.senders, grad_.receivers, grad_.residual})) {}

  void run() {
    prepare_nodes();
    prepare_edges();
    specialised(a_, plan_.layout, [&]<class L, Score kScore>() {
      const bool by_tilt = is_gat(a_) && !pass_.upstream.weights;
      if (by_tilt || own_grad_sum_ || grad_.residual) {
        gpu_.run_teams(StartReceivers<L>{combine_, pass_.upstream.output, own_grad_sum_,
                                         grad_.residual, by_tilt ? pass_.record.tilt.view() : In(),
                                         args_.receivers, plan_.shape, block_.receiver_count()});
      }
      if constexpr (L::kGeneral || kScore == Score::gatv2) {
        if (!by_tilt) {
          gpu_.sweep<ByReceiver<L, kScore>>(args_, block_.by_receiver(), block_.receiver_count(),
                                            plan_.shape);
        }
      }
      gpu_.sweep<BySender<L, kScore>>(args_, block_.by_sender(), block_.sender_count(),
                                      plan_.shape);
      if constexpr (L::kGeneral && kScore == Score::gatv2) {
        if (a_.edge_features) finish_gatv2_edges<L>();
      }
    });
    sum_parameters();
    if (a_.edge_features && is_gat(a_)) finish_gat_edges();
    gpu_.sum_columns({{grad_edge_weights_.transposed(), grad_.edge_weights.data}});
  }

 private:
  MatrixView<float> room(Array<float>& array, int64_t rows, int64_t cols) {
    return array.resize(gpu_.queue(), rows, cols);
  }

  void prepare_nodes() {
    const int64_t receivers = block_.receiver_count();
    AttentionScratch<float>& scratch = pass_.scratch;
    if (combine_.averaged_heads > 0 || a_.activation != Activation::none) {
      own_grad_sum_ = room(scratch.grad_sum, receivers, a_.row_width());
    }
    grad_sum_ = own_grad_sum_ ? ConstView<float>(own_grad_sum_) : pass_.upstream.output;
    const int64_t terms = is_gat(a_) ? a_.heads : a_.row_width();
    sender_terms_ = room(gpu_.workspace().grad_senders, block_.sender_count(), terms);
    if (is_gat(a_) || !a_.receivers)
      receiver_terms_ = room(scratch.grad_receivers, receivers, terms);

    args_ = {inputs_of(a_, pass_.record), grad_sum_, pass_.upstream.weights};
    args_.receivers = {
        reinterpret_cast<const Softmax*>(pass_.record.log_sum.row(0)),
        pass_.record.receiver_scores.row(0),
        (is_gat(a_) ? a_.receiver_vector : a_.sender_vector).data,
        structs<ReceiverFacts>(gpu_.queue(), scratch.receiver_terms, receivers, a_.heads),
        receiver_terms_.data,
        is_gat(a_) || a_.receivers ? grad_.receivers : receiver_terms_};
    args_.shared_rows = a_.receivers ? 0 : static_cast<int32_t>(receivers);
    args_.grad_senders = grad_.senders;
    args_.sender_terms = sender_terms_;
  }

  // Edges that pruning has left out are never visited, and keep these zeros.
  void prepare_edges() {
    const int64_t edges = block_.graph_edges();
    const auto zeros = [&](Array<float>& array, int64_t cols) {
      gpu_.zero(room(array, edges, cols));
      return array.view();
    };
    Workspace& work = gpu_.workspace();
    if (grad_.edge_weights) grad_edge_weights_ = zeros(work.grad_edge_weights, a_.heads);
    args_.grad_edge_weights = grad_edge_weights_.data;
    if (!a_.edge_features) return;
    args_.grad_edge_scores = zeros(pass_.scratch.grad_edge_scores, a_.heads).data;
    if (!is_gat(a_)) args_.ends = reinterpret_cast<EdgeEnds*>(zeros(work.ends, 2).data);
  }

  void sum_parameters() {
    const int64_t added = grad_.bias ? grad_.bias.cols : a_.row_width();
    const int64_t groups = a_.row_width() / added;  // above 1, grad_sum is ours and has no gaps
    const ColumnSum bias = {
        {grad_sum_.data, grad_sum_.rows * groups, added, groups > 1 ? added : grad_sum_.stride},
        grad_.bias.data};
    if (!is_gat(a_)) return gpu_.sum_columns({bias, {sender_terms_, grad_.sender_vector.data}});
    const auto weighted = [&](ConstView<float> rows, ConstView<float> terms,
                              MatrixView<float> out) {
      return ColumnSum{rows, out.data, Write::overwrite, terms.data, a_.width};
    };
    const MatrixView<float> biases = grad_.score_bias;
    gpu_.sum_columns({bias,
                      weighted(a_.senders, sender_terms_, grad_.sender_vector),
                      weighted(a_.receiver_rows(), receiver_terms_, grad_.receiver_vector),
                      {sender_terms_, biases.data},
                      {receiver_terms_, biases ? biases.row(1) : nullptr}});
  }

  void finish_gat_edges() {
    const ConstView<float> grad_scores = pass_.scratch.grad_edge_scores;
    gpu_.matmul(grad_scores, pass_.record.edge_directions.view().transposed(), grad_.edge_features,
                Write::overwrite);
    const MatrixView<float> grad_directions =
        room(pass_.scratch.grad_edge_directions, a_.edge_features.cols, a_.heads);
    gpu_.matmul(a_.edge_features.transposed(), grad_scores, grad_directions, Write::overwrite);
    gpu_.queue().for_each(
        a_.edge_projection.size(),
        EdgeDirectionsBackward{grad_directions.data, a_.edge_vector.data, grad_.edge_projection,
                               static_cast<int>(a_.row_width()), a_.width});
    gpu_.sum_columns({{a_.edge_projection, grad_.edge_vector.data, Write::overwrite,
                       grad_directions.data, a_.width}});
  }

  template <class L>
  void finish_gatv2_edges() {
    constexpr int64_t kMostStored = 1 << 24;
    const int64_t edges = block_.graph_edges();
    gpu_.zero(grad_.edge_projection);
    if (block_.edge_count() == 0) return gpu_.zero(grad_.edge_features);
    const int64_t run = kMostStored / a_.row_width();
    for (int64_t first = 0; first < edges; first += run) {
      const int64_t count = std::min(run, edges - first);
      const MatrixView<float> part = room(gpu_.workspace().projected_edges, count, a_.row_width());
      gpu_.run_teams(ProjectedEdgeGradients<L>{args_.inputs, args_.ends, args_.grad_edge_scores,
                                               static_cast<uint32_t>(first), part, plan_.shape,
                                               count});
      gpu_.matmul(a_.edge_features.row_range(first, count).transposed(), part,
                  grad_.edge_projection, Write::accumulate);
      if (!grad_.edge_features) continue;
      gpu_.matmul(part, a_.edge_projection.transposed(),
                  grad_.edge_features.row_range(first, count), Write::overwrite);
    }
  }

  Launcher& gpu_;
  const AttentionBackward<float>& pass_;
  const Attention<float>& a_;
  const AttentionOperands<float>& grad_;
  const DeviceBlock& block_;
  Combine combine_;
  RowPlan plan_;

  BackwardArguments args_ = {};
  MatrixView<float> own_grad_sum_;  // empty if the output's gradient serves as it is
  ConstView<float> grad_sum_;
  MatrixView<float> sender_terms_;
  MatrixView<float> receiver_terms_;
  MatrixView<float> grad_edge_weights_;
};

}  // namespace

void attend(Launcher& gpu, const Attention<float>& a, AttentionRecord<float>& record,
            const AttentionResults<float>& results) {
  const Queue& queue = gpu.queue();
  const DeviceBlock& block = block_of(a);
  const int64_t receivers = block.receiver_count();
  const bool averages = a.average_heads && a.heads > 1;
  if (a.edge_features && is_gat(a)) score_edge_features(gpu, a, record);

  ForwardArguments args = {inputs_of(a, record)};
  args.scores = results.weights;
  if (!averages) args.output = results.output;
  if (averages || (record.for_backward && (is_gat(a) || a.activation != Activation::none))) {
    args.sum = record.sum.resize(queue, receivers, a.row_width());
  }
  if (record.for_backward || results.weights) {
    args.softmax = structs<Softmax>(queue, record.log_sum, receivers, a.heads);
  }
  if (record.for_backward && is_gat(a)) {
    args.tilt = record.tilt.resize(queue, receivers, a.row_width());
    args.receiver_terms = record.receiver_scores.resize(queue, receivers, a.heads).data;
  }
  args.combine = combine_of(a, record);

  RowPlan plan = plan_for(a, static_cast<bool>(results.weights), {results.output});
  specialised(a, plan.layout, [&]<class L, Score kScore>() {
    gpu.sweep<Forward<L, kScore>>(args, block.by_receiver(), receivers, plan.shape);
    plan.shape.heads = 1;
    if (averages)
      gpu.run_teams(AverageHeads<L>{args.combine, results.output, plan.shape, receivers});
  });
  if (!results.weights) return;
  queue.for_each(block.edge_count() * a.heads,
                 WeighScores{block.by_receiver().view(), args.softmax, args.inputs.attention_mask,
                             a.edge_weights, results.weights, a.heads});
}

void attend_backward(Launcher& gpu, const AttentionBackward<float>& pass) {
  BackwardPass(gpu, pass).run();
}

}  // namespace flashgat::cuda
