#include "support/layer_case.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "nn/layer_call.h"
#include "predict/spec_json.h"
#include "support/devices.h"
#include "support/helpers.h"

namespace flashgat::testing {
namespace {

Matrix<double> random_values(int64_t rows, int64_t cols, double scale, RandomStream& random) {
  Matrix<double> matrix(rows, cols);
  for (double& value : matrix.values()) value = static_cast<float>(random.normal() * scale);
  return matrix;
}

template <class To, class From>
Matrix<To> converted(const Matrix<From>& from) {
  Matrix<To> to(from.rows(), from.cols());
  std::ranges::transform(from.values(), to.values().begin(),
                         [](From v) { return static_cast<To>(v); });
  return to;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const CaseShape& s) {
  return out << spec_to_json({{s.options}})["architecture"][0]
             << fmt::format(
                    " senders {} receivers {} edges {} samples {} receiver_features {} "
                    "edge_weights {} attention_gradient {} seed {}",
                    s.senders, s.receivers, s.edges, s.samples, s.receiver_features, s.edge_weights,
                    s.attention_gradient, s.seed);
}

LayerCase random_case(const CaseShape& shape) {
  RandomStream random{RandomKey(shape.seed)};
  const LayerOptions& options = shape.options;
  LayerCase made = {shape,
                    random_graph(shape.senders, shape.receivers, shape.edges, shape.seed),
                    {},
                    {},
                    RandomKey(shape.seed + 1)};
  const int64_t edges = made.graph.edge_count();
  const int64_t output_rows = int64_t{shape.receivers} * shape.samples;
  Tensors& values = made.values;
  values["senders"] =
      random_values(int64_t{shape.senders} * shape.samples, options.inputs, 1, random);
  for (double& value : values["senders"].values())
    value = random.uniform() < shape.density ? value : 0;
  if (shape.receiver_features)
    values["receivers"] = random_values(output_rows, options.receiver_width(), 1, random);
  if (shape.edge_weights) values["edge_weights"] = random_values(edges, 1, 1, random);
  if (options.edge_inputs > 0)
    values["edge_features"] = random_values(edges, options.edge_inputs, 1, random);
  for (const ParameterShape& p : parameter_shapes(options)) {
    const double fan_in = p.name.ends_with("vector") ? options.width : static_cast<double>(p.rows);
    values[std::string(p.name)] = random_values(p.rows, p.cols, 1 / std::sqrt(fan_in), random);
  }
  made.upstream["output"] = random_values(output_rows, options.output_width(), 1, random);
  made.upstream["attention"] =
      random_values(edges * shape.samples, options.heads, shape.attention_gradient ? 1 : 0, random);
  return made;
}

template <class T>
Tensors run_layer(const Backend<T>& backend, const LayerCase& given, Storage storage,
                  std::shared_ptr<const PlacedBlock> block) {
  // Results start as NaN, so that any that is not written shows.
  std::map<std::string, Placed<T>> in;
  std::map<std::string, Placed<T>> out;
  for (const Tensors* tensors : {&given.values, &given.upstream}) {
    for (const auto& [name, value] : *tensors) {
      in.try_emplace(name, backend, converted<T>(value));
      out.try_emplace(name, backend,
                      Matrix<T>(value.rows(), value.cols(), std::numeric_limits<T>::quiet_NaN()));
    }
  }
  const auto view = [](auto& tensors, std::string_view name) {
    const auto found = tensors.find(std::string(name));
    return found == tensors.end() ? MatrixView<T>() : found->second.view();
  };
  const auto sparse = backend.place(
      std::make_shared<const TwoWayCsr<T>>(to_csr<T>(converted<T>(given.values.at("senders")))));
  if (!block) block = backend.place(given.graph.block());
  if (storage == Storage::sparse) out.erase("senders");
  if (!given.shape.returns_attention) out.erase("attention");

  LayerCall<T> call = {.backend = &backend,
                       .options = given.shape.options,
                       .block = block.get(),
                       .senders = storage == Storage::sparse ? NodeRows<T>::of(*sparse)
                                                             : NodeRows<T>{view(in, "senders")},
                       .receivers = view(in, "receivers"),
                       .edge_weights = view(in, "edge_weights"),
                       .edge_features = view(in, "edge_features"),
                       .samples = given.shape.samples,
                       .dropout_key = given.dropout_key};
  GradientViews<T> gradients = {{},
                                view(out, "senders"),
                                view(out, "receivers"),
                                view(out, "edge_weights"),
                                view(out, "edge_features")};
  for (const ParameterShape& shape : parameter_shapes(call.options)) {
    call.parameters[shape.parameter] = view(in, shape.name);
    gradients.parameters[shape.parameter] = view(out, shape.name);
  }
  LayerRecord<T> record;
  record.attention.for_backward = true;
  call.forward(record, {view(out, "output"), view(out, "attention")});
  LayerScratch<T> scratch;
  call.backward(record,
                {view(in, "output"), view(in, given.shape.attention_gradient ? "attention" : "")},
                gradients, scratch);

  Tensors results;
  for (const auto& [name, value] : out) results[name] = converted<double>(value.fetch());
  return results;
}

template Tensors run_layer(const Backend<float>&, const LayerCase&, Storage,
                           std::shared_ptr<const PlacedBlock>);
template Tensors run_layer(const Backend<double>&, const LayerCase&, Storage,
                           std::shared_ptr<const PlacedBlock>);

std::string differences(const Tensors& got, const Tensors& expected, double tolerance) {
  std::string report;
  for (const auto& [name, tensor] : got) {
    const Buffer<double>& wanted = expected.at(name).values();
    double scale = 1;
    for (const double value : wanted) scale = std::max(scale, std::abs(value));
    const auto [is, should] = std::ranges::mismatch(
        tensor.values(), wanted,
        [&](double a, double b) { return std::abs(a - b) <= tolerance * scale; });
    if (tensor.values().size() != wanted.size()) {
      report += fmt::format("{} has the wrong size. ", name);
    } else if (should != wanted.end()) {
      report += fmt::format("{}[{}] is {}, not {}. ", name, should - wanted.begin(), *is, *should);
    }
  }
  return report;
}

}  // namespace flashgat::testing
