#include "connectors/sql/sink/seats.h"

#include <utility>

#include "connectors/sql/sink/ledger.h"
#include "connectors/sql/trigger/phrases.h"

namespace levada::sql {
namespace {

std::string PrefixOfSeats(const SinkSettings& whole) { return whole.pipeline + "/seats/"; }

}  // namespace

SinkSettings SettingsAt(SinkSettings whole, const std::string& seat) {
  whole.shared = whole.pipeline;
  if (seat != group::kOwnSeat) whole.pipeline = PrefixOfSeats(whole) + seat;
  return whole;
}

Result<group::Seating::Checkpoints> ReadSeats(const Database& database, const SinkSettings& whole) {
  group::Seating::Checkpoints found;
  const std::unique_ptr<Session> session = LEVADA_TRY(database.Connect({}));
  if (!LEVADA_TRY(session->Describe({whole.home, "levada_checkpoints"}))) return found;
  LEVADA_TRY(trigger::BeginSnapshot(*session));
  const std::string prefix = PrefixOfSeats(whole);
  for (const TextRow& row :
       LEVADA_TRY(session->Query("SELECT pipeline FROM " + OwnTableOf(whole, "levada_checkpoints")))) {
    const std::string& name = *row.front();
    if (name != whole.pipeline && !name.starts_with(prefix)) continue;
    const std::string seat = name == whole.pipeline ? group::kOwnSeat : name.substr(prefix.size());
    LEVADA_TRY(group::Seating::Add(seat, ReadCheckpoint(*session, SettingsAt(whole, seat)), found));
  }
  return found;
}

}  // namespace levada::sql
