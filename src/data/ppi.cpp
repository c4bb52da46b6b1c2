#include "data/ppi.h"

#include <array>
#include <map>
#include <set>

#include "graph/edge_list.h"
#include "io/archive.h"
#include "io/file.h"
#include "io/ndarray.h"
#include "io/node_link.h"

namespace flashgat {
namespace {

namespace fs = std::filesystem;

constexpr std::array kSplits = {"train", "valid", "test"};

struct Split {
  std::vector<JsonLink> links;
  Matrix<float> features;
  Matrix<float> labels;
  Buffer<int64_t> graph_ids;
};
using SplitsByName = std::map<std::string, Split>;

const std::set<std::string>& member_names() {
  static const std::set<std::string> names = [] {
    std::set<std::string> all;
    for (const char* split : kSplits) {
      for (const char* part : {"graph.json", "feats.npy", "labels.npy", "graph_id.npy"}) {
        all.insert(fmt::format("{}_{}", split, part));
      }
    }
    return all;
  }();
  return names;
}

void parse_member(const std::string& name, std::string_view bytes, SplitsByName& splits) {
  Split& split = splits[name.substr(0, name.find('_'))];
  if (name.ends_with("graph.json")) split.links = parse_node_link(bytes);
  if (name.ends_with("feats.npy")) split.features = parse_npy(bytes).to_matrix();
  if (name.ends_with("labels.npy")) split.labels = parse_npy(bytes).to_matrix();
  if (name.ends_with("graph_id.npy")) split.graph_ids = parse_npy(bytes).to_integers();
}

SplitsByName read_splits(const fs::path& path) {
  SplitsByName splits;
  if (fs::is_directory(path)) {
    for (const std::string& name : member_names()) {
      parse_file(path / name, [&](std::string_view bytes) { parse_member(name, bytes, splits); });
    }
    return splits;
  }
  std::set<std::string> missing = member_names();
  read_archive(path, is_ppi_file, [&](const fs::path& member, std::string_view bytes) {
    parse_member(member.filename(), bytes, splits);
    missing.erase(member.filename());
  });
  if (!missing.empty()) {
    fail("{}: not the PPI data set, since it has no {}", path.string(), *missing.begin());
  }
  return splits;
}

void check_split(const Split& split, const Split& first, const char* name) {
  const int64_t nodes = split.features.rows();
  require(split.labels.rows() == nodes && std::ssize(split.graph_ids) == nodes,
          "the {} files disagree: {} rows of features, {} of labels and {} graph ids", name, nodes,
          split.labels.rows(), split.graph_ids.size());
  require(
      split.features.cols() == first.features.cols() && split.labels.cols() == first.labels.cols(),
      "the {} files have {} features and {} labels, but the train files {} and {}", name,
      split.features.cols(), split.labels.cols(), first.features.cols(), first.labels.cols());
  for (const auto& [source, target] : split.links) {
    require(std::max(source, target) < nodes, "{}_graph.json links {} to {}, but has {} nodes",
            name, source, target, nodes);
  }
}

Matrix<float> stack(const SplitsByName& splits, Matrix<float> Split::*member) {
  int64_t rows = 0;
  for (const auto& [name, split] : splits) rows += (split.*member).rows();
  Matrix<float> all;
  float* next = all.resize(rows, (splits.at("train").*member).cols()).data;
  for (const char* name : kSplits)
    next = std::ranges::copy((splits.at(name).*member).values(), next).out;
  return all;
}

Dataset join(const SplitsByName& splits) {
  Dataset data = {.name = "ppi"};
  const std::array lists = {&data.train, &data.validation, &data.test};
  std::map<std::pair<size_t, int64_t>, int32_t> graph_numbers;
  EdgeList edges;
  for (size_t s = 0; s < kSplits.size(); ++s) {
    const Split& split = splits.at(kSplits[s]);
    check_split(split, splits.at("train"), kSplits[s]);
    const int64_t first = std::ssize(data.graph_of_node);
    for (const auto& [source, target] : split.links) {
      if (source != target) edges.add(first + source, first + target);
    }
    for (const int64_t id : split.graph_ids) {
      lists[s]->push_back(static_cast<NodeId>(data.graph_of_node.size()));
      data.graph_of_node.push_back(
          graph_numbers.try_emplace({s, id}, graph_numbers.size()).first->second);
    }
  }
  data.graph = symmetrise(edges.into_graph(std::ssize(data.graph_of_node)));
  data.features = stack(splits, &Split::features);
  data.labels = stack(splits, &Split::labels);
  return data;
}

}  // namespace

bool is_ppi_file(const fs::path& file) { return member_names().contains(file.filename()); }

Dataset read_ppi(const fs::path& path) {
  const SplitsByName splits = read_splits(path);
  return naming(path.string(), [&] { return join(splits); });
}

}  // namespace flashgat
