// Builds HTML and SVG. Text and attribute values are always escaped, so markup can come only from these functions.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace gpuprim::cli {

class Markup {
 public:
  using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

  Markup() = default;
  static Markup text(std::string_view text);
  static Markup element(const char* name, Attributes attributes, const Markup& content);

  Markup& operator+=(const Markup& more) {
    source_ += more.source_;
    return *this;
  }
  friend Markup operator+(Markup first, const Markup& second) { return std::move(first += second); }

  [[nodiscard]] const std::string& source() const { return source_; }

 private:
  std::string source_;
};

inline Markup tag(const char* name, Markup::Attributes attributes, const Markup& content = {}) {
  return Markup::element(name, attributes, content);
}

inline Markup tag(const char* name, Markup::Attributes attributes, std::string_view text) {
  return Markup::element(name, attributes, Markup::text(text));
}

}  // namespace gpuprim::cli
