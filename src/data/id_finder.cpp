#include "data/id_finder.h"

#include "core/text.h"
#include "data/distinct.h"
#include "data/key_columns.h"
#include "data/linked_tables.h"
#include "io/file.h"

namespace flashgat {

IdFinder::IdFinder(std::span<const std::string> ids, std::span<const uint8_t> sides,
                   const char* noun)
    : noun_(noun) {
  numbers_[0].reserve(ids.size());
  for (int32_t i = 0; i < std::ssize(ids); ++i)
    numbers_[sides.empty() ? 0 : sides[i]].emplace(ids[i], i);
}

int32_t IdFinder::at(std::string_view id, int side) const {
  if (numbers_[0].empty()) {
    const std::optional<int32_t> number = parse_number<int32_t>(id);
    require<UsageError>(number >= 0, "a {} must be a whole number from 0, got {}", noun_,
                        excerpt(id));
    return *number;
  }
  const auto& numbers = numbers_[numbers_[1].empty() ? 0 : side];
  const auto found = numbers.find(id);
  if (found == numbers.end()) fail("no {} has the id {}", noun_, excerpt(id));
  return found->second;
}

Graph read_pairs(const std::filesystem::path& path, const Dataset& dataset,
                 const TableSettings& settings) {
  TableOptions options = Tables::Linked::reading_options(
      Tables::Linked::settings_for(settings, dataset.schema), dataset.schema);
  const Table table = read_tables({.edges = path}, options).edges;
  if (table.find(options.from) == nullptr || table.find(options.to) == nullptr)
    options.from = options.to = "";
  const IdFinder finder(dataset.node_ids, dataset.side_of_node, "node");
  std::array<std::vector<NodeId>, 2> ends;
  for (int side = 0; const Column* column : find_ends(table, options)) {
    const Distinct ids = Distinct::of(*column);
    std::vector<NodeId> nodes;
    try {
      for (const std::string_view id : ids.texts) nodes.push_back(finder.at(id, side));
    } catch (const Error& error) {
      fail("{}: {}; a pair's nodes must be in the tables, in the order of an edge's ends",
           column->where(std::ranges::find(ids.of_row, std::ssize(nodes)) - ids.of_row.begin()),
           error.what());
    }
    for (const int32_t id : ids.of_row) ends[side].push_back(nodes[id]);
    ++side;
  }
  return {dataset.graph.node_count(), std::move(ends[0]), std::move(ends[1])};
}

}  // namespace flashgat
