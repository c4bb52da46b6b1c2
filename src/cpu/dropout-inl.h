// Dropout masks, computed in the vector lanes wherever they are needed.
#if defined(FLASHGAT_CPU_DROPOUT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_DROPOUT_INL_H
#undef FLASHGAT_CPU_DROPOUT_INL_H
#else
#define FLASHGAT_CPU_DROPOUT_INL_H
#endif

#include "cpu/per_head-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

/// For vectors of the kind D.
template <class D>
class MaskGenerator {
 public:
  using BitsTag = hn::Rebind<uint32_t, D>;
  using Bits = hn::Vec<BitsTag>;

  HWY_INLINE explicit MaskGenerator(const Dropout& dropout)
      : id_key_(bits(dropout.id_key())),
        column_key_(bits(dropout.column_key())),
        threshold_(hn::Set(SignedTag(), dropout.threshold())),
        scale_(hn::Set(D(), static_cast<hn::TFromD<D>>(dropout.scale()))) {}

  template <class Number>
  HWY_INLINE static Bits bits(Number value) {
    return hn::Set(BitsTag(), static_cast<uint32_t>(value));
  }
  HWY_INLINE static Bits bits_at(const int32_t* values) {
    return hn::BitCast(BitsTag(), hn::LoadU(SignedTag(), values));
  }
  HWY_INLINE static Bits lane_numbers() { return hn::Iota(BitsTag(), 0); }

  HWY_INLINE Bits row(Bits ids) const { return mask_row(ids, id_key_); }
  HWY_INLINE Bits column(Bits columns) const { return mask_column(columns, column_key_); }
  /// What to add to a column's bits to move it on by `columns`.
  HWY_INLINE static Bits step(Bits columns) { return mask_column(columns, bits(0)); }
  HWY_INLINE hn::Vec<D> scale() const { return scale_; }

  HWY_INLINE hn::Mask<D> drops(Bits row, Bits column) const {
    const auto random = hn::BitCast(SignedTag(), mask_bits(row, column));
    if constexpr (std::is_same_v<hn::TFromD<D>, float>) {
      return hn::RebindMask(D(), random < threshold_);
    } else {
      return hn::PromoteTo(D(), random) < hn::PromoteTo(D(), threshold_);
    }
  }

  /// 0 or 1 / (1 − rate).
  HWY_INLINE hn::Vec<D> factors(Bits row, Bits column) const {
    return hn::IfThenZeroElse(drops(row, column), scale_);
  }

 private:
  using SignedTag = hn::RebindToSigned<BitsTag>;

  Bits id_key_;
  Bits column_key_;
  hn::Vec<SignedTag> threshold_;
  hn::Vec<D> scale_;
};

/// Where some items meet a mask. Head h of an item is decided `head_step`·h columns further.
template <class T>
struct MaskSites {
  int64_t items;
  const int32_t* ids;
  const int32_t* columns = nullptr;  ///< All 0 if null.
  int64_t head_step = 1;
  const T* values = nullptr;  ///< All 1 if null.
};

/// Each item's value times its dropout factors, packed per head in work.factors.
template <class T>
HWY_NOINLINE HWY_FLATTEN T* head_factors(const Dropout dropout, const MaskSites<T> sites,
                                         Workspace<T>& work) {
  const int64_t heads = work.heads;
  T* factors = work.factors.reserve(sites.items * heads);
  uint32_t* rows = work.mask_rows.reserve(sites.items);
  uint32_t* columns = work.mask_columns.reserve(sites.items);
  T* kept = work.kept_values.reserve(sites.items);
  using Wide = MaskGenerator<Tag<T>>;
  const Wide wide(dropout);
  for (int64_t i = 0; i < sites.items; i += kLanes<T>) {
    const auto row = wide.row(Wide::bits_at(sites.ids + i));
    const auto column =
        wide.column(sites.columns != nullptr ? Wide::bits_at(sites.columns + i) : Wide::bits(0));
    const Vec<T> value = sites.values != nullptr ? load(sites.values + i) : splat<T>(1);
    if (heads == 1) {
      store<T>(value * wide.factors(row, column), factors + i);
    } else {
      hn::StoreU(row, typename Wide::BitsTag(), rows + i);
      hn::StoreU(column, typename Wide::BitsTag(), columns + i);
      store<T>(value * wide.scale(), kept + i);
    }
  }
  if (heads == 1) return factors;

  with_head_vectors<T>(heads, [=]<class D>(D d) {
    using Mask = MaskGenerator<D>;
    const Mask mask(dropout);
    for_each_item_of(d, sites.items, heads, [=](D, int64_t item, int64_t head) {
      const auto steps =
          Mask::step((Mask::lane_numbers() + Mask::bits(head)) * Mask::bits(sites.head_step));
      const auto drops = mask.drops(Mask::bits(rows[item]), Mask::bits(columns[item]) + steps);
      hn::StoreU(hn::IfThenZeroElse(drops, hn::Set(d, kept[item])), d,
                 factors + item * heads + head);
    });
  });
  return factors;
}

template <class T>
HWY_NOINLINE HWY_FLATTEN void drop_rows(const ConstView<T> in, const RowDropout dropout,
                                        const MatrixView<T> out, Write write, Range rows) {
  using Mask = MaskGenerator<Tag<T>>;
  const Mask mask(dropout.dropout);
  const auto first_columns = mask.column(Mask::lane_numbers() + Mask::bits(dropout.first_column));
  const auto next_vector = Mask::step(Mask::bits(kLanes<T>));
  const auto run = [=](auto active) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const auto row_bits = mask.row(Mask::bits(dropout.id(row)));
      auto columns = first_columns;
      const T* from = in.row(row);
      T* to = out.row(row);
      for_each_vector<T>(out.cols, [&](int64_t c, auto lanes) {
        Vec<T> value = lanes.load(from + c);
        if constexpr (active) value *= mask.factors(row_bits, columns);
        columns += next_vector;
        lanes.store(write == Write::accumulate ? value + lanes.load(to + c) : value, to + c);
      });
    }
  };
  if (dropout.dropout.active()) return run(std::true_type());
  run(std::false_type());
}

template <class T>
void drop_matrix(ConstView<T> in, const RowDropout& dropout, MatrixView<T> out, Write write) {
  for_each_dense_tile(out.rows, out.cols,
                      [&](Range rows) { drop_rows(in, dropout, out, write, rows); });
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
