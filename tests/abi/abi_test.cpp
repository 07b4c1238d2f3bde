// Holds gpuprim.h and the library against abi.txt, and the library against the linking rules.
#include <elf.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>
#include <vector>

#include "abi/shared_object.hpp"
#include "gpuprim.h"

namespace gpuprim::abi {
namespace {

using testing::Each;
using testing::IsEmpty;
using Lines = std::set<std::string>;

std::filesystem::path root() { return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path(); }

SharedObject library() { return read_shared_object(root() / "lib/libgpuprim.so"); }

Lines entries(std::istream& text) {
  Lines lines;
  for (std::string line; std::getline(text, line);) {
    if (!line.empty() && line[0] != '#') lines.insert(line);
  }
  return lines;
}

Lines listed() {
  std::ifstream file(root() / "share/abi.txt");
  EXPECT_TRUE(file.is_open());
  return entries(file);
}

Lines declared() {
  FILE* pipe = popen(("'" + (root() / "bin/print_abi").string() + "'").c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot start print_abi");
  std::stringstream text;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) text.put(static_cast<char>(c));
  EXPECT_EQ(pclose(pipe), 0) << "print_abi failed";
  return entries(text);
}

Lines difference(const Lines& left, const Lines& right) {
  Lines result;
  std::ranges::set_difference(left, right, std::inserter(result, result.end()));
  return result;
}

// The name and the next word of each entry of one kind.
std::multimap<std::string, std::string> of_kind(const Lines& lines, const std::string& wanted) {
  std::multimap<std::string, std::string> result;
  for (const auto& line : lines) {
    std::string kind, name, value;
    std::istringstream(line) >> kind >> name >> value;
    if (kind == wanted) result.emplace(name, value);
  }
  return result;
}

// Listed entries that the header no longer honours. Only a struct that starts with its size may have grown.
Lines broken(const Lines& list, const Lines& header) {
  Lines result = difference(list, header);
  const auto sizes = of_kind(header, "struct");
  for (const auto& [name, old_size] : of_kind(result, "struct")) {
    const bool may_grow = header.contains("field " + name + " struct_size 0 4 uint32_t");
    if (may_grow && std::stoi(sizes.find(name)->second) > std::stoi(old_size)) {
      result.erase("struct " + name + " " + old_size);
    }
  }
  return result;
}

TEST(AbiList, HeaderKeepsEveryEntry) {
  EXPECT_THAT(broken(listed(), declared()), IsEmpty()) << "Programs built on an earlier gpuprim.h rely on these.";
}

TEST(AbiList, HoldsAllOfTheHeader) {
  EXPECT_THAT(difference(declared(), listed()), IsEmpty()) << "Run `make abi` to append these.";
}

TEST(AbiList, OnlyASizedStructMayGrow) {
  const std::string sized = "field s struct_size 0 4 uint32_t";
  EXPECT_THAT(broken({sized, "struct s 8", "struct s 16"}, {sized, "struct s 16"}), IsEmpty());
  EXPECT_EQ(broken({sized, "struct s 16"}, {sized, "struct s 8"}), Lines{"struct s 16"});
  EXPECT_EQ(broken({"struct s 8", "struct s 16"}, {"struct s 16"}), Lines{"struct s 8"});
}

TEST(AbiList, LibraryExportsExactlyItsFunctions) {
  Lines functions;
  for (const auto& entry : of_kind(listed(), "function")) functions.insert(entry.first);
  EXPECT_THAT(library().exported, testing::ContainerEq(functions));
}

TEST(Linking, NeedsOnlyTheCLibrary) {
  const auto needed = library().needed;
  EXPECT_THAT(needed, testing::Contains("libc.so.6"));
  EXPECT_THAT(needed, Each(testing::MatchesRegex(R"((lib(c|m|dl|rt|pthread)|ld-linux[^.]*)\.so\.[0-9]+)")));
}

TEST(Linking, TakesNoCudaOrCxxRuntimeFromItsHost) {
  EXPECT_THAT(library().imported, Each(testing::Not(testing::ContainsRegex("^(_Z[NKS]|_Unwind|_*cuda|cu[A-Z])"))));
}

TEST(Linking, SonameCarriesTheMajorVersion) {
  EXPECT_EQ(library().soname, "libgpuprim.so." + std::to_string(GPUPRIM_VERSION_MAJOR));
}

TEST(Linking, StaysLoadedAfterDlclose) { EXPECT_NE(library().flags_1 & DF_1_NODELETE, 0U); }

TEST(Linking, HasNoSearchPath) { EXPECT_EQ(library().search_path, ""); }

}  // namespace
}  // namespace gpuprim::abi
