#include "reduce/harness.hpp"

#include <cmath>
#include <cstring>
#include <sstream>

#include "runtime/element.hpp"

namespace gpuprim::test::reduction {
namespace {

// The order of Call::arrays().
enum Slot : uint8_t { kInput, kOutput, kSecond, kLength, kOffsets, kWeights, kSums = kWeights + GPUPRIM_MAX_WEIGHTS };

template <class Args>
Args with_operator(const Call& call, const std::vector<gpuprim_tensor>& views) {
  auto args = sized<Args>();
  args.flags = call.flags;
  args.op = call.op;
  args.input = views[kInput];
  args.output = views[kOutput];
  args.second = views[kSecond];
  args.correction = call.parameter;
  return args;
}

double rounding_of(gpuprim_dtype dtype) {
  return dtype == GPUPRIM_DTYPE_BF16 ? 0x1p-7 : (dtype == GPUPRIM_DTYPE_F16 ? 0x1p-10 : 0x1p-23);
}

// Totals of the tests' small integers are exact, and so is whatever picks an item.
double arithmetic_error(const Call& call) {
  const bool rounds = call.operation == Operation::kRescaled || call.operation == Operation::kSoftmax ||
                      call.op == GPUPRIM_OP_MEAN || call.op == GPUPRIM_OP_VARIANCE ||
                      call.op == GPUPRIM_OP_MEAN_VARIANCE || call.op == GPUPRIM_OP_LOGSUMEXP;
  return !rounds ? 0 : (call.input.dtype == GPUPRIM_DTYPE_F64 ? 1e-11 : 2e-5);
}

}  // namespace

Array Array::blank(gpuprim_dtype dtype, const Sizes& shape, const Sizes& strides) {
  Array array{.dtype = dtype, .shape = shape, .strides = strides};
  array.bytes.assign(array.span() * gpuprim_dtype_size(dtype), Buffer::kPoison);
  return array;
}

Array Array::of(gpuprim_dtype dtype, const Numbers& values, const Sizes& shape) {
  Array array = blank(dtype, shape.empty() ? Sizes{std::ssize(values)} : shape);
  array.fill([next = values.begin()]() mutable { return *next++; });
  return array;
}

int64_t Array::span() const {
  int64_t elements = 1;
  int64_t last = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    elements *= shape[axis];
    if (!strides.empty()) last += (shape[axis] - 1) * strides[axis];
  }
  return strides.empty() || elements == 0 ? elements : last + 1;
}

void Array::set(int64_t at, double value) { store_rounded(static_cast<Dtype>(dtype), bytes.data(), at, value); }

void Array::fill(const std::function<double()>& next) {
  for (int64_t at = 0, count = span(); at < count; ++at) set(at, next());
}

Numbers Array::numbers() const {
  Numbers values(dtype == GPUPRIM_DTYPE_NONE ? 0 : span());
  for (int64_t at = 0; at < std::ssize(values); ++at)
    values[at] = load_as_double(static_cast<Dtype>(dtype), bytes.data(), at);
  return values;
}

std::vector<Array*> Call::arrays() {
  std::vector<Array*> all{&input, &output, &second, &length, &offsets};
  for (Array& array : weights) all.push_back(&array);
  for (Array& array : weighted_sums) all.push_back(&array);
  return all;
}

std::string Call::describe() const {
  std::ostringstream text;
  text << "op " << op << " flags " << flags << " axes " << axes << " parameter " << parameter << " length "
       << testing::PrintToString(length.numbers());
  for (const Array* array : {&input, &output, &offsets}) {
    text << "; " << gpuprim_dtype_name(array->dtype) << testing::PrintToString(array->shape)
         << testing::PrintToString(array->strides) << "+" << array->misalignment;
  }
  return text.str();
}

PlacedCall::PlacedCall(const TestQueue& queue, Call call) : queue_(queue), call_(std::move(call)) {
  constexpr size_t kGap = 256;
  const std::vector<Array*> arrays = call_.arrays();
  for (const Array* array : arrays) {
    const size_t shift = size_t{gpuprim_dtype_size(array->dtype)} * array->misalignment;
    places_.push_back((image_.size() / kGap + 2) * kGap + shift);
    image_.resize(places_.back(), Buffer::kPoison);
    image_.insert(image_.end(), array->bytes.begin(), array->bytes.end());
  }
  buffer_ = std::make_unique<Buffer>(queue, image_);
  for (size_t slot = 0; slot < arrays.size(); ++slot) {
    const Array& array = *arrays[slot];
    views_.push_back(array.dtype == GPUPRIM_DTYPE_NONE
                         ? gpuprim_tensor{}
                         : view_of(buffer_->address() + places_[slot], array.dtype, array.shape, array.strides));
  }
}

