#include "connectors/sql/poll/key_copy.h"

#include <utility>

#include "base/json_reader.h"

namespace levada::sql {

std::string EncodePlace(const KeyPlace& place) {
  ByteBuffer json;
  for (const std::string& part : place) {
    if (!json.empty()) json.Append(",");
    AppendJsonString(part, json);
  }
  return fmt::format("[{}]", json.view());
}

Result<KeyPlace> DecodePlace(std::string_view json) {
  KeyPlace place;
  for (const std::string_view part : LEVADA_TRY(JsonItems(json))) {
    std::optional<std::string> text = JsonText(part);
    if (!text) return Fail(ErrorKind::kBadData, "a part of a key is not text");
    place.push_back(*std::move(text));
  }
  return place;
}

Result<void> CopyRows(Session& session, const Relation& relation, std::string_view condition, KeyPlace from,
                      Feed& feed, const std::function<void(const KeyPlace&)>& reached) {
  const Stride stride =
      LEVADA_TRY(ChooseStride(session, relation, feed.as_records() ? Stride::kUnordered : Stride::kLong));
  const KeyScan scan{condition, std::move(from), stride, feed.fetch_bytes()};
  return scan.Run(session, relation, [&](Fetched rows, const KeyPlace& place) -> Result<void> {
    LEVADA_TRY(feed.Send(std::move(rows), Op::kRead, *relation.schema));
    if (place.empty()) return {};
    reached(place);
    return feed.Mark();
  });
}

}  // namespace levada::sql
