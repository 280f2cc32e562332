#include <cstddef>
#include <cstdint>
#include <filesystem>

#include "base/log.h"
#include "connectors/mysql/capture/capture.h"
#include "databases/mysql/schema/catalog_loader.h"

namespace levada::mysql {
namespace {

/// The input is a binlog file without its magic number.
class InputFeed final : public EventFeed {
 public:
  explicit InputFeed(std::string_view input) : rest_(input) {}

  Result<bool> Wait(std::chrono::microseconds /*timeout*/, int /*wake*/) override {
    return rest_.size() >= EventHeader::kSize;
  }

  Result<RawEvent> Next() override {
    if (rest_.size() < EventHeader::kSize) return RawEvent{};
    const std::string_view bytes =
        rest_.substr(0, std::max<std::size_t>(EventHeader::Parse(rest_).length, 1));
    rest_.remove_prefix(bytes.size());
    // A copy of its own lets the sanitizer see any read past the event's end.
    event_ = std::vector<char>(bytes.begin(), bytes.end());
    return RawEvent{{event_.data(), event_.size()}, std::exchange(name_, {})};
  }

 private:
  std::string_view rest_;
  std::string_view name_ = "binlog.000001";
  std::vector<char> event_;
};

Result<void> DecodeAndSave(Parcel parcel) {
  LEVADA_TRY(parcel.decode());
  if (parcel.checkpoint) std::ignore = Bookmark::FromCheckpoint(parcel.checkpoint());
  return {};
}

void CaptureAll(std::string_view input) {
  log::SetLevel(log::Level::kError);
  InputFeed feed(input);
  const SourceRun run{.once = true, .emit = DecodeAndSave};
  std::ignore = Capture(feed, run,
                        {.start = {.catalog = std::make_shared<const FrozenCatalog>(Catalog())},
                         .filter = TableFilter::Make("", {}, {}, IsSystemDatabase).value(),
                         .on_gap = GapPolicy::kSkip,
                         .spill = {.memory = 2048, .directory = std::filesystem::temp_directory_path()}})
                    .Run();
}

}  // namespace
}  // namespace levada::mysql

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  levada::mysql::CaptureAll({reinterpret_cast<const char*>(data), size});
  return 0;
}
