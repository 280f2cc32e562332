#include "cli/running/plan.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/file.h"
#include "base/strings.h"
#include "config/url.h"
#include "model/checkpoint.h"

namespace levada::cli {
namespace {

constexpr std::size_t kLongestFile = 64 << 20;

/// How the keys end whose values may name a file. The last two are librdkafka's.
constexpr auto kFileKeyEndings =
    std::to_array<std::string_view>({"file", "schema", "_ca", "tls_cert", "tls_key", ".location", ".keytab"});

class Fingerprint {
 public:
  explicit Fingerprint(const Setting& document) {
    for (const Setting& part : document.children) Add(part, part.key, part.key == "transforms");
  }

  [[nodiscard]] std::string hash() const { return Blob::Make(text_)->hash; }

 private:
  /// `key` is that of the setting, or of the list that it is in.
  void Add(const Setting& setting, std::string_view key, bool is_transform) {
    text_ += fmt::format("{:?}{:?}{}(", setting.key, setting.text, std::to_underlying(setting.shape));
    if (setting.key == "exec") has_script_ = false;
    AddIfFile(key, setting.text);
    if (is_transform && (key == "exec" || key == "command")) {
      // Files after the script are its data, which may change as it runs.
      for (const std::string_view word : SplitList(setting.text, ' ')) {
        if (has_script_) break;
        const std::optional<std::string> contents = AddFile(std::string(word));
        has_script_ = contents && !contents->starts_with("\177ELF");
      }
    } else if (key == "url" || key == "source" || key == "sink") {
      const Url url = Url::Parse(setting.text).value_or({});
      for (const auto& [name, value] : url.query) AddIfFile(name, value);
    }
    for (const Setting& child : setting.children)
      Add(child, child.key.empty() ? key : child.key, is_transform);
    text_ += ')';
  }

  void AddIfFile(std::string_view key, const std::string& value) {
    if (std::ranges::any_of(kFileKeyEndings, [&](std::string_view end) { return key.ends_with(end); }))
      AddFile(value);
  }

  /// To read a pipe would empty it.
  std::optional<std::string> AddFile(const std::string& path) {
    std::error_code unknown;
    if (!std::filesystem::is_regular_file(path, unknown)) return std::nullopt;
    std::string contents = ReadFile(path, kLongestFile).value_or("");
    text_ += Blob::Make(contents)->hash;
    return contents;
  }

  std::string text_;
  bool has_script_ = false;  ///< Of the transform that is being added.
};

}  // namespace

std::vector<std::string> FingerprintsOf(std::span<const Setting> documents) {
  std::vector<std::string> fingerprints;
  for (const Setting& document : documents) fingerprints.push_back(Fingerprint(document).hash());
  return fingerprints;
}

std::vector<Plan> MakePlans(std::vector<Job> jobs, std::span<const std::string> fingerprints) {
  LEVADA_CHECK(jobs.size() == fingerprints.size());
  std::vector<Plan> plans;
  plans.reserve(jobs.size());
  for (Job& job : jobs) plans.push_back({std::move(job), fingerprints[plans.size()]});
  return plans;
}

}  // namespace levada::cli
