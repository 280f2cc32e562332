#include "connectors/folders/folder_source.h"

#include <utility>

#include "connectors/folders/inspector.h"
#include "connectors/folders/reading.h"
#include "connectors/folders/splitter.h"

namespace levada::folders {
namespace {

class FolderSource final : public Source {
 public:
  explicit FolderSource(FolderSettings settings) : settings_(std::move(settings)) {}

  Result<void> Read(const SourceRun& run) override { return ReadFolder(settings_, run); }

  [[nodiscard]] SourceSplitter* splitter() override { return splitter_.get(); }
  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override { return MakeInspector(settings_); }

 private:
  const FolderSettings settings_;
  const std::unique_ptr<SourceSplitter> splitter_ = MakeSplitter(settings_);
};

}  // namespace

std::unique_ptr<Source> MakeFolderSource(FolderSettings settings) {
  return std::make_unique<FolderSource>(std::move(settings));
}

}  // namespace levada::folders
