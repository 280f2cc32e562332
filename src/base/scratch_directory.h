#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/result.h"

namespace levada {

/// An empty directory for one test, removed with all that it holds.
class ScratchDirectory {
 public:
  ScratchDirectory() { LEVADA_CHECK(::mkdtemp(path_.data()) != nullptr); }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  /// The path of `name` in this directory.
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "levada-XXXXXX";
};

}  // namespace levada
