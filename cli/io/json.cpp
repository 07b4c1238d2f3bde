#include "io/json.hpp"

#include <set>
#include <string>
#include <vector>

#include "kit/errors.hpp"
#include "kit/text.hpp"

namespace gpuprim::cli {
namespace {

// Reads the text once without building anything. The library's own callback parser takes quadratic time on long lists.
class Inspector final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) throw UsageError("the key " + quote(name) + " appears twice in one object");
    if (keys_.back().size() > kMostKeys) throw UsageError("an object passes the limit of " + counted(kMostKeys, "key"));
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view message = error.what();  // "[json.exception.parse_error.101] parse error at line..."
    throw UsageError("not valid JSON: " + printable(message.substr(message.find(' ') + 1, 240)));
  }

 private:
  bool enter() {
    if (keys_.size() == kDeepestNesting) {
      throw UsageError("nesting passes the limit of " + counted(kDeepestNesting, "level"));
    }
    keys_.emplace_back();
    return true;
  }

  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
};

}  // namespace

Json parse_json(std::string_view text) {
  // The parser would take a zero byte for the end of the text.
  if (text.find('\0') != std::string_view::npos) throw UsageError("not UTF-8 text; save the file as UTF-8");
  Inspector inspector;
  Json::sax_parse(text, &inspector, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

}  // namespace gpuprim::cli
