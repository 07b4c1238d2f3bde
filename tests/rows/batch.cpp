#include "batch.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "support/outcome.hpp"

namespace gpuprim::test {
namespace {

constexpr int64_t kMargin = 256;

int64_t log_uniform(std::mt19937_64& random, int64_t most) {
  return std::llround(std::pow(std::max<int64_t>(most, 1), static_cast<double>(random() % 1001) / 1000));
}

RowsView random_view(std::mt19937_64& random, int64_t row_bytes, int alignment, int64_t most_bytes) {
  const auto some_words = [&] { return random() % 2 == 0 ? 0 : alignment * static_cast<int64_t>(random() % 9); };
  RowsView view{.stride = row_bytes + some_words(), .start = some_words()};
  const int64_t most_rows = std::min<int64_t>((most_bytes - view.start) / view.stride, 20000);
  view.count = std::max(log_uniform(random, most_rows), log_uniform(random, most_rows));
  return view;
}

std::vector<int64_t> random_indices(std::mt19937_64& random, const Batch& batch) {
  std::vector<int64_t> indices(std::max(batch.rows.count, batch.table.count));
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::shuffle(indices, random);
  indices.resize(batch.rows.count);
  const bool may_skip = batch.index_type == GPUPRIM_DTYPE_I32 || batch.index_type == GPUPRIM_DTYPE_I64;
  const uint64_t skipped_percent = may_skip && random() % 2 == 0 ? random() % 100 : 0;
  const bool skewed = random() % 2 == 0;
  for (int64_t& index : indices) {
    if (batch.direction != Direction::kScatterUnique) {
      index = skewed ? log_uniform(random, batch.table.count) - 1 : static_cast<int64_t>(random() % batch.table.count);
    }
    if (random() % 100 < skipped_percent) index = -log_uniform(random, INT32_MAX);
  }
  return indices;
}

// The gaps between strided indices hold one that is past any table.
std::vector<uint8_t> stored_indices(const Batch& batch) {
  const size_t size = gpuprim_dtype_size(batch.index_type);
  std::vector<uint8_t> bytes(batch.indices.size() * batch.index_stride * size, 0x7f);
  for (size_t i = 0; i < batch.indices.size(); ++i)
    std::memcpy(&bytes[i * batch.index_stride * size], &batch.indices[i], size);
  return bytes;
}

int64_t end_of(const RowsView& view) { return view.start + view.count * view.stride + kMargin; }

}  // namespace

std::ostream& operator<<(std::ostream& out, const Batch& batch) {
  out << "direction " << static_cast<int>(batch.direction) << ", " << batch.row_bytes << " bytes, length "
      << batch.length << ", " << gpuprim_dtype_name(batch.index_type) << " indices of stride " << batch.index_stride;
  for (const RowsView& view : {batch.table, batch.rows}) {
    out << "; " << view.count << " rows of stride " << view.stride << " from " << view.start;
  }
  return out;
}

Batch random_batch(std::mt19937_64& random, Direction direction, int alignment, int64_t most_bytes) {
  constexpr std::array kIndexTypes{GPUPRIM_DTYPE_I32, GPUPRIM_DTYPE_I64, GPUPRIM_DTYPE_U32, GPUPRIM_DTYPE_U64};
  Batch batch{direction, alignment * log_uniform(random, 10000 / alignment)};
  batch.table = random_view(random, batch.row_bytes, alignment, most_bytes);
  batch.rows = random_view(random, batch.row_bytes, alignment, most_bytes);
  if (direction == Direction::kScatterUnique) batch.rows.count = std::min(batch.rows.count, batch.table.count);
  batch.index_type = kIndexTypes[random() % kIndexTypes.size()];
  batch.index_stride = random() % 4 == 0 ? 3 : 1;
  batch.indices = random_indices(random, batch);
  if (random() % 3 == 0) batch.length = static_cast<int64_t>(random() % (batch.rows.count + 1));
  return batch;
}

BatchChecker::BatchChecker(const TestQueue& queue, int64_t most_bytes, int64_t most_indices, int32_t table_memory)
    : queue_(queue),
      values_(most_bytes + kMargin),
      table_(queue, values_.size(), 0, table_memory),
      rows_(queue, values_.size()),
      indices_(queue, most_indices * sizeof(int64_t)),
      length_(queue, sizeof(int64_t)) {
  std::minstd_rand random;
  for (uint8_t& byte : values_) byte = random() % Buffer::kPoison;
}

void BatchChecker::run(const Batch& batch) const {
  const auto tensor = [&](const Buffer& memory, const RowsView& view) {
    return view_of(memory.address() + view.start, GPUPRIM_DTYPE_U8, {view.count, batch.row_bytes}, {view.stride, 1});
  };
  const auto fill_in = [&](auto args) {
    args.table = tensor(table_, batch.table);
    args.rows = tensor(rows_, batch.rows);
    args.indices = indices_.view(batch.index_type, {batch.rows.count}, {batch.index_stride});
    if (batch.length >= 0) args.length = length_.view(GPUPRIM_DTYPE_I64, {});
    return args;
  };
  indices_.write(stored_indices(batch));
  if (batch.length >= 0) length_.write<int64_t>({batch.length});
  if (batch.direction == Direction::kGather) {
    const auto args = fill_in(sized<gpuprim_gather_args>());
    must(gpuprim_gather, queue_, &args);
  } else {
    auto args = fill_in(sized<gpuprim_scatter_args>());
    args.flags = batch.direction == Direction::kScatterUnique ? GPUPRIM_SCATTER_UNIQUE : 0;
    must(gpuprim_scatter, queue_, &args);
  }
}

bool BatchChecker::gives_right_bytes(const Batch& batch) const {
  const bool gathers = batch.direction == Direction::kGather;
  const RowsView& from = gathers ? batch.table : batch.rows;
  const RowsView& to = gathers ? batch.rows : batch.table;
  const Buffer& output = gathers ? rows_ : table_;
  (gathers ? table_ : rows_).write(std::vector(values_.begin(), values_.begin() + end_of(from)));
  output.fill(Buffer::kPoison);
  run(batch);

  std::vector<uint8_t> expected(end_of(to), Buffer::kPoison);
  for (int64_t position = 0; position < (batch.length < 0 ? batch.rows.count : batch.length); ++position) {
    const int64_t index = batch.indices[position];
    if (index < 0) continue;
    std::copy_n(&values_[from.start + (gathers ? index : position) * from.stride], batch.row_bytes,
                &expected[to.start + (gathers ? position : index) * to.stride]);
  }
  return output.read<uint8_t>(0, expected.size()) == expected;
}

}  // namespace gpuprim::test
