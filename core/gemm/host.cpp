// The plain CPU product, accumulated in double.
#include "gemm/host.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "runtime/element.hpp"

namespace gpuprim::gemm {
namespace {

double element(const Matrix& matrix, int64_t batch, int64_t row, int64_t column) {
  return load_as_double(matrix.dtype, matrix.data, matrix.offset(batch, row, column));
}

double activate(Activation activation, double x) {
  switch (activation) {
    case Activation::kRelu:
      return x < 0 ? 0 : x;
    case Activation::kGelu:
      return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case Activation::kSilu:
      return x / (1 + std::exp(-x));
    case Activation::kNone:
      break;
  }
  return x;
}

std::vector<double> row_of(const Matrix& operand, int64_t batch, int64_t row, int64_t k) {
  std::vector<double> values(k);
  for (int64_t i = 0; i < k; ++i) values[i] = element(operand, batch, row, i);
  return values;
}

void multiply_rows(const Problem& problem, int64_t batch, int64_t b_index, int64_t first_row, int64_t end_row) {
  constexpr int64_t kColumnsAtOnce = 64;  // Converting an element takes far longer than multiplying it.
  const auto& [c, bias, d, alpha, beta, activation] = problem.epilogue;
  const int64_t n = problem.size.n;
  for (int64_t first = 0; first < n && first_row < end_row; first += kColumnsAtOnce) {
    std::vector<std::vector<double>> b_columns;
    const int64_t end = std::min(first + kColumnsAtOnce, n);
    for (int64_t column = first; column < end; ++column) {
      b_columns.push_back(row_of(problem.b, b_index, column, problem.size.k));
    }
    for (int64_t row = first_row; row < end_row; ++row) {
      const std::vector<double> a_row = row_of(problem.a, batch, row, problem.size.k);
      for (int64_t column = first; column < end; ++column) {
        double sum = alpha * std::inner_product(a_row.begin(), a_row.end(), b_columns[column - first].begin(), 0.0);
        if (c.data != nullptr) sum += beta * element(c, batch, row, column);
        if (bias.data != nullptr) sum += element(bias, b_index, row, column);
        store_rounded(d.dtype, d.data, d.offset(batch, row, column), activate(activation, sum));
      }
    }
  }
}

}  // namespace

void run_on_host(const Problem& problem, FaultWord faults) {
  if (problem.empty()) return;
  const RowGroups& rows = problem.rows;
  for (int64_t group = 0; group < rows.groups; ++group) {
    if (const int64_t position = rows.bad_offset(group); position >= 0) {
      faults.raise(Fault::kBadOffsets, position);
      return;
    }
  }
  const int64_t length = rows.length.read(faults);
  for (int64_t batch = 0; batch < problem.size.batch; ++batch) {
    for (int64_t group = 0; group < rows.groups; ++group) {
      multiply_rows(problem, batch, batch + group, rows.start(group), std::min(rows.start(group + 1), length));
    }
  }
}

}  // namespace gpuprim::gemm
