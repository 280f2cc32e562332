#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "connectors/sql/poll/feed.h"
#include "connectors/sql/source/key_scan.h"

namespace levada::sql {

/// As JSON, and back.
std::string EncodePlace(const KeyPlace& place);
Result<KeyPlace> DecodePlace(std::string_view json);

/// Sends as READ the rows of `relation` that meet `condition` and come after `from`. `reached` is told of
/// each place from which the copy could go on, and a mark follows. Records have no such places.
Result<void> CopyRows(Session& session, const Relation& relation, std::string_view condition, KeyPlace from,
                      Feed& feed, const std::function<void(const KeyPlace&)>& reached);

}  // namespace levada::sql
