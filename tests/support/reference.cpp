#include "support/reference.h"

#include "nn/layer_call.h"
#include "support/tape.h"

namespace flashgat::reference {
namespace {

using testing::LayerCase;
using testing::Tensors;
using Row = std::vector<Number>;

uint32_t mix(uint32_t x) {
  x *= 0x7FEB352DU;
  x ^= x >> 15;
  return x * 0x846CA68BU;
}

class Reference {
 public:
  explicit Reference(const LayerCase& given)
      : given_(given), o_(given.shape.options), samples_(given.shape.samples) {
    for (const auto& [name, values] : given.values) {
      std::vector<Row>& rows = variables_[name];
      for (int64_t r = 0; r < values.rows(); ++r) {
        Row& row = rows.emplace_back();
        for (int64_t c = 0; c < values.cols(); ++c) row.push_back(tape_.variable(values(r, c)));
      }
    }
    output_.assign(given.graph.receiver_count() * samples_, Row(o_.output_width()));
    attention_.assign(given.graph.edge_count() * samples_, Row(o_.heads));
  }

  Tensors run() {
    for (sample_ = 0; sample_ < samples_; ++sample_) {
      for (head_ = 0; head_ < o_.heads; ++head_) run_head();
    }
    for (Row& row : output_) {
      for (Number& value : row) value = activate(value);
    }
    Tensors results;
    const Number loss =
        tape_.add(collect("output", output_, results), collect("attention", attention_, results));
    const std::vector<double> derivatives = tape_.derivatives(loss);
    for (const auto& [name, rows] : variables_) {
      double* next = (results[name] = given_.values.at(name)).values().data();
      for (const Row& row : rows) {
        for (const Number variable : row) *next++ = derivatives[variable.index];
      }
    }
    return results;
  }

 private:
  bool has(const std::string& name) const { return variables_.contains(name); }
  int64_t row_of(int64_t node_or_edge) const { return node_or_edge * samples_ + sample_; }
  int64_t first_column() const { return int64_t{head_} * o_.width; }

  Number drop(Number value, double rate, DropoutSite site, int64_t id, int64_t column) {
    return tape_.scale(value,
                       dropout_factor({rate, given_.dropout_key.derive(site)}, row_of(id), column));
  }

  Row input(int64_t node, bool as_receiver) {
    const bool own = as_receiver && has("receivers");
    Row row = variables_[own ? "receivers" : "senders"][row_of(node)];
    const int64_t first = o_.mask_per_head ? head_ * std::ssize(row) : 0;
    for (int64_t f = 0; f < std::ssize(row); ++f) {
      row[f] = drop(row[f], o_.feature_dropout,
                    own ? DropoutSite::receiver_features : DropoutSite::features, node, first + f);
    }
    return row;
  }

  // One head's columns of a row that is as wide as all heads, or as one.
  Row of_head(const Row& row) const {
    const auto first = row.begin() + (std::ssize(row) == o_.width ? 0 : first_column());
    return {first, first + o_.width};
  }
  Row parameter(const std::string& name) {
    return has(name) ? of_head(variables_[name][0]) : Row(o_.width);
  }

  Row project(const Row& in, const std::string& weight, const std::string& bias) {
    Row out = parameter(bias);
    for (size_t f = 0; f < in.size(); ++f) {
      const Row weights = of_head(variables_[weight][f]);
      for (int c = 0; c < o_.width; ++c) out[c] = tape_.add_product(out[c], in[f], weights[c]);
    }
    return out;
  }

  Number dot(const Row& a, const Row& b) {
    Number sum;
    for (size_t c = 0; c < a.size(); ++c) sum = tape_.add_product(sum, a[c], b[c]);
    return sum;
  }
  Number leaky_relu(Number x) { return tape_.scale(x, x.value > 0 ? 1 : o_.slope); }
  Number activate(Number x) {
    if (x.value > 0 || o_.activation == Activation::none) return x;
    return o_.activation == Activation::relu ? Number() : tape_.add(tape_.exp(x), {-1});
  }

  Number score(const Row& sender, const Row& receiver, int64_t edge) {
    if (o_.score == Score::constant) return {};
    Row u = has("edge_features") ? project(variables_["edge_features"][edge], "edge_projection", "")
                                 : Row(o_.width);
    if (o_.score == Score::gatv2) {
      for (int c = 0; c < o_.width; ++c)
        u[c] = leaky_relu(tape_.add(u[c], tape_.add(sender[c], receiver[c])));
      return dot(parameter("sender_vector"), u);
    }
    Number sum = tape_.add(dot(parameter("sender_vector"), sender),
                           dot(parameter("receiver_vector"), receiver));
    sum = tape_.add(sum, dot(parameter("edge_vector"), u));
    for (int side = 0; side < 2 && has("score_bias"); ++side)
      sum = tape_.add(sum, variables_["score_bias"][side][head_]);
    return leaky_relu(sum);
  }

