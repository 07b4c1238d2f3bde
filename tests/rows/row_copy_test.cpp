#include <algorithm>
#include <numeric>
#include <random>

#include "row_copy_kernels.hpp"
#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

using RowCopyHeader = GpuTest;

TEST_F(RowCopyHeader, CopiesTheRowsOfSomeMembers) {
  constexpr int kMostRows = 1000;
  constexpr int kMostRowBytes = 100 * 16;
  std::mt19937 random(1);
  std::vector<char> bytes(kMostRows * kMostRowBytes);
  for (char& byte : bytes) byte = static_cast<char>(random() % 127);
  const Buffer values(queue(), bytes);
  const Buffer table(queue(), bytes.size());
  const Buffer slots(queue(), kMostRows * sizeof(int));

  for (const UpsertKernel& kernel : upsert_kernels()) {
    for (const unsigned words : {0, 1, 3, 8, 31, 32, 33, 100}) {
      const unsigned row_bytes = words * kernel.word_bytes;
      const unsigned refused_percent = random() % 3 * 48;
      std::vector<int> order(kMostRows - random() % 100);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::shuffle(order, random);
      std::vector<char> expected(bytes.size(), static_cast<char>(Buffer::kPoison));
      for (size_t key = 0; key < order.size(); ++key) {
        if (random() % 100 < refused_percent) {
          order[key] = -1;
        } else {
          std::copy_n(&bytes[key * row_bytes], row_bytes, &expected[order[key] * row_bytes]);
        }
      }
      slots.write(order);
      table.fill(Buffer::kPoison);
      kernel.launch(queue().stream(), {values.data<char>(), slots.data<int>(), static_cast<int>(order.size()),
                                       table.data<char>(), row_bytes});
      ASSERT_TRUE(table.read<char>() == expected) << kernel.name << ", " << row_bytes << " bytes";
    }
  }
}

}  // namespace
}  // namespace gpuprim::test
