#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/sql/poll/feed.h"

namespace levada::sql {

/// The ValueText of each column of a row's key. Empty for the place before the first row.
using KeyPlace = std::vector<std::string>;

/// As JSON, and back.
std::string EncodePlace(const KeyPlace& place);
Result<KeyPlace> DecodePlace(std::string_view json);

/// Sends as READ the rows of `relation` that meet `condition` and come after `from`.
///
/// If an index keeps the key unique, they are read in its order, by statements that each hold locks and old
/// versions only briefly. `reached` is then told of each place from which the copy could go on, and a mark
/// follows. Otherwise, or if the rows are records, they are read by one statement.
Result<void> CopyRows(Session& session, const Relation& relation, std::string_view condition, KeyPlace from,
                      Feed& feed, const std::function<void(const KeyPlace&)>& reached);

}  // namespace levada::sql
