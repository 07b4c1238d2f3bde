#include "gemm/comparison.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprim::test {
namespace {

int64_t draw(std::mt19937& random, int64_t lowest, int64_t highest) {
  return lowest + static_cast<int64_t>(random() % (highest - lowest + 1));
}

bool one_in(std::mt19937& random, int64_t odds) { return draw(random, 1, odds) == 1; }

int64_t random_size(std::mt19937& random, int64_t largest) {
  if (one_in(random, 6)) return draw(random, 1, 9);
  if (one_in(random, 3))
    return std::clamp(draw(random, 1, largest) / 64 * 64 + draw(random, -1, 1), int64_t{1}, largest);
  const int64_t size = draw(random, 1, largest);
  return one_in(random, 2) ? size : (size + 7) / 8 * 8;
}

Storage random_storage(std::mt19937& random) {
  const bool aligned = !one_in(random, 3);
  return {.row_major = one_in(random, 2),
          .align = aligned ? 8 : draw(random, 1, 3),
          .offset = aligned ? 0 : draw(random, 0, 7),
          .spacing = one_in(random, 12) ? 2 : 1};
}

// Small integers make every sum exact, in any order. f32 inputs get bits for all three of their bf16 parts.
Values values(uint64_t salt, bool fractions) {
  return [=](int64_t matrix, int64_t row, int64_t column) {
    uint64_t hash = salt;
    for (const int64_t part : {matrix, row, column}) hash = (hash ^ hash >> 31 ^ part) * 0x9e3779b97f4a7c15U;
    return fractions ? static_cast<double>(hash >> 40) * 0x1p-22 - 2 : static_cast<double>((hash >> 40) % 5) - 2;
  };
}

std::vector<double> result_on(const TestQueue& queue, const Product& product) {
  const auto shape = [](int64_t batch, int64_t rows, int64_t columns) {
    return batch > 0 ? std::vector{batch, rows, columns} : std::vector{rows, columns};
  };
  const auto offset_count = static_cast<int64_t>(product.offsets.size());
  const int64_t b_count = offset_count > 0 ? offset_count - 1 : product.batch;
  const auto d_shape = shape(product.batch, product.m, product.n);
  const bool f32 = product.input == kF32;
  const TestMatrix a(queue, product.input, shape(product.batch, product.m, product.k), values(1, f32), product.a);
  const TestMatrix b(queue, product.input, shape(b_count, product.k, product.n), values(2, f32), product.b);
  const bool in_place = product.beta != 0 && !product.c;
  const TestMatrix d(queue, product.output, d_shape, in_place ? values(3, false) : Values{}, product.d);

  auto args = product_args(a, b, d);
  args.flags = GPUPRIM_GEMM_ALPHA_GIVEN;
  args.alpha = product.alpha;
  args.beta = product.beta;
  args.activation = product.activation;
  std::optional<TestMatrix> c;
  std::optional<TestMatrix> bias;
  std::optional<Buffer> offsets;
  std::optional<Buffer> length;
  if (product.beta != 0)
    args.c = product.c ? c.emplace(queue, product.output, d_shape, values(3, false), *product.c) : d;
  if (product.bias != GPUPRIM_DTYPE_NONE) {
    args.bias =
        bias.emplace(queue, product.bias, std::vector{std::max<int64_t>(b_count, 1), product.n}, values(4, false));
    if (!product.bias_for_each_b || b_count == 0) args.bias = view_of(args.bias.address, product.bias, {product.n});
  }
  if (offset_count > 0)
    args.group_offsets = offsets.emplace(queue, product.offsets).view(GPUPRIM_DTYPE_I64, {offset_count});
  if (product.length) args.length = length.emplace(queue, std::vector{*product.length}).view(GPUPRIM_DTYPE_I64, {});
  must(gpuprim_gemm, queue, &args);
  return d.read();
}

double tolerance(const Product& product, double expected) {
  if (product.input != kF32 && product.activation <= GPUPRIM_ACTIVATION_RELU) return 0;
  const double last_place = product.output == kBf16 ? 0x1p-7 : (product.output == kF16 ? 0x1p-10 : 0x1p-21);
  const double roundings = std::sqrt(product.k + 1.0);
  const double drift = product.has_one_running_sum ? 0x1p-24 * roundings : 0;
  return (last_place + drift) * std::abs(expected) + 3e-6 * roundings;
}

}  // namespace

Product random_product(std::mt19937& random, bool f32, int64_t m, int64_t n, int64_t k) {
  Product product{.m = random_size(random, m), .n = random_size(random, n), .k = random_size(random, k)};
  product.input = f32 ? kF32 : static_cast<gpuprim_dtype>(draw(random, kF16, kBf16));
  product.output = one_in(random, 2) ? product.input : static_cast<gpuprim_dtype>(draw(random, kF16, kF32));
  product.a = random_storage(random);
  product.b = random_storage(random);
  product.d = one_in(random, 2) ? Storage{.align = one_in(random, 3) ? 1 : 8} : random_storage(random);
  const bool plain = one_in(random, 4);
  if (!plain && one_in(random, 3)) product.alpha = -0.5;
  if (!plain && one_in(random, 3)) product.beta = 3;
  if (one_in(random, 2)) product.c = one_in(random, 2) ? product.d : random_storage(random);
  if (!plain && one_in(random, 3)) product.bias = one_in(random, 2) ? kF32 : product.output;
  product.bias_for_each_b = one_in(random, 2);
  if (!plain && one_in(random, 3)) product.activation = static_cast<int32_t>(draw(random, 1, 3));
  if (one_in(random, 6)) product.length = draw(random, 0, product.m);
  if (one_in(random, 5)) {
    product.batch = draw(random, 1, 3);
    product.a.repeated = one_in(random, 4);
    product.b.repeated = one_in(random, 4);
  } else if (one_in(random, 4)) {
    product.offsets.resize(draw(random, 2, 6));
    for (int64_t& offset : product.offsets)
      offset = std::clamp<int64_t>(draw(random, -m / 8, product.m + m / 8), 0, product.m);
    std::ranges::sort(product.offsets);
  }
  return product;
}

testing::AssertionResult matches_host(const TestQueue& gpu, const Product& product) {
  const std::vector<double> expected = result_on(TestQueue(GPUPRIM_DEVICE_HOST), product);
  const std::vector<double> got = result_on(gpu, product);
  for (size_t i = 0; i < got.size(); ++i) {
    if (std::isnan(expected[i]) ? std::isnan(got[i])
                                : std::abs(got[i] - expected[i]) <= tolerance(product, expected[i])) {
      continue;
    }
    const auto text = [](const Storage& storage) {
      return testing::PrintToString(std::tuple(storage.row_major, storage.align, storage.offset, storage.spacing));
    };
    return testing::AssertionFailure() << "element " << i << " is " << got[i] << ", not " << expected[i] << "\n"
                                       << product.m << "x" << product.n << "x" << product.k << " "
                                       << gpuprim_dtype_name(product.input) << " to "
                                       << gpuprim_dtype_name(product.output) << " a " << text(product.a) << " b "
                                       << text(product.b) << " d " << text(product.d) << " beta " << product.beta
                                       << " bias " << product.bias << " activation " << product.activation << " batch "
                                       << product.batch << " offsets " << testing::PrintToString(product.offsets)
                                       << " length " << product.length.value_or(-1) << "\n"
                                       << gpu.plan();
  }
  return testing::AssertionSuccess();
}

}  // namespace gpuprim::test
