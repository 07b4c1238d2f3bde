#include "abi/shared_object.hpp"

#include <elf.h>

#include <fstream>
#include <vector>

namespace gpuprim::abi {
namespace {

template <typename T>
std::vector<T> read_array(std::ifstream& file, uint64_t offset, uint64_t bytes) {
  std::vector<T> items(bytes / sizeof(T));
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(bytes));
  return items;
}

template <typename T>
std::vector<T> read_section(std::ifstream& file, const Elf64_Shdr& section) {
  return read_array<T>(file, section.sh_offset, section.sh_size);
}

}  // namespace

SharedObject read_shared_object(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  const auto header = read_array<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr)).front();
  const auto sections = read_array<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));

  SharedObject object;
  for (const auto& section : sections) {
    if (section.sh_type == SHT_DYNSYM) {
      const auto strings = read_section<char>(file, sections.at(section.sh_link));
      for (const auto& symbol : read_section<Elf64_Sym>(file, section)) {
        if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) continue;
        (symbol.st_shndx == SHN_UNDEF ? object.imported : object.exported).insert(&strings.at(symbol.st_name));
      }
    } else if (section.sh_type == SHT_DYNAMIC) {
      const auto strings = read_section<char>(file, sections.at(section.sh_link));
      for (const auto& [tag, value] : read_section<Elf64_Dyn>(file, section)) {
        if (tag == DT_NEEDED) object.needed.insert(&strings.at(value.d_val));
        if (tag == DT_SONAME) object.soname = &strings.at(value.d_val);
        if (tag == DT_RPATH || tag == DT_RUNPATH) object.search_path = &strings.at(value.d_val);
        if (tag == DT_FLAGS_1) object.flags_1 = value.d_val;
      }
    }
  }
  return object;
}

}  // namespace gpuprim::abi