Outcome PlacedCall::start() const {
  if (call_.operation == Operation::kReduce) {
    auto args = with_operator<gpuprim_reduce_args>(call_, views_);
    args.axes = call_.axes;
    args.length = views_[kLength];
    return call(gpuprim_reduce, queue_, &args);
  }
  if (call_.operation == Operation::kSegmented) {
    auto args = with_operator<gpuprim_segmented_reduce_args>(call_, views_);
    args.offsets = views_[kOffsets];
    return call(gpuprim_segmented_reduce, queue_, &args);
  }
  if (call_.operation == Operation::kRescaled) {
    gpuprim_rescaled_reduce_args args{.struct_size = sizeof(args),
                                      .flags = call_.flags,
                                      .axes = call_.axes,
                                      .x = views_[kInput],
                                      .length = views_[kLength],
                                      .anchor = views_[kOutput],
                                      .sum = views_[kSecond],
                                      .base = call_.parameter};
    std::copy_n(&views_[kWeights], GPUPRIM_MAX_WEIGHTS, args.weights);
    std::copy_n(&views_[kSums], GPUPRIM_MAX_WEIGHTS, args.weighted_sums);
    return call(gpuprim_rescaled_reduce, queue_, &args);
  }
  const gpuprim_softmax_args args{.struct_size = sizeof(args),
                                  .flags = call_.flags,
                                  .axes = call_.axes,
                                  .input = views_[kInput],
                                  .length = views_[kLength],
                                  .output = views_[call_.output.dtype == GPUPRIM_DTYPE_NONE ? kInput : kOutput],
                                  .scale = call_.parameter};
  return call(gpuprim_softmax, queue_, &args);
}

Outcome PlacedCall::run() const {
  const Outcome started = start();
  return started.status != GPUPRIM_OK ? started : call(gpuprim_queue_synchronize, queue_);
}

Call PlacedCall::fetch() const {
  Call now = call_;
  const std::vector<Array*> arrays = now.arrays();
  std::vector<uint8_t> image = buffer_->read<uint8_t>();
  for (size_t slot = 0; slot < arrays.size(); ++slot) {
    std::vector<uint8_t>& bytes = arrays[slot]->bytes;
    std::copy_n(image.data() + places_[slot], bytes.size(), bytes.begin());
    std::copy_n(image_.data() + places_[slot], bytes.size(), image.data() + places_[slot]);
  }
  EXPECT_TRUE(image == image_) << "a gap between tensors was written, in " << call_.describe();
  return now;
}

std::vector<uint8_t> PlacedCall::output_bytes() const {
  return buffer_->read<uint8_t>(places_[kOutput], call_.output.bytes.size());
}

void PlacedCall::replace_input(const Array& input) const { buffer_->write(input.bytes, places_[kInput]); }

Call results_of(const TestQueue& queue, const Call& call) {
  const PlacedCall placed(queue, call);
  const Outcome outcome = placed.run();
  if (outcome.status != GPUPRIM_OK)
    throw std::runtime_error(testing::PrintToString(outcome) + " in " + call.describe());
  return placed.fetch();
}

testing::AssertionResult same_results(Call actual, Call expected) {
  const double error = arithmetic_error(expected);
  const bool probabilities = expected.operation == Operation::kSoftmax && (expected.flags & GPUPRIM_SOFTMAX_LOG) == 0;
  const std::vector<Array*> ours = actual.arrays();
  const std::vector<Array*> theirs = expected.arrays();
  for (size_t slot = 0; slot < ours.size(); ++slot) {
    if (ours[slot]->bytes == theirs[slot]->bytes) continue;
    const gpuprim_dtype dtype = ours[slot]->dtype;
    const size_t size = gpuprim_dtype_size(dtype);
    const Numbers got = ours[slot]->numbers();
    const Numbers wanted = theirs[slot]->numbers();
    const bool wide = dtype == GPUPRIM_DTYPE_F64 && expected.input.dtype == GPUPRIM_DTYPE_F64;
    const double relative = error + (wide ? 0x1p-52 : rounding_of(dtype));
    const double absolute = (probabilities ? 1e-30 : error) + (dtype == GPUPRIM_DTYPE_F16 ? 0x1p-24 : 0);
    for (size_t at = 0; at < got.size(); ++at) {
      const bool close =
          got[at] == wanted[at] || (std::isnan(got[at]) && std::isnan(wanted[at])) ||
          (std::isfinite(wanted[at]) && std::abs(got[at] - wanted[at]) <= relative * std::abs(wanted[at]) + absolute);
      if (is_real(dtype) ? close
                         : std::memcmp(&ours[slot]->bytes[at * size], &theirs[slot]->bytes[at * size], size) == 0)
        continue;
      return testing::AssertionFailure() << "tensor " << slot << " has " << got[at] << " at " << at << ", not "
                                         << wanted[at] << ", in " << expected.describe();
    }
  }
  return testing::AssertionSuccess();
}

testing::Matcher<Numbers> Are(const Numbers& expected) {
  std::vector<testing::Matcher<double>> elements;
  elements.reserve(expected.size());
  for (const double value : expected) {
    elements.emplace_back(testing::NanSensitiveDoubleNear(value, std::isfinite(value) ? 0x1p-21 * std::abs(value) : 0));
  }
  return testing::ElementsAreArray(elements);
}

}  // namespace gpuprim::test::reduction
