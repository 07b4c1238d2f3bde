#include "io/files.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "kit/errors.hpp"
#include "kit/text.hpp"

namespace gpuprim::cli {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() { return {errno, std::generic_category()}; }

// Renaming onto a symbolic link would replace the link rather than its file.
fs::path resolve(const std::string& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : resolved;
}

std::error_code write_whole(const fs::path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  return file ? std::error_code() : last_error();
}

}  // namespace

std::string read_file(const std::string& path, size_t limit) {
  std::ifstream file(path, std::ios::binary);
  std::string content;
  std::array<char, 1 << 16> block{};
  while (file && content.size() <= limit) {
    file.read(block.data(), block.size());
    content.append(block.data(), file.gcount());
  }
  if (content.size() > limit) {
    throw UsageError(printable(path) + " is larger than the limit of " + byte_size(static_cast<double>(limit)));
  }
  if (!file.eof()) throw UsageError("cannot read " + printable(path) + ": " + last_error().message());
  return content;
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

void require_writable(const std::string& path) {
  if (is_stream(path)) return;
  const fs::path file = resolve(path);
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) throw UsageError(printable(path) + " is a folder; name a file");
  const bool protected_file = fs::exists(file, ignored) && access(file.c_str(), W_OK) != 0;
  if (protected_file || access(file.parent_path().c_str(), W_OK | X_OK) != 0) {
    throw UsageError("cannot write " + printable(path) + ": " + last_error().message());
  }
}

void require_distinct(const std::string& input, const std::string& output) {
  std::error_code ignored;
  if (!is_stream(output) && fs::equivalent(input, output, ignored)) {
    throw UsageError(printable(output) + " is also an input; write to another file");
  }
}

void replace_file(const std::string& path, std::string_view content) {
  std::error_code error;
  if (is_stream(path)) {
    error = write_whole(path, content);
  } else {
    const fs::path file = resolve(path);
    const fs::path draft = file.string() + "." + std::to_string(getpid()) + ".part";
    error = write_whole(draft, content);
    if (!error) fs::rename(draft, file, error);
    std::error_code ignored;
    if (error) fs::remove(draft, ignored);
  }
  if (error) throw std::system_error(error, "cannot write " + printable(path));
}

}  // namespace gpuprim::cli
