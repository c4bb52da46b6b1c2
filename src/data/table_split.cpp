#include "data/table_split.h"

#include <cmath>

#include "core/check.h"
#include "core/text.h"
#include "data/link_pairs.h"

namespace flashgat {
namespace {

std::optional<std::array<double, 3>> parse_shares(std::string_view text) {
  const std::vector<std::string_view> pieces =
      split(text, text.find('/') != std::string_view::npos ? '/' : ',');
  if (pieces.size() != 3 || !parse_number<double>(pieces[0])) return {};
  std::array<double, 3> shares = {};
  std::ranges::transform(pieces, shares.begin(),
                         [](auto piece) { return parse_number<double>(piece).value_or(-1); });
  return shares;
}

// A pair that is in several splits is taken out of the earlier ones, so that nothing leaks.
void settle_pairs(Dataset& data) {
  const std::vector<Use> uses = use_of_pairs(data);
  std::erase_if(data.train, [&](int32_t edge) { return uses[edge] != Use::train; });
  std::erase_if(data.validation, [&](int32_t edge) { return uses[edge] != Use::validation; });
}

}  // namespace

const Column* split_column(const Tables::Linked& tables) {
  const std::string& given = tables.options.split;
  if (!given.empty() && !parse_shares(given)) return &tables.examples().at(given, " (--split)");
  const Column* usual = tables.examples().find("split");
  return given.empty() && usual != nullptr && holds_splits(*usual) ? usual : nullptr;
}

void TableSplitter::choose(uint64_t seed, Fold fold) {
  rule_.seed = in_.options.split_seed.value_or(seed);
  options_ = {rule_.seed, fold, parse_shares(in_.options.split)};
  const Column* column = split_column(in_);
  if (column != nullptr && fold.count == 0) rule_.column = column->name;
}

Splits TableSplitter::deal(const Dataset& data, std::span<const int32_t> examples,
                           const SplitOptions& options) {
  const Lottery lottery(data, rule_.seed);
  if (rule_.cuts.empty()) {
    lottery.fit(examples, options, rule_);
  } else if (rule_.column.empty() && data.level != Level::link &&
             rule_.fingerprint != lottery.fingerprint(examples)) {
    warnings_.push_back(
        fmt::format("other {} have labels than in training; those that had keep their split, and "
                    "new ones are dealt likewise; if all are new, score them all with --split none",
                    examples_name(data.level)));
  }
  return lottery.deal(examples, rule_);
}

void TableSplitter::split(Dataset& data) {
  const Column* column = rule_.column.empty() ? nullptr : in_.examples().find(rule_.column);
  Splits splits = {{{}, {}, usable_examples(data)}};
  const bool all_for_testing = in_.options.split == "none" && !in_.schema.empty();
  require<UsageError>(
      data.level != Level::link ||
          !(all_for_testing || (column == nullptr && !rule_.column.empty())),
      "links are scored from the edges that are not held out, so they need their split{}",
      all_for_testing ? "" : ", from the column " + excerpt(rule_.column));
  if (all_for_testing) {
    rule_ = {};
  } else if (rule_.column.empty()) {
    splits = deal(data, splits[2], options_);
  } else if (column != nullptr) {
    splits = read_splits(*column);
    for (std::vector<int32_t>& split : splits) split = usable_examples(data, split);
    if (splits[1].empty()) {  // early stopping needs some
      const double share = data.level == Level::node ? 0.2 : 0.1;
      const Splits parts = deal(data, splits[0], {.shares = {{1 - share, share, 0}}});
      splits = {parts[0], parts[1], splits[2]};
    }
  } else {
    warnings_.push_back(
        fmt::format("the split's column {} is missing, so all labelled {} are for testing",
                    excerpt(rule_.column), examples_name(data.level)));
  }
  set_splits(data, std::move(splits));
  if (data.level == Level::link && column != nullptr) settle_pairs(data);
}

}  // namespace flashgat
