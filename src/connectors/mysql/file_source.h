#pragma once

#include <memory>
#include <string>

#include "connectors/mysql/capture/capture.h"
#include "engine/source.h"

namespace levada::mysql {

/// The changes in binlog files.
class FileSource final : public Source {
 public:
  struct Options {
    std::string pattern;
    TableFilter filter;
    GapPolicy on_gap = GapPolicy::kStop;
    std::string schema_path;
    bool folds_names = false;
    LogPoint quiet_until;  ///< See CaptureBounds.
  };

  explicit FileSource(Options options) : options_(std::move(options)) {}

  Result<void> Read(const SourceRun& run) override;
  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override;

 private:
  [[nodiscard]] Result<Bookmark> FirstBookmark() const;
  Result<void> ApplySchemaFile(Catalog& catalog) const;

  Options options_;
};

std::unique_ptr<SourceInspector> MakeFileInspector(FileSource::Options options);

}  // namespace levada::mysql
