#include "cli/testing/endpoint_options.h"

#include <algorithm>
#include <vector>

#include "config/secrets.h"

namespace levada::cli::testing {

const Setting* FindOption(const EndpointSpec& endpoint, std::string_view key) {
  const auto found = std::ranges::find(endpoint.options, key, &Setting::key);
  return found == endpoint.options.end() ? nullptr : &*found;
}

std::string OptionOr(const EndpointSpec& endpoint, std::string_view key, std::string_view otherwise) {
  const Setting* option = FindOption(endpoint, key);
  return option == nullptr ? std::string(otherwise) : option->text;
}

Result<void> ApplyKnown(const EndpointSpec& endpoint, const OptionSet& options) {
  std::vector<Setting> known;
  for (const OptionDescription& option : options.Describe()) {
    const Setting* setting = FindOption(endpoint, option.name);
    const bool is_secret = NamesSecret(WithoutFileSuffix(option.name));
    if (setting != nullptr && !is_secret) known.push_back(*setting);
  }
  Problems problems;
  options.Apply(known, problems);
  if (problems.empty()) return {};
  return problems.errors().front();
}

Result<void> CheckSchemaIsFile(const Setting& schema) {
  if (!schema.text.contains("://") && !schema.text.starts_with("sqlite:")) return {};
  return Fail(ErrorKind::kConfig, "{}: a test reaches no endpoint, so it cannot fetch this schema",
              schema.place)
      .Hint("name an .avsc file in its place, with --set source.schema=FILE or through a variable");
}

}  // namespace levada::cli::testing
