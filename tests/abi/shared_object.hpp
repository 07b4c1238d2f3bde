#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

namespace gpuprim::abi {

// What an ELF shared library tells the loader. Read here because a GPU machine need not have binutils.
struct SharedObject {
  std::string soname;
  std::set<std::string> needed;
  std::set<std::string> exported;
  std::set<std::string> imported;
  std::string search_path;
  uint64_t flags_1 = 0;
};

SharedObject read_shared_object(const std::filesystem::path& path);

}  // namespace gpuprim::abi
