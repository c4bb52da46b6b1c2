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

template <class T>
class MaskGenerator {
 public:
  using BitsTag = hn::Rebind<uint32_t, Tag<T>>;
  using Bits = hn::Vec<BitsTag>;

  HWY_INLINE explicit MaskGenerator(const Dropout& dropout)
      : id_key_(hn::Set(BitsTag(), dropout.id_key())),
        column_key_(hn::Set(BitsTag(), dropout.column_key())),
        threshold_(splat(static_cast<T>(dropout.threshold()))),
        scale_(splat(static_cast<T>(dropout.scale()))) {}

  HWY_INLINE Bits row(Bits ids) const { return mask_row(ids, id_key_); }
  HWY_INLINE Vec<T> scale() const { return scale_; }

  HWY_INLINE hn::Mask<Tag<T>> keeps(Bits rows, Bits columns) const {
    const auto bits =
        hn::BitCast(hn::RebindToSigned<BitsTag>(), mask_bits(rows, columns, column_key_));
    if constexpr (std::is_same_v<T, float>) {
      return hn::ConvertTo(Tag<T>(), bits) >= threshold_;
    } else {
      return hn::PromoteTo(Tag<T>(), bits) >= threshold_;
    }
  }

  /// 0 or 1 / (1 − rate).
  HWY_INLINE Vec<T> factors(Bits rows, Bits columns) const {
    return hn::IfThenElseZero(keeps(rows, columns), scale_);
  }

 private:
  Bits id_key_;
  Bits column_key_;
  Vec<T> threshold_;
  Vec<T> scale_;
};

struct MaskSite {
  uint32_t id;
  uint32_t column;
};

/// Packed per-head factors. Head h of an item is decided at site(item), `step`·h columns further.
template <class T, class Site>
HWY_NOINLINE T* head_factors(const Dropout& dropout, int64_t items, uint32_t step, const Site site,
                             Workspace<T>& work) {
  const int64_t heads = work.heads;
  uint32_t* ids = work.mask_ids.reserve(items * heads);
  uint32_t* columns = work.mask_columns.reserve(items * heads);
  const hn::Rebind<uint32_t, Tag<T, 8>> wide;
  std::array<uint32_t, 8> steps = {};
  hn::StoreU(hn::Iota(wide, 0) * hn::Set(wide, step), wide, steps.data());
  for_each_item<T>(items, heads, [=](auto values, int64_t item, int64_t head) {
    const hn::Rebind<uint32_t, decltype(values)> d;
    const MaskSite at = site(item);
    const auto column = hn::Set(d, at.column + static_cast<uint32_t>(head) * step);
    hn::StoreU(hn::Set(d, at.id), d, ids + item * heads + head);
    hn::StoreU(column + hn::LoadU(d, steps.data()), d, columns + item * heads + head);
  });

  const MaskGenerator<T> mask(dropout);
  const typename MaskGenerator<T>::BitsTag d;
  T* factors = work.factors.reserve(items * heads);
  fill_padded(factors, items * heads, [=](int64_t i) {
    return mask.factors(mask.row(hn::LoadU(d, ids + i)), hn::LoadU(d, columns + i));
  });
  return factors;
}

template <class T>
HWY_NOINLINE void drop_rows(const ConstView<T> in, const RowDropout dropout,
                            const MatrixView<T> out, Write write, Range rows) {
  const MaskGenerator<T> mask(dropout.dropout);
  const typename MaskGenerator<T>::BitsTag d;
  const auto first_columns =
      hn::Iota(d, 0) + hn::Set(d, static_cast<uint32_t>(dropout.first_column));
  const bool active = dropout.dropout.active();
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const auto row_bits = mask.row(hn::Set(d, dropout.id(row)));
    const T* from = in.row(row);
    T* to = out.row(row);
    for_each_vector<T>(out.cols, [&](int64_t c, auto lanes) {
      Vec<T> value = lanes.load(from + c);
      if (active)
        value *= mask.factors(row_bits, first_columns + hn::Set(d, static_cast<uint32_t>(c)));
      lanes.store(write == Write::accumulate ? value + lanes.load(to + c) : value, to + c);
    });
  }
}

template <class T>
void drop_matrix(ConstView<T> in, const RowDropout& dropout, MatrixView<T> out, Write write) {
  for_each_dense_tile(out.rows, out.cols,
                      [&](Range rows) { drop_rows(in, dropout, out, write, rows); });
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
