#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/options.h"

/// The parts of `levada test`, which docs/testing.md describes.
namespace levada::cli::testing {

/// One document of a file of tests.
struct TestCase {
  /// Binds its keys to this object.
  void Declare(OptionSet& options);

  Place place;
  std::string name;
  std::string pipeline;  ///< Empty for the only one.
  std::string tables;
  std::string input;   ///< Lines, each with its end.
  std::string format;  ///< Empty for the sink's own.
  std::optional<std::vector<std::string>> output;
  std::optional<std::vector<std::string>> routes;
  std::vector<std::string> rejects;
  std::string stops;
  std::vector<std::string> ignore;
};

/// They are fit for use only if nothing was added to `problems`.
std::vector<TestCase> ReadTestCases(const std::string& path, Problems& problems);

/// The lines of `text`, blank ones too, less their ends.
std::vector<std::string> LinesOf(std::string_view text);

}  // namespace levada::cli::testing
