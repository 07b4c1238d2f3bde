#include "gemm/matrices.hpp"

#include "runtime/arithmetic.hpp"
#include "runtime/element.hpp"

namespace gpuprim::test {

TestMatrix::TestMatrix(gpuprim_queue* queue, gpuprim_dtype dtype, const std::vector<int64_t>& shape,
                       const Values& values, const Storage& storage) {
  const int64_t count = shape.size() == 3 && !storage.repeated ? shape[0] : 1;
  const int64_t rows = shape[shape.size() - 2];
  const int64_t columns = shape.back();
  const int64_t pitch = round_up((storage.row_major ? columns : rows) * storage.spacing, storage.align);
  const int64_t each = pitch * (storage.row_major ? rows : columns);
  const int64_t row_stride = storage.row_major ? pitch : storage.spacing;
  const int64_t column_stride = storage.row_major ? storage.spacing : pitch;

  const size_t size = gpuprim_dtype_size(dtype);
  std::vector<uint8_t> bytes(count * each * size, Buffer::kPoison);
  for (int64_t matrix = 0; values && matrix < count; ++matrix) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        store_rounded(static_cast<Dtype>(dtype), bytes.data(),
                      matrix * each + row * row_stride + column * column_stride, values(matrix, row, column));
      }
    }
  }
  buffer_ = std::make_unique<Buffer>(queue, bytes, storage.offset * size);
  std::vector<int64_t> strides{row_stride, column_stride};
  if (shape.size() == 3) strides.insert(strides.begin(), storage.repeated ? 0 : each);
  view_ = buffer_->view(dtype, shape, strides);
}

std::vector<double> TestMatrix::read() const {
  const std::vector<uint8_t> bytes = buffer_->read<uint8_t>();
  std::vector<double> values(bytes.size() / gpuprim_dtype_size(view_.dtype));
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = load_as_double(static_cast<Dtype>(view_.dtype), bytes.data(), static_cast<int64_t>(i));
  }
  return values;
}

gpuprim_gemm_args product_args(const gpuprim_tensor& a, const gpuprim_tensor& b, const gpuprim_tensor& d) {
  auto args = sized<gpuprim_gemm_args>();
  args.a = a;
  args.b = b;
  args.d = d;
  return args;
}

}  // namespace gpuprim::test
