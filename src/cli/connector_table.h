#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "engine/connector.h"
#include "engine/service.h"

/// Every connector of the program. Checking, help and the reference page all come from these tables.
namespace levada::cli {

template <typename Endpoint>
struct ConnectorEntry {
  [[nodiscard]] std::vector<OptionDescription> DescribeOptions() const {
    const auto connector = make();
    OptionSet options;
    connector->Declare(options);
    return options.Describe();
  }

  std::string_view scheme;
  std::string_view alias;  ///< Another spelling of the scheme, or empty.
  std::string_view form;   ///< What its URLs look like. They must have `://` if this does.
  std::string_view summary;
  std::function<std::unique_ptr<Connector<Endpoint>>()> make;
};

std::span<const ConnectorEntry<Source>> Sources();
std::span<const ConnectorEntry<Sink>> Sinks();
std::span<const ConnectorEntry<Service>> Services();

}  // namespace levada::cli
