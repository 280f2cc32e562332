#include "compat/streamer/job.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/strings.h"
#include "compat/properties.h"
#include "compat/streamer/leftovers.h"
#include "storage/small_file.h"

namespace levada::compat::streamer {
namespace {

std::string InFull(std::string_view key) {
  return key.starts_with('.') ? fmt::format("{}{}", kPrefix, key.substr(1)) : std::string(key);
}

}  // namespace

std::string_view ShortName(std::string_view class_name) {
  return TrimSpace(class_name.substr(class_name.rfind('.') + 1));
}

Job::Job(Setting flag_map, const Properties& properties, const Invocation& command, Findings& found)
    : flag_map_(std::move(flag_map)),
      properties_(properties),
      property_map_(properties.AsMap()),
      invocation(command),
      findings(found),
      flags(flag_map_, "it", found),
      props(property_map_, "the configuration", found) {}

std::string Job::Key(Keys spellings) {
  const Setting* first = nullptr;
  for (const std::string_view spelling : spellings) {
    const Setting* found = properties_.Find(InFull(spelling));
    if (first == nullptr) {
      first = found;
    } else if (found != nullptr) {
      props.Take(found->key);
    }
  }
  if (first != nullptr) return first->key;
  for (const std::string_view spelling : spellings) absent_.push_back(InFull(spelling));
  return InFull(*spellings.begin());
}

void Job::CopyFlag(std::string option, Keys spellings, Options& options, bool is_opposite) {
  const Setting* said = Take(spellings);
  if (said == nullptr) return;
  options.Add(std::move(option), TakeFlag(spellings) != is_opposite ? "true" : "false", said->place);
}

std::optional<std::int64_t> Job::NumberIn(const Setting* said, std::int64_t least) {
  if (said == nullptr) return std::nullopt;
  const std::optional<std::int64_t> number = ParseNumber<std::int64_t>(said->text);
  if (number && *number >= least) return number;
  findings.Refuse(*said, fmt::format("must be a whole number of at least {}", least));
  return std::nullopt;
}

std::optional<std::string> Job::PathIn(const Setting* said) {
  if (said == nullptr) return std::nullopt;
  Result<std::string> path = properties_.Locate(said->text);
  if (path) return *std::move(path);
  findings.Refuse(*said, std::move(path).error());
  return std::nullopt;
}

void Job::AddStoreOptions(std::string_view path, Options& options) {
  if (!path.starts_with("s3://")) return;
  const auto take = [&](std::string_view name) {
    return Take({fmt::format("spark.hadoop.fs.s3a.{}", name), fmt::format("fs.s3a.{}", name)});
  };
  if (const Setting* endpoint = take("endpoint")) {
    const Setting* tls = take("connection.ssl.enabled");
    const std::string scheme =
        tls != nullptr && EqualsIgnoringCase(tls->text, "false") ? "http://" : "https://";
    options.Add("endpoint", (endpoint->text.contains("://") ? "" : scheme) + endpoint->text, endpoint->place);
  }
  options.Copy("region", take("endpoint.region"));
  options.Copy("access_key", take("access.key"));
  options.Copy("secret_key", take("secret.key"));
  options.Copy("session_token", take("session.token"));
}

void Job::AddFile(const Setting* said, std::string path_option, std::string text_option, Options& options) {
  const std::optional<std::string> path = PathIn(said);
  if (!path) return;
  if (!storage::IsRemote(*path)) {
    options.Add(std::move(path_option), *path, said->place);
    return;
  }
  Options store;
  AddStoreOptions(*path, store);
  if (Result<std::string> text = storage::ReadSmallFile(*path, kMostPropertiesBytes, store.list)) {
    options.Add(std::move(text_option), std::string(TrimSpace(*text)), said->place);
  } else {
    findings.Refuse(*said, std::move(text).error());
  }
}

void Job::Use(std::string_view prefix) { used_prefixes_.push_back(InFull(prefix)); }

void Job::PassOver(const std::string& key) {
  for (const std::string_view part : {"transformer", "schemaprovider"}) {
    if (!key.contains(fmt::format(".{}.", part))) continue;
    props.Take(key);
    findings.notes.push_back(fmt::format("ignored, as no --{}-class reads it: {}", part, key));
    return;
  }
  props.Ignore({key});
}

void Job::Finish() {
  // Every flag is known, so one that nothing took has no part in this job.
  for (const Setting& flag : flag_map_.children) {
    if (!flags.knows(flag.key)) findings.needless.insert(flag.key);
  }
  for (const std::string_view key : kSiteKeys) props.Take(key);
  for (const Setting& property : property_map_.children) {
    if (props.knows(property.key)) continue;
    const std::string key = PresentKey(property.key);
    const auto is_under = [&](const std::string& prefix) { return key.starts_with(prefix); };
    const auto meant = std::ranges::find_if(absent_, std::bind_front(IsSlipFor, key));
    if (const std::optional<std::string_view> reason = WhyRefused(key, property.text)) {
      props.Refuse(property.key, *reason);
    } else if (meant != absent_.end()) {
      props.Refuse(property.key, "there is no such key", fmt::format("did you mean '{}'?", *meant));
    } else if (std::ranges::none_of(used_prefixes_, is_under)) {
      PassOver(property.key);
    }
  }
  props.Finish("levada cannot tell that it leaves the result as it is; remove it if you can");
}

}  // namespace levada::compat::streamer
