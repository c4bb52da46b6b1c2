// Bipartite graphs, such as users and the items that they bought.
#pragma once

#include "data/distinct.h"
#include "data/linked_tables.h"

namespace flashgat {

/// An edge table's two columns of ids.
struct Ends {
  const std::array<Column, 2>& columns;
  std::span<Distinct> ids;

  bool share_an_id() const;
};

/// Whether the ends are two kinds of thing. Throws if that is open and matters.
bool look_bipartite(const Ends& ends);

/// Gives each side its own ids and table, and the first side's nodes the first numbers. Each row of
/// `ends` then has its node, or −1.
void link_sides(std::array<std::optional<Table>, 2> tables, const Ends& ends, Tables::Linked& out);

}  // namespace flashgat
