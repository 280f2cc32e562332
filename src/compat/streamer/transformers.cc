#include "compat/streamer/transformers.h"

#include <utility>

#include "base/strings.h"

namespace levada::compat::streamer {
namespace {

/// `id` is empty, or picks the properties that end with it.
std::optional<Setting> Translate(Job& job, const Setting& said, std::string_view id, std::string_view name) {
  const auto require = [&](std::string_view key) {
    return id.empty() ? job.Require({key}) : job.Require({fmt::format("{}.{}", key, id), key});
  };
  if (name == "SqlQueryBasedTransformer") {
    return MakeTransform("spark_sql", QueryOptions(job, require(".transformer.sql"), nullptr));
  }
  if (name == "SqlFileBasedTransformer") {
    return MakeTransform("spark_sql", QueryOptions(job, nullptr, require(".transformer.sql.file")));
  }
  if (name == "FlatteningTransformer") return MakeTransform("flatten_structs", {});
  if (name == "AWSDmsTransformer") {
    return MakeTransform("default_columns", {{MakeMap("columns", said.place, {{"Op", "", said.place}})}});
  }
  job.findings.Refuse(said, fmt::format("levada has no transformer {}", name),
                      "it has SqlQueryBasedTransformer, SqlFileBasedTransformer, FlatteningTransformer and "
                      "AWSDmsTransformer; see --print, and the transform exec, for a program of your own");
  return std::nullopt;
}

}  // namespace

Setting MakeTransform(std::string name, Options options) {
  const Place place = options.list.empty() ? Place{"command line"} : options.list.front().place;
  options.list.push_back(MakeList("key", place, {}));
  return MakeMap("", place, {MakeMap(std::move(name), place, std::move(options.list))});
}

Options QueryOptions(Job& job, const Setting* text, const Setting* file) {
  Options options;
  options.Copy("query", text);
  job.AddFile(file, "file", "query", options);
  options.Copy("time_zone", job.Take({"spark.sql.session.timeZone"}));
  return options;
}

std::vector<Setting> TranslateTransformers(Job& job) {
  const Setting* classes = job.flags.Take("--transformer-class");
  if (const Setting* own = job.Take({".transformer.class"})) classes = own;
  if (classes == nullptr) return {};
  std::vector<Setting> transforms;
  for (const std::string_view item : SplitList(classes->text, ',')) {
    const std::size_t colon = item.find(':');
    const std::string_view id = colon == std::string_view::npos ? "" : item.substr(0, colon);
    if (auto transform = Translate(job, *classes, id, ShortName(item.substr(colon + 1)))) {
      transforms.push_back(*std::move(transform));
    }
  }
  return transforms;
}

}  // namespace levada::compat::streamer
