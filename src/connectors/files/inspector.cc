#include "connectors/files/inspector.h"

#include <utility>

#include "connectors/files/journal.h"

namespace levada::files {
namespace {

using storage::Storage;

std::string SeatsFolder(const SinkSettings& settings) {
  return Journal::FolderFor(settings.paths.root, settings.pipeline) + "/seats";
}

class Inspector final : public SinkInspector {
 public:
  explicit Inspector(const SinkSettings& settings) : settings_(settings) {}

  std::vector<Finding> Check() override {
    const Storage storage = settings_.location.storage();
    if (storage == Storage::kLocal) return {{"folder", CheckWritableDirectory(settings_.paths.root)}};
    std::vector<Finding> findings{{"folder", CheckListable()}};
    if (storage == Storage::kS3)
      findings.emplace_back("room for open files", CheckWritableDirectory(settings_.spill_directory));
    return findings;
  }

  Result<std::optional<Checkpoint>> Peek() override {
    return Journal::Peek(*LEVADA_TRY(Open()), JournalFolder(settings_, group::kOwnSeat));
  }

 private:
  [[nodiscard]] Result<std::unique_ptr<Store>> Open() const {
    return OpenStore(settings_.location, settings_.spill_directory);
  }

  [[nodiscard]] Result<std::string> CheckListable() const {
    const std::unique_ptr<Store> store = LEVADA_TRY(Open());
    const storage::Location& location = settings_.location;
    // An account may lack the right to ask this. Any other fault shows in the listing too.
    if (location.storage() == Storage::kS3 && !store->Exists(location.bucket()).value_or(true))
      return Fail(ErrorKind::kConfig, "there is no bucket {}", location.bucket()).Hint("create it");
    LEVADA_TRY(store->List(JournalFolder(settings_, group::kOwnSeat)));
    return fmt::format("{} can be listed; only a run tries to write there", settings_.paths.root);
  }

  const SinkSettings& settings_;
};

}  // namespace

std::unique_ptr<SinkInspector> MakeInspector(const SinkSettings& settings) {
  return std::make_unique<Inspector>(settings);
}

std::string JournalFolder(const SinkSettings& settings, const std::string& seat) {
  return seat == group::kOwnSeat ? Journal::FolderFor(settings.paths.root, settings.pipeline)
                                 : SeatsFolder(settings) + "/" + seat;
}

Result<group::Seating::Checkpoints> PeekJournals(const SinkSettings& settings) {
  const std::unique_ptr<Store> store = LEVADA_TRY(OpenStore(settings.location, settings.spill_directory));
  std::vector<std::string> seats = LEVADA_TRY(store->ListFolders(SeatsFolder(settings)));
  seats.emplace_back(group::kOwnSeat);
  group::Seating::Checkpoints found;
  for (const std::string& seat : seats) {
    LEVADA_TRY(group::Seating::Add(seat, Journal::Peek(*store, JournalFolder(settings, seat)), found));
  }
  return found;
}

}  // namespace levada::files
