#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/testing/test_case.h"
#include "config/pipeline_spec.h"
#include "formats/format_options.h"

namespace levada::cli::testing {

/// Stands in the place of a pipeline's sink, and says what that would write, and where.
class Destination {
 public:
  static Result<Destination> Make(const TestCase& test, const EndpointSpec& sink);

  /// Adds to the batch's rejects what the format cannot hold.
  Result<void> Write(ChangeBatch& batch);

  [[nodiscard]] const std::vector<std::string>& lines() const { return lines_; }

  /// One for each message or change. Empty unless the test asks for them.
  [[nodiscard]] const std::vector<std::string>& routes() const { return routes_; }

 private:
  Result<void> WriteMessages(ChangeBatch& batch);
  Result<void> WriteStream(ChangeBatch& batch);
  Result<void> AddRoute(const ChangeBatch& batch, const Entry& entry, std::size_t image);

  EndpointSpec sink_;
  bool wants_routes_ = false;
  FormatOptions format_;
  std::unique_ptr<Encoder> encoder_;
  std::vector<std::string> lines_;
  std::vector<std::string> routes_;
};

}  // namespace levada::cli::testing
