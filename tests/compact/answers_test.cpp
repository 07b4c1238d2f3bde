// Known answers, on both back ends.
#include <cmath>

#include "compact/runner.hpp"

namespace gpuprim::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class CompactAnswers : public BackEndTest {
 protected:
  CompactAnswers() { args.count = image.add_count(99); }

  Outcome run() { return CompactRunner(queue()).run(image, args); }
  int64_t count() { return image.read<int64_t>(args.count)[0]; }
  std::vector<int32_t> indices() { return image.read<int32_t>(args.out_indices); }
  void set_flags(std::initializer_list<uint8_t> flags) { args.keys = image.add_values(GPUPRIM_DTYPE_U8, flags); }
  void set_capacity(int64_t capacity) { args.out_indices = image.add(GPUPRIM_DTYPE_I32, {capacity}); }

  std::vector<int32_t> selected(int32_t select, gpuprim_scalar comparand = {}) {
    args.select = select;
    args.comparand = comparand;
    set_capacity(16);
    EXPECT_THAT(run(), Succeeds());
    std::vector<int32_t> found = indices();
    found.resize(count());
    return found;
  }

 public:
  Image image;
  CompactArgs args = sized<CompactArgs>();
};

TEST_P(CompactAnswers, AnyNonZeroByteSelects) {
  set_flags({0, 2, 255, 128, 0});
  EXPECT_THAT(selected(GPUPRIM_SELECT_FLAGS), ElementsAre(1, 2, 3));
  args.flags = GPUPRIM_COMPACT_INVERT;
  EXPECT_THAT(selected(GPUPRIM_SELECT_FLAGS), ElementsAre(0, 4));
}

TEST_P(CompactAnswers, NoItemsGiveACountOfZero) {
  set_flags({});
  EXPECT_THAT(run(), Succeeds());
  EXPECT_EQ(count(), 0);
}

TEST_P(CompactAnswers, CountsWithoutOutputs) {
  set_flags({1, 0, 1});
  EXPECT_THAT(run(), Succeeds());
  EXPECT_EQ(count(), 2);
}

TEST_P(CompactAnswers, BitsStartAtTheLowestAndAtTheOffset) {
  set_flags({0b1000'1011, 0b1111'0010});
  args.bit_offset = 3;
  args.bit_count = 10;
  EXPECT_THAT(selected(GPUPRIM_SELECT_BITS), ElementsAre(0, 4, 6, 9));
  args.flags = GPUPRIM_COMPACT_INVERT;
  EXPECT_THAT(selected(GPUPRIM_SELECT_BITS), ElementsAre(1, 2, 3, 5, 7, 8));
}

