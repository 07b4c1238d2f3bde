#include "command.hpp"

#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "io/files.hpp"
#include "results/result_json.hpp"

namespace gpuprim::cli {

Row timed_row(int64_t m, double median_us, double spread) {
  Row row;
  row.id = "gemm m=" + std::to_string(m);
  row.benchmark = "gemm";
  row.mode = "graph";
  row.axes.emplace_back("m", m);
  row.bytes = 1e6;
  row.calls_per_sample = 1;
  for (int step = -4; step <= 4; ++step) row.samples.push_back(median_us * (1 + (spread * step / 4)));
  return row;
}

std::string mutate(std::string text, std::mt19937& random) {
  constexpr std::string_view kTelling = "0199..::,,xx^+-eEkK \"\\[]{}/*";
  for (unsigned edits = 1 + (random() % 3); edits > 0; --edits) {
    const char byte = random() % 8 == 0 ? static_cast<char>(random()) : kTelling[random() % kTelling.size()];
    text.replace(random() % (text.size() + 1), random() % 2, random() % 3, byte);
  }
  return text;
}

CommandTest::CommandTest() {
  std::signal(SIGINT, SIG_DFL);  // A shell switches it off for background jobs, and scripts would inherit that.
  std::string pattern = std::filesystem::temp_directory_path() / "gpuprim-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  folder_ = pattern;
}

CommandTest::~CommandTest() { std::filesystem::remove_all(folder_); }

Finished CommandTest::run(const std::string& script) const {
  write("script", "cd \"$(dirname \"$0\")\"\nexec >output 2>&1 </dev/null\nPATH=$1:$PATH\n" + script + "\n");
  const int status =
      std::system(("bash '" + (folder_ / "script").string() + "' '" + test::program_folder().string() + "'").c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read("output")};
}

void CommandTest::expect_refusal(const std::string& script, const std::string& words) const {
  const Finished finished = run(script);
  EXPECT_EQ(finished.status, 2) << script;
  EXPECT_THAT(finished.output, HasSubstr(words)) << script;
}

void CommandTest::write(const std::string& name, const std::string& content) const {
  replace_file(folder_ / name, content);
}

void CommandTest::write(const std::string& name, const Results& results) const {
  std::vector<std::string> rows;
  for (const Row& row : results.rows) rows.push_back(encode(row));
  write(name, encode_file(results.environment, rows));
}

std::string CommandTest::read(const std::string& name) const { return read_file(folder_ / name, kLargestResultFile); }

Results CommandTest::results(const std::string& name) const { return read_results(folder_ / name); }

}  // namespace gpuprim::cli
