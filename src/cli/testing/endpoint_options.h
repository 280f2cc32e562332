#pragma once

#include <string>
#include <string_view>

#include "config/pipeline_spec.h"

/// A test makes no endpoint, and takes only those of its options that shape records.
namespace levada::cli::testing {

/// The option called `key`, or null.
const Setting* FindOption(const EndpointSpec& endpoint, std::string_view key);

std::string OptionOr(const EndpointSpec& endpoint, std::string_view key, std::string_view otherwise);

/// Stores those of the endpoint's options that `options` declares, but for its secrets.
Result<void> ApplyKnown(const EndpointSpec& endpoint, const OptionSet& options);

/// Fails if `schema`, an option's value, is to be fetched from a server or a database.
Result<void> CheckSchemaIsFile(const Setting& schema);

}  // namespace levada::cli::testing
