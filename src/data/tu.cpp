#include "data/tu.h"

#include "core/check.h"
#include "core/text.h"
#include "data/numeric_files.h"
#include "io/archive.h"

namespace flashgat {
namespace {

namespace fs = std::filesystem;

bool is_tu_part(const fs::path& file, std::string_view part) {
  const std::string name = lower_case(file.filename().string());
  return !name.starts_with(".") && name.ends_with(fmt::format("_{}.txt", part));
}

// The archive's members, or the files in the folder, in its raw/ as PyG keeps them, or in NAME/.
std::vector<fs::path> tu_listing(const fs::path& path) {
  std::vector<fs::path> files;
  std::error_code ignored;
  if (lower_case(path.extension().string()) == ".zip" && fs::is_regular_file(path, ignored)) {
    read_archive(path, [&](const fs::path& name) { return files.push_back(name), false; }, {});
  }
  for (const fs::path& folder : {path, path / "raw", path / (path / "").parent_path().filename()}) {
    if (std::ranges::any_of(files, [](const fs::path& file) { return is_tu_part(file, "a"); }))
      break;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
      files.push_back(entry.path());
  }
  return files;
}

class TuFiles {
 public:
  explicit TuFiles(fs::path path) : path_(std::move(path)) {
    if (!fs::is_directory(path_)) {
      members_ = unpack(path_);
      return;
    }
    for (const fs::path& file : tu_listing(path_)) members_.push_back({file});
  }

  std::optional<Table> find(std::string_view part, size_t width = 0) {
    const auto matches = [&](const Member& member) { return is_tu_part(member.name, part); };
    require(std::ranges::count_if(members_, matches) <= 1,
            "{} holds several TU data sets; give each a folder of its own", path_.string());
    const auto found = std::ranges::find_if(members_, matches);
    if (found == members_.end()) return {};
    if (!fs::is_directory(path_)) {
      return parse_numbers(fmt::format("{}:{}", path_.string(), found->name.filename().string()),
                           std::move(found->bytes), width);
    }
    return parse_numbers(found->name.string(), unpack_one(found->name), width);
  }

  Table at(std::string_view part, size_t width) {
    std::optional<Table> table = find(lower_case(part), width);
    require(table.has_value(), "{} has no file NAME_{}.txt, which a TU data set needs",
            path_.string(), part);
    return std::move(*table);
  }

 private:
  fs::path path_;
  std::vector<Member> members_;
};

}  // namespace

bool is_tu_set(const fs::path& path) {
  return std::ranges::any_of(tu_listing(path), [](const fs::path& file) {
    return is_tu_part(file, "a") || is_tu_part(file, "graph_indicator");
  });
}

RawTables read_tu_set(const fs::path& path) {
  TuFiles files(path);
  RawTables raw = {files.at("A", 2)};
  const Table owners = files.at("graph_indicator", 1);
  require(owners.rows() > 0, "{} is empty: it has no rows", owners.name);
  Table& nodes = raw.nodes.emplace(Table{owners.name, {numbered(owners.name, 1, owners.rows())}});
  add_columns(nodes, owners, "graph_id", raw);
  for (const Column& end : raw.edges.columns)
    whole_numbers(end, 1, nodes.rows(), "the number of a row in " + owners.name);

  std::optional<Table> targets = files.find("graph_labels");
  if (!targets) targets = files.find("graph_attributes");
  const int64_t last_graph = std::ranges::max(
      whole_numbers(owners.columns[0], 1, targets ? targets->rows() : nodes.rows(),
                    targets ? "the number of a row in " + targets->name : "a graph's number"));
  const std::string& list = targets ? targets->name : owners.name;
  raw.graphs = Table{list, {numbered(list, 1, targets ? targets->rows() : last_graph)}};
  if (targets) add_columns(*raw.graphs, *targets, "target", raw, {"target"});

  if (auto more = files.find("node_labels"))
    add_columns(nodes, *more, "node label", raw, {"categories"});
  if (auto more = files.find("node_attributes")) add_columns(nodes, *more, "node attribute", raw);
  if (auto more = files.find("edge_labels"))
    add_columns(raw.edges, *more, "edge label", raw, {"categories", "edge-features"});
  if (auto more = files.find("edge_attributes"))
    add_columns(raw.edges, *more, "edge attribute", raw, {"edge-features"});
  return raw;
}

}  // namespace flashgat
