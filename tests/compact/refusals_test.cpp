#include "compact/runner.hpp"

namespace gpuprim::test {
namespace {

class CompactRefusals : public HostTest {
 protected:
  // Spoils a good call, and checks that it then writes nothing.
  Outcome after(const std::function<void(CompactArgs&)>& spoil) {
    Image image;
    auto args = sized<CompactArgs>();
    args.keys = image.add(GPUPRIM_DTYPE_U8, {8});
    args.values = image.add(GPUPRIM_DTYPE_F32, {8, 2});
    args.out_indices = image.add(GPUPRIM_DTYPE_I32, {8});
    args.out_values = image.add(GPUPRIM_DTYPE_F32, {8, 2});
    args.count = image.add_count(99);
    spoil(args);
    const std::vector<uint8_t> before = image.bytes();
    Outcome outcome = CompactRunner(queue()).run(image, args);
    EXPECT_EQ(image.bytes(), before);
    return outcome;
  }

  Outcome selecting(int32_t select, gpuprim_dtype keys, gpuprim_scalar comparand, gpuprim_scalar upper = {}) {
    return after([&](CompactArgs& args) {
      args.select = select;
      args.keys.dtype = keys;
      args.comparand = comparand;
      args.upper = upper;
    });
  }

  Outcome with_bits(int64_t offset, int64_t count) {
    return after([&](CompactArgs& args) {
      args.select = GPUPRIM_SELECT_BITS;
      args.bit_offset = offset;
      args.bit_count = count;
    });
  }
};

TEST_F(CompactRefusals, UnknownConstants) {
  EXPECT_THAT(after([](auto& args) { args.flags = 8; }), IsRefusedWith("flags"));
  EXPECT_THAT(after([](auto& args) { args.reserved = 1; }), IsRefusedWith("reserved"));
  EXPECT_THAT(after([](auto& args) { args.select = 10; }), IsRefusedWith("select is 10"));
}

TEST_F(CompactRefusals, FieldsThatWouldBeIgnored) {
  EXPECT_THAT(selecting(GPUPRIM_SELECT_FLAGS, GPUPRIM_DTYPE_U8, integer(3)), IsRefusedWith("comparand is given"));
  EXPECT_THAT(selecting(GPUPRIM_SELECT_LESS, GPUPRIM_DTYPE_U8, {}, integer(3)), IsRefusedWith("upper is given"));
  EXPECT_THAT(selecting(GPUPRIM_SELECT_LESS, GPUPRIM_DTYPE_U8, {.integer = 3}), IsRefusedWith("comparand.integer"));
  EXPECT_THAT(selecting(GPUPRIM_SELECT_LESS, GPUPRIM_DTYPE_U8, {.dtype = GPUPRIM_DTYPE_I64, .real = 3}),
              IsRefusedWith("comparand.real"));
  EXPECT_THAT(after([](auto& args) { args.bit_offset = 1; }), IsRefusedWith("bit_offset is 1"));
}

TEST_F(CompactRefusals, FieldsThatWereForgotten) {
  EXPECT_THAT(with_bits(0, 0), IsRefusedWith("bit_count is 0"));
  EXPECT_THAT(selecting(GPUPRIM_SELECT_IN_RANGE, GPUPRIM_DTYPE_U8, integer(3)), IsRefusedWith("upper is left at 0"));
  EXPECT_THAT(after([](auto& args) { args.out_values = {}; }), IsRefusedWith("values is given without out_values"));
  EXPECT_THAT(after([](auto& args) { args.count = {}; }), IsRefusedWith("count.dtype"));
}

TEST_F(CompactRefusals, KeysThatDoNotSuitTheSelector) {
  EXPECT_THAT(selecting(GPUPRIM_SELECT_FLAGS, GPUPRIM_DTYPE_I32, {}), IsRefusedWith("keys.dtype is i32"));
  EXPECT_THAT(selecting(GPUPRIM_SELECT_ANY_BITS, GPUPRIM_DTYPE_F32, integer(1)), IsRefusedWith("integer keys"));
  EXPECT_THAT(selecting(GPUPRIM_SELECT_ANY_BITS, GPUPRIM_DTYPE_U8, real(1)), IsRefusedWith("comparand.dtype"));
  EXPECT_THAT(selecting(GPUPRIM_SELECT_ANY_BITS, GPUPRIM_DTYPE_U8, integer(256)), IsRefusedWith("0x100"));
  EXPECT_THAT(with_bits(60, 8), IsRefusedWith("the 64 bits of keys"));
  EXPECT_THAT(with_bits(-1, 8), IsRefusedWith("bit_offset -1"));
}

TEST_F(CompactRefusals, ValuesThatDoNotMatch) {
  EXPECT_THAT(after([](auto& args) { args.values.shape[0] = 7; }), IsRefusedWith("leading axis of 8"));
  EXPECT_THAT(after([](auto& args) { args.out_values.shape[1] = 1; }), IsRefusedWith("must match"));
  EXPECT_THAT(after([](auto& args) { args.out_values.dtype = GPUPRIM_DTYPE_I32; }), IsRefusedWith("must match"));
  EXPECT_THAT(after([](auto& args) { args.values = view_of(args.values.address, GPUPRIM_DTYPE_F32, {8, 2}, {1, 8}); }),
              IsRefusedWith("contiguous past its leading axis"));
}

TEST_F(CompactRefusals, IndicesThatDoNotFit) {
  EXPECT_THAT(after([](auto& args) { args.index_base = INT32_MAX - 6; }), IsRefusedWith("cannot hold 2147483648"));
  EXPECT_THAT(after([](auto& args) { args.index_base = -1; }), IsRefusedWith("index_base is -1"));
  EXPECT_THAT(after([](auto& args) { args.out_indices.dtype = GPUPRIM_DTYPE_I16; }),
              IsRefusedWith("out_indices.dtype"));
}

TEST_F(CompactRefusals, OutputsThatOverlap) {
  EXPECT_THAT(after([](auto& args) { args.out_values = args.values; }), IsRefusedWith("overlap"));
  EXPECT_THAT(after([](auto& args) { args.out_indices.address = args.keys.address; }), IsRefusedWith("overlap"));
  EXPECT_THAT(after([](auto& args) { args.length = args.count; }), IsRefusedWith("overlap"));
}

}  // namespace
}  // namespace gpuprim::test
