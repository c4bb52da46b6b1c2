#pragma once

namespace flashgat {

/// How an edge j→i is scored from the projected sender s and receiver r.
enum class Score {
  gat,       ///< LeakyReLU(a_s·s + a_r·r)
  gatv2,     ///< a·LeakyReLU(s + r)
  constant,  ///< Every edge alike: the mean over neighbours.
  none,      ///< No attention: a linear layer on each sender's own features.
};

enum class Activation { none, relu, elu };

/// What is brought to mean 0 and variance 1, and then scaled and shifted by learned numbers.
enum class Norm {
  none,
  layer,  ///< Each row.
  batch,  ///< Each column: over the rows of a pass that is for_backward, else by running
          ///< statistics.
};

enum class Residual {
  none,
  identity,  ///< The receivers' input must be as wide as all heads together, or as one head.
  linear,
};

/// The three conventions in use: DGL's layers, PyG's layers and the GAT paper's own code.
enum class Dialect { dgl, pyg, paper };

/// Everything that defines one attention layer. Its steps are: drop features, project, score,
/// softmax, drop attention, sum, residual, bias, concatenate or average heads, norm,
/// activation.
struct LayerOptions {
  int inputs = 0;           ///< F, the width of the senders' features.
  int receiver_inputs = 0;  ///< Above 0, receivers have a projection of their own from this width.
  int edge_inputs = 0;      ///< The width of the edge features that enter the score, or 0.
  int heads = 1;            ///< H
  int width = 0;            ///< C, the width of one head.

  Score score = Score::gat;
  double slope = 0.2;
  bool projection_bias = false;
  bool score_bias = false;  ///< Two scalars a head inside the LeakyReLU (Score::gat).

  double feature_dropout = 0;
  double attention_dropout = 0;
  double message_dropout = 0;  ///< On the projected features, after they have been scored.
  bool mask_per_head = false;  ///< Each head drops its own choice of features.

  Residual residual = Residual::none;  ///< Taken from the input after feature dropout.
  bool residual_bias = false;
  bool bias = true;
  bool average_heads = false;
  bool add_after_mean = false;  ///< With averaged heads, residual and bias are one head wide.
  Activation activation = Activation::none;

  /// Whether a receiver without edges gets a sum of 0 rather than an error.
  bool allow_zero_in_degree = false;
  Dialect initialisation = Dialect::dgl;
  Norm norm = Norm::none;
  int readout = 0;  ///< The width of Parameter::readout, which a model's last layer keeps for it.

  int projected_width() const { return heads * width; }
  int output_width() const { return average_heads ? width : heads * width; }
  int added_width() const { return add_after_mean ? output_width() : projected_width(); }
  int receiver_width() const { return receiver_inputs > 0 ? receiver_inputs : inputs; }
  bool operator==(const LayerOptions&) const = default;
};

/// `shape` with its biases, residual, masks, zero-in-degree check and initial weights set as the
/// given dialect has them. Any residual other than `none` asks for the dialect's own kind, and
/// `bias` for the dialect's own biases.
LayerOptions in_dialect(Dialect dialect, LayerOptions shape);

}  // namespace flashgat
