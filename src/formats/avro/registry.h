#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "config/options.h"
#include "formats/avro/schema.h"

/// Schemas from files, and from a registry with Confluent's interface. One that cannot be reached is a
/// kTransient error.
namespace levada::avro {

struct RegistryOptions {
  /// Without `with_url`, only those for logging in, which FetchRecordSchema uses too.
  void Declare(OptionSet& options, bool with_url);

  std::string url;
  std::string user;
  Secret password;
  std::string authorities;
};

/// Fails unless `url`, the value of `option`, is an HTTP one that is safe to show.
Result<void> CheckRegistryUrl(std::string_view option, std::string_view url);

/// These give a schema that the user named, which must be a record's: an .avsc file or its text, or a URL
/// such as http://host/subjects/NAME/versions/latest.
Result<TypePtr> ParseRecordSchema(std::string_view text);
Result<TypePtr> ReadRecordSchema(const std::string& path);
Result<TypePtr> FetchRecordSchema(const RegistryOptions& options, const std::string& url);

/// Remembers nothing, and is safe to call from many threads.
class Registry {
 public:
  static Result<std::shared_ptr<Registry>> Make(RegistryOptions options);

  /// An id that the registry does not know is kBadData.
  [[nodiscard]] Result<TypePtr> Find(std::uint32_t id) const;

  /// The id of `type`, which becomes a version of `subject` if it is not one yet.
  [[nodiscard]] Result<std::uint32_t> Register(const std::string& subject, const Type& type) const;

 private:
  RegistryOptions options_;
};

}  // namespace levada::avro
