#include "cpu/backend.h"
#include "support/helpers.h"

namespace flashgat::testing {
namespace {

TEST(Compress, KeepsTheNonZerosOrGivesUp) {
  for (const int64_t cols : {1, 7, 16, 203}) {
    Matrix<float> x = random_matrix(2000, cols, 1);
    for (float& value : x.values()) value = value > 1.3F ? value : 0;
    std::fill_n(x.row(0), cols, 1.0F);
    for (const HostBackend<float>* backend : cpu::float32_backends()) {
      EXPECT_EQ(backend->compress(x, 0.2), to_csr<float>(x)) << backend->name();
      EXPECT_FALSE(backend->compress(x, 0.02)) << backend->name();
    }
  }
}

}  // namespace
}  // namespace flashgat::testing
