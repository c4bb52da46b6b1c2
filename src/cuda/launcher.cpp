#include "cuda/launcher.h"

namespace flashgat::cuda {
namespace {

void add(SumColumns& kernel, const ColumnSum& sum) {
  SumColumns::Part part = plan_column_sum(sum);
  part.end_thread =
      threads_of(part) + (kernel.count == 0 ? 0 : kernel.parts[kernel.count - 1].end_thread);
  kernel.parts[kernel.count++] = part;
}

}  // namespace

void Launcher::matmul(ConstView<float> a, ConstView<float> b, MatrixView<float> c,
                      Write write) const {
  if (c.size() == 0) return;
  if (a.cols > 0) return queue_->submit(plan_product(a, b, c, write));
  if (write == Write::overwrite) zero(c);
}

void Launcher::drop(ConstView<float> in, const RowDropout& mask, MatrixView<float> out,
                    Write write) const {
  const Mask dropping = Mask::of(mask.dropout, mask.ids);
  if (out.cols % 4 == 0 && aligned({in, out})) {
    return queue_->for_each(out.size() / 4, Drop<4>{in, out, dropping, mask.first_column, write});
  }
  queue_->for_each(out.size(), Drop<1>{in, out, dropping, mask.first_column, write});
}

void Launcher::zero(MatrixView<float> out) const {
  drop({}, {}, out.column_major ? out.transposed() : out, Write::overwrite);
}

void Launcher::sum_columns(std::initializer_list<ColumnSum> sums) {
  SumColumns first = {};
  int64_t sliced = 0;
  for (const ColumnSum& sum : sums) {
    if (sum.out == nullptr) continue;
    add(first, sum);
    const int64_t slices = first.parts[first.count - 1].slices;
    if (slices > 1) sliced += slices * sum.in.cols;
  }
  SumColumns second = {};
  auto* room = partials<float>(sliced);
  for (int i = 0; i < first.count; ++i) {
    SumColumns::Part& part = first.parts[i];
    if (part.slices == 1) continue;
    const ConstView<float> slices = {room, part.slices, part.sum.in.cols};
    add(second, {slices, std::exchange(part.sum.out, room),
                 std::exchange(part.sum.write, Write::overwrite)});
    room += slices.size();
  }
  for (const SumColumns& kernel : {first, second}) {
    if (kernel.count > 0) queue_->launch(kernel, kernel.parts[kernel.count - 1].end_thread);
  }
}

}  // namespace flashgat::cuda
