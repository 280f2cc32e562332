#include "cli/own_tables.h"

#include <algorithm>
#include <array>

#include "engine/identity.h"

namespace levada::cli {
namespace {

const Setting* Find(const EndpointSpec& endpoint, std::string_view key) {
  const auto found = std::ranges::find(endpoint.options, key, &Setting::key);
  return found == endpoint.options.end() ? nullptr : &*found;
}

std::string TextOf(const EndpointSpec& endpoint, std::string_view key) {
  const Setting* setting = Find(endpoint, key);
  return setting == nullptr ? "" : setting->text;
}

bool MayRename(const Setting& transform) {
  return std::ranges::contains(transform.children, "route", &Setting::key);
}

/// Whether all its `tables` lie outside the database or schema that it names.
bool ReadsElsewhere(const EndpointSpec& source) {
  const Setting* tables = Find(source, "tables");
  if (tables == nullptr || source.url.scheme == "sqlite") return false;
  std::string home = TextOf(source, "schema");
  if (home.empty()) home = source.url.scheme == "postgres" ? "public" : source.url.path;
  std::erase(home, '/');
  const auto is_elsewhere = [&](const std::string& table) {
    return table.contains('.') && !table.starts_with(home + '.');
  };
  return std::ranges::all_of(ListOf(*tables).value_or(std::vector<std::string>()), is_elsewhere);
}

}  // namespace

bool WritesItsOwnTables(const PipelineSpec& spec) {
  if (!spec.source || !spec.sink) return false;
  const EndpointSpec& source = *spec.source;
  const EndpointSpec& sink = *spec.sink;
  constexpr std::array<std::string_view, 3> kDatabases{"mysql", "postgres", "sqlite"};
  if (!std::ranges::contains(kDatabases, sink.url.scheme)) return false;
  if (Find(sink, "table") != nullptr || Find(source, "query") != nullptr || ReadsElsewhere(source) ||
      std::ranges::any_of(spec.transforms, MayRename)) {
    return false;
  }
  return EndpointId(source.url) == EndpointId(sink.url) &&
         TextOf(source, "socket") == TextOf(sink, "socket") &&
         TextOf(source, "schema") == TextOf(sink, "schema");
}

}  // namespace levada::cli
