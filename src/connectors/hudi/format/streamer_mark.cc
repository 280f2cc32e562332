#include "connectors/hudi/format/streamer_mark.h"

namespace levada::hudi {
namespace {

struct Keys {
  const char* checkpoint;
  const char* reset;
};

constexpr Keys kV1{"deltastreamer.checkpoint.key", "deltastreamer.checkpoint.reset_key"};
constexpr Keys kV2{"streamer.checkpoint.key.v2", "streamer.checkpoint.reset.key.v2"};
constexpr const char* kIgnoreKey = "deltastreamer.checkpoint.ignore_key";
constexpr const char* kMakerKey = "levada.streamer";

}  // namespace

std::optional<StreamerMark> StreamerMark::In(const Extra& extra) {
  const auto value = [&](const char* key) { return extra.contains(key) ? extra.at(key) : ""; };
  const bool has_v2 = extra.contains(kV2.checkpoint) || !value(kV2.reset).empty();
  const Keys& keys = has_v2 ? kV2 : kV1;
  StreamerMark mark{
      .reset = value(keys.reset), .ignore = value(kIgnoreKey), .maker = value(kMakerKey), .is_v2 = has_v2};
  if (extra.contains(keys.checkpoint)) mark.checkpoint = value(keys.checkpoint);
  if (!mark.checkpoint && mark.reset.empty() && mark.ignore.empty()) return std::nullopt;
  return mark;
}

void StreamerMark::AddTo(Extra& extra) const {
  const Keys& keys = is_v2 ? kV2 : kV1;
  if (checkpoint) extra[keys.checkpoint] = *checkpoint;
  if (!reset.empty()) extra[keys.reset] = reset;
  if (!ignore.empty()) extra[kIgnoreKey] = ignore;
  if (!maker.empty()) extra[kMakerKey] = maker;
}

}  // namespace levada::hudi
