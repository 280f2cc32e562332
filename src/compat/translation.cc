#include "compat/translation.h"

#include <re2/re2.h>
#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "config/secrets.h"
#include "config/url.h"

namespace levada::compat {
namespace {

using Shape = Setting::Shape;

/// `path` is that of the keys down to `setting`.
bool HoldsSecret(const Setting& setting, std::string_view path) {
  if (HasSecretInUrl(setting.text)) return true;
  // The other keys of transforms may be columns.
  if (path.starts_with("transforms.") && path != "transforms.mask.secret" &&
      !path.starts_with("transforms.conform.")) {
    return false;
  }
  if (setting.key != "url") return NamesSecret(setting.key);
  const Result<Url> url = Url::Parse(setting.text);
  return !url || url->password || !url->query.empty();
}

std::string VariableFor(std::string path) {
  std::ranges::transform(path, path.begin(), [](unsigned char c) {
    return std::isalnum(c) != 0 ? static_cast<char>(std::toupper(c)) : '_';
  });
  return "${" + path + "}";
}

void EmitText(std::string text, YAML::Emitter& out) {
  RE2::GlobalReplace(&text, R"(\$)", "$$");
  if (text == "-" || text.starts_with('/')) out << YAML::SingleQuoted;
  out << text;
}

/// `path` is that of the keys down to `setting`.
void Emit(const Setting& setting, const std::string& path, YAML::Emitter& out) {
  if (setting.shape == Shape::kMap) {
    out << YAML::BeginMap;
    for (const Setting& member : setting.children) {
      out << YAML::Key << member.key << YAML::Value;
      Emit(member, path.empty() ? member.key : path + "." + member.key, out);
    }
    out << YAML::EndMap;
  } else if (setting.shape == Shape::kList) {
    const auto is_text = [](const Setting& item) { return item.shape == Shape::kText; };
    out << (std::ranges::all_of(setting.children, is_text) ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const Setting& item : setting.children) Emit(item, path, out);
    out << YAML::EndSeq;
  } else if (HoldsSecret(setting, path)) {
    out << VariableFor(path);
  } else {
    EmitText(setting.text, out);
  }
}

}  // namespace

Setting MakeMap(std::string key, Place place, std::vector<Setting> members) {
  return {std::move(key), "", std::move(place), Shape::kMap, std::move(members)};
}

Setting MakeList(std::string key, Place place, const std::vector<std::string>& items) {
  Setting list{std::move(key), "", std::move(place), Shape::kList};
  for (const std::string& item : items) list.children.push_back({"", item, list.place});
  return list;
}

std::string ToYaml(std::span<const Setting> pipelines) {
  YAML::Emitter out;
  for (const Setting& pipeline : pipelines) Emit(pipeline, "", out);
  return std::string(out.c_str()) + "\n";
}

}  // namespace levada::compat
