#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/connector_table.h"
#include "config/pipeline_spec.h"

/// From what a user wrote to a source, a sink or a service.
namespace levada::cli {

/// Finds the connector for `url`, and gives the URL that connector's own spelling.
template <typename Endpoint>
Result<std::unique_ptr<Connector<Endpoint>>> Resolve(std::span<const ConnectorEntry<Endpoint>> table,
                                                     std::string_view role, Url& url) {
  const auto entry = std::ranges::find_if(
      table, [&](const auto& known) { return url.scheme == known.scheme || url.scheme == known.alias; });
  if (entry == table.end()) {
    std::vector<std::string_view> schemes;
    for (const auto& known : table) {
      schemes.push_back(known.scheme);
      if (!known.alias.empty()) schemes.push_back(known.alias);
    }
    return Fail(ErrorKind::kConfig, "no {} has the scheme '{}'", role, url.scheme)
        .Hint("the {}s are: {}", role, fmt::join(schemes, ", "));
  }
  const bool wants_authority = entry->form.contains("://");
  // As with file:///path, an empty authority is another way to write a local path.
  if (!wants_authority && url.hosts.empty()) url.has_authority = false;
  if (url.has_authority != wants_authority) {
    return Fail(ErrorKind::kConfig, "a {} URL has the form {}", entry->scheme, entry->form);
  }
  url.scheme = entry->scheme;
  return entry->make();
}

/// The endpoint's connector, with its options set. Null if that cannot be.
template <typename Endpoint>
std::unique_ptr<Connector<Endpoint>> Configure(std::span<const ConnectorEntry<Endpoint>> table,
                                               std::string_view role, EndpointSpec& spec,
                                               Problems& problems) {
  auto connector = Resolve(table, role, spec.url);
  if (!connector) {
    problems.Add(spec.place, std::move(connector).error());
    return nullptr;
  }
  OptionSet options;
  (*connector)->Declare(options);
  options.Apply(spec.options, problems);
  return *std::move(connector);
}

template <typename Endpoint>
std::unique_ptr<Endpoint> Make(Connector<Endpoint>& connector, const EndpointSpec& spec,
                               const PipelineContext& context, Problems& problems) {
  auto endpoint = connector.Make(spec.url, context);
  if (endpoint) return *std::move(endpoint);
  problems.Add(spec.place, std::move(endpoint).error());
  return nullptr;
}

}  // namespace levada::cli