  Row weighted_sum(const Row& receiver, const std::vector<int64_t>& edges,
                   const std::vector<Row>& senders) {
    Row weights;
    double largest = -1e300;
    for (const int64_t edge : edges) {
      weights.push_back(score(senders[given_.graph.senders()[edge]], receiver, edge));
      largest = std::max(largest, weights.back().value);
    }
    Number total;
    for (Number& weight : weights)
      total = tape_.add(total, weight = tape_.exp(tape_.add(weight, {-largest})));

    Row sum(o_.width);
    for (size_t k = 0; k < edges.size(); ++k) {
      Number alpha = drop(tape_.divide(weights[k], total), o_.attention_dropout,
                          DropoutSite::attention, edges[k], head_);
      if (has("edge_weights"))
        alpha = tape_.multiply(alpha, variables_["edge_weights"][edges[k]][0]);
      attention_[row_of(edges[k])][head_] = alpha;
      const NodeId from = given_.graph.senders()[edges[k]];
      for (int c = 0; c < o_.width; ++c) {
        sum[c] = tape_.add_product(sum[c], alpha,
                                   drop(senders[from][c], o_.message_dropout, DropoutSite::messages,
                                        from, first_column() + c));
      }
    }
    return sum;
  }

  void run_head() {
    const Graph& graph = given_.graph;
    std::vector<Row> senders(graph.sender_count());
    for (int64_t j = 0; j < graph.sender_count(); ++j)
      senders[j] = project(input(j, false), "weight", "weight_bias");
    std::vector<std::vector<int64_t>> entering(graph.receiver_count());
    for (int64_t edge = 0; edge < graph.edge_count(); ++edge)
      entering[graph.receivers()[edge]].push_back(edge);

    const Row bias = parameter("bias");
    for (int64_t i = 0; i < graph.receiver_count(); ++i) {
      const Row own = input(i, true);
      const Row receiver = has("receiver_weight") ? project(own, "receiver_weight", "receiver_bias")
                                                  : project(own, "weight", "weight_bias");
      const Row sum = weighted_sum(receiver, entering[i], senders);
      Row residual(o_.width);
      if (o_.residual == Residual::identity) residual = of_head(own);
      if (o_.residual == Residual::linear)
        residual = project(own, "residual_weight", "residual_bias");
      for (int c = 0; c < o_.width; ++c) {
        Number& out = output_[row_of(i)][o_.average_heads ? c : first_column() + c];
        const Number value = tape_.add(sum[c], tape_.add(residual[c], bias[c]));
        out = tape_.add(out, tape_.scale(value, o_.average_heads ? 1.0 / o_.heads : 1));
      }
    }
  }

  // Stores a result, and returns its share of the loss.
  Number collect(const std::string& name, const std::vector<Row>& rows, Tensors& results) {
    double* next = (results[name] = given_.upstream.at(name)).values().data();
    Number loss;
    for (const Row& row : rows) {
      for (const Number value : row)
        loss = tape_.add(loss, tape_.scale(value, std::exchange(*next++, value.value)));
    }
    return loss;
  }

  const LayerCase& given_;
  const LayerOptions& o_;
  int samples_;
  int sample_ = 0;
  int head_ = 0;
  Tape tape_;
  std::map<std::string, std::vector<Row>> variables_;
  std::vector<Row> output_;
  std::vector<Row> attention_;
};

}  // namespace

double dropout_factor(const Dropout& dropout, int64_t id, int64_t column) {
  const auto fold = [](uint32_t x) { return x ^ (x >> 16); };
  const uint32_t row = fold(mix(fold(static_cast<uint32_t>(id) ^ dropout.id_key())));
  const uint32_t bits =
      mix(row ^ (static_cast<uint32_t>(column) * 0x9E3779B9U + dropout.column_key()));
  const double uniform = static_cast<int32_t>(bits) * 0x1p-32 + 0.5;
  return uniform >= dropout.rate ? 1 / (1 - dropout.rate) : 0;
}

Tensors run(const LayerCase& given) { return Reference(given).run(); }

}  // namespace flashgat::reference
