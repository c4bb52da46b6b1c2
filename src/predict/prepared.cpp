#include "predict/prepared.h"

namespace flashgat {
namespace {

NetworkData encode_showing(const ModelSpec& spec, const RawGraph& raw, const Dataset* labelled,
                           Device device) {
  const Graph edges = encode_edges(spec.encoding, raw.graph);
  if (!spec.encoding.label_input) return encode(spec, raw, edges, device);
  require<UsageError>(labelled != nullptr,
                      "the model takes the known labels as input; give it a Dataset");
  require(labelled->class_names.empty() || labelled->class_names == spec.class_names,
          "the data's class names differ from the model's, or come in another order");
  const std::vector<NodeId> shown = all_rows(edges.node_count());
  const Csr<float> columns = label_columns(spec, labelled->labels, edges.node_count(), shown);
  return encode(spec, raw, edges, device, &columns);
}

}  // namespace

Predictor::Prepared::Prepared(const Model& model, const RawGraph& raw, const Dataset* labelled,
                              Device device)
    : model(model),
      data(encode_showing(model.spec(), raw, labelled, device)),
      side_of_node(raw.side_of_node.begin(), raw.side_of_node.end()),
      given_(spec().level == Level::link ? raw.graph : Graph()) {}

void Predictor::Prepared::watch_attention(
    bool before_edge_weights, const std::function<void(size_t, ConstView<float>)>& see) const {
  const Backend<float>& backend = data.backend();
  const auto turn = backend.hold();
  const auto on_host = [&](size_t hop, ConstView<float> attention) {
    if (backend.is_host()) return see(hop, attention);
    see(hop, backend.fetch(attention));
  };
  NetworkPass(backend, node_layers())
      .forward(placed_weights(), data.whole(hops_of(spec().layers)), {},
               {on_host, before_edge_weights});
}

const LinkScores& Predictor::Prepared::links() const {
  require<UsageError>(spec().level == Level::link, "this model does not predict links");
  std::call_once(embedded_, [&] { links_ = std::make_unique<LinkScores>(model, data); });
  return *links_;
}

const Graph& Predictor::Prepared::known_links() const {
  std::call_once(symmetrised_, [&] { known_ = symmetrise(given_); });
  return known_;
}

}  // namespace flashgat
