#include "report/markup.hpp"

#include "kit/text.hpp"

namespace gpuprim::cli {

Markup Markup::text(std::string_view text) {
  Markup markup;
  for (const char c : printable(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      markup.source_ += c;
    } else {
      markup.source_ += "&#" + std::to_string(c) + ";";
    }
  }
  return markup;
}

Markup Markup::element(const char* name, Attributes attributes, const Markup& content) {
  Markup markup;
  markup.source_.append("<").append(name);
  for (const auto& [key, value] : attributes) {
    markup.source_.append(" ").append(key).append("=\"").append(text(value).source_).append("\"");
  }
  markup.source_.append(">").append(content.source_).append("</").append(name).append(">");
  return markup;
}

}  // namespace gpuprim::cli