TEST_P(CompactAnswers, FloatsCompareAsInIeee) {
  args.keys = image.add_values<float>(GPUPRIM_DTYPE_F32, {-INFINITY, -1, -0.0F, 0, 0.1F, INFINITY, NAN, -NAN});
  EXPECT_THAT(selected(GPUPRIM_SELECT_EQUAL), ElementsAre(2, 3));
  EXPECT_THAT(selected(GPUPRIM_SELECT_NOT_EQUAL), ElementsAre(0, 1, 4, 5, 6, 7));
  EXPECT_THAT(selected(GPUPRIM_SELECT_LESS), ElementsAre(0, 1));
  EXPECT_THAT(selected(GPUPRIM_SELECT_LESS_EQUAL, real(-0.0)), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(selected(GPUPRIM_SELECT_GREATER, integer(-1)), ElementsAre(2, 3, 4, 5));
  EXPECT_THAT(selected(GPUPRIM_SELECT_GREATER_EQUAL, real(INFINITY)), ElementsAre(5));
  EXPECT_THAT(selected(GPUPRIM_SELECT_EQUAL, real(0.1)), ElementsAre(4));
  EXPECT_THAT(selected(GPUPRIM_SELECT_EQUAL, real(NAN)), IsEmpty());
  EXPECT_THAT(selected(GPUPRIM_SELECT_NOT_EQUAL, real(NAN)), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  args.flags = GPUPRIM_COMPACT_INVERT;
  EXPECT_THAT(selected(GPUPRIM_SELECT_LESS), ElementsAre(2, 3, 4, 5, 6, 7));
}

TEST_P(CompactAnswers, LargeIntegersCompareExactly) {
  constexpr int64_t kLarge = int64_t{1} << 60;
  args.keys = image.add_values<int64_t>(GPUPRIM_DTYPE_I64, {kLarge - 1, kLarge, kLarge + 1, -1});
  EXPECT_THAT(selected(GPUPRIM_SELECT_EQUAL, integer(kLarge + 1)), ElementsAre(2));
  EXPECT_THAT(selected(GPUPRIM_SELECT_LESS, real(0x1p60)), ElementsAre(0, 3));
  EXPECT_THAT(selected(GPUPRIM_SELECT_EQUAL, unsigned_integer(UINT64_MAX)), IsEmpty());
  args.keys.dtype = GPUPRIM_DTYPE_U64;
  EXPECT_THAT(selected(GPUPRIM_SELECT_EQUAL, unsigned_integer(UINT64_MAX)), ElementsAre(3));
  EXPECT_THAT(selected(GPUPRIM_SELECT_GREATER, integer(-1)), ElementsAre(0, 1, 2, 3));
}

TEST_P(CompactAnswers, ComparandsNeedNotFitIntegerKeys) {
  args.keys = image.add_values<int8_t>(GPUPRIM_DTYPE_I8, {-128, -2, 2, 3, 127});
  EXPECT_THAT(selected(GPUPRIM_SELECT_GREATER, real(2.5)), ElementsAre(3, 4));
  EXPECT_THAT(selected(GPUPRIM_SELECT_EQUAL, integer(258)), IsEmpty());
  EXPECT_THAT(selected(GPUPRIM_SELECT_ANY_BITS, integer(0x81)), ElementsAre(0, 1, 3, 4));
  args.upper = integer(2);
  EXPECT_THAT(selected(GPUPRIM_SELECT_IN_RANGE, integer(-2)), ElementsAre(1, 2));
}

TEST_P(CompactAnswers, WritesRowsBesideIndicesWithABase) {
  set_flags({1, 0, 1});
  args.values = image.add_values<int16_t>(GPUPRIM_DTYPE_I16, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  args.values = view_of(args.values.address, GPUPRIM_DTYPE_I16, {3, 3});
  args.out_values = image.add(GPUPRIM_DTYPE_I16, {3, 3});
  args.index_base = 100;
  EXPECT_THAT(selected(GPUPRIM_SELECT_FLAGS), ElementsAre(100, 102));
  EXPECT_THAT(image.read<int16_t>(args.out_values), ElementsAre(1, 2, 3, 7, 8, 9, -1, -1, -1));
}

TEST_P(CompactAnswers, AppendsAfterTheCount) {
  set_flags({0, 1, 1});
  set_capacity(4);
  args.count = image.add_count(1);
  args.flags = GPUPRIM_COMPACT_APPEND;
  EXPECT_THAT(run(), Succeeds());
  EXPECT_THAT(indices(), ElementsAre(-1, 1, 2, -1));
  EXPECT_EQ(count(), 3);
}

TEST_P(CompactAnswers, AppendingToANegativeCountIsAFault) {
  set_flags({1, 1});
  set_capacity(2);
  args.count = image.add_count(-1);
  args.flags = GPUPRIM_COMPACT_APPEND;
  EXPECT_THAT(run(), FailsWith(GPUPRIM_FAULT_BAD_LENGTH, "-1"));
  EXPECT_THAT(indices(), ElementsAre(-1, -1));
  EXPECT_EQ(count(), -1);
}

TEST_P(CompactAnswers, FillsAnOutputThatIsTooSmall) {
  set_flags({1, 0, 1, 1});
  for (const uint32_t flags : {0, GPUPRIM_COMPACT_TRUNCATE}) {
    set_capacity(2);
    args.flags = flags;
    EXPECT_EQ(run().status, flags == 0 ? GPUPRIM_FAULT_OUTPUT_TOO_SMALL : GPUPRIM_OK);
    EXPECT_THAT(indices(), ElementsAre(0, 2));
    EXPECT_EQ(count(), 3);
  }
}

TEST_P(CompactAnswers, StopsAtTheLength) {
  set_flags({1, 0, 1, 1});
  args.length = image.add_count(3);
  EXPECT_THAT(selected(GPUPRIM_SELECT_FLAGS), ElementsAre(0, 2));
  args.length = image.add_count(5);
  EXPECT_THAT(run(), FailsWith(GPUPRIM_FAULT_BAD_LENGTH, "5"));
  EXPECT_EQ(count(), 0);
}

TEST_P(CompactAnswers, AGraphSeesNewFlags) {
  set_flags({1, 0, 1, 0});
  set_capacity(4);
  CompactRunner runner(queue());
  const CompactArgs loaded = runner.load(image, args);
  const TestGraph graph = queue().capture([&] { must(gpuprim_compact, queue(), &loaded); });
  must(gpuprim_graph_launch, queue(), graph.get());
  EXPECT_THAT(runner.fetch(image), Succeeds());
  EXPECT_THAT(indices(), ElementsAre(0, 2, -1, -1));

  std::ranges::copy(std::vector<uint8_t>{0, 1, 1, 1}, image.elements<uint8_t>(args.keys).begin());
  runner.load(image, args);
  must(gpuprim_graph_launch, queue(), graph.get());
  EXPECT_THAT(runner.fetch(image), Succeeds());
  EXPECT_THAT(indices(), ElementsAre(1, 2, 3, -1));
}

GPUPRIM_ON_BOTH_BACK_ENDS(CompactAnswers);

}  // namespace
}  // namespace gpuprim::test
