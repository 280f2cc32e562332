#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/folders/found_file.h"
#include "model/checkpoint.h"

namespace levada::folders {

/// Where a folder's reading stands, in the words of HoodieStreamer's checkpoint.
class StreamerPosition {
 public:
  /// What the text is: the newest time of a file that was read, in milliseconds since 1970; the name of the
  /// last folder under the root that was read; or always the same, for the pipeline that writes next.
  enum class Form : std::uint8_t { kTime, kFolder, kFixed };

  struct Options {
    Form form = Form::kTime;
    std::string fixed_text;
  };

  static Result<StreamerPosition> From(const Options& options, const std::optional<Checkpoint>& checkpoint);

  /// Whether another writer left it, so that it alone says which files were read.
  [[nodiscard]] bool is_foreign() const { return is_foreign_; }

  [[nodiscard]] const std::string& text() const { return text_; }

  /// Whether HoodieStreamer would take `file` as read.
  [[nodiscard]] bool Covers(const FoundFile& file) const { return !Less(text_, MarkOf(file)); }

  /// Moves as far over the files that were `read` as it can without covering one that is `waiting`.
  void Advance(std::span<const FoundFile* const> read, std::span<const FoundFile* const> waiting);

 private:
  [[nodiscard]] std::string MarkOf(const FoundFile& file) const;

  /// The empty text is before all others.
  [[nodiscard]] bool Less(std::string_view a, std::string_view b) const;

  Form form_ = Form::kTime;
  std::string text_;
  bool is_foreign_ = false;
};

/// The folder under the root that holds `file`, or for one in the root, its own name.
std::string_view TopFolderOf(const FoundFile& file);

}  // namespace levada::folders
