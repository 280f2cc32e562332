#include "connectors/tail/roster.h"

#include <algorithm>

#include "base/file.h"
#include "base/log.h"
#include "connectors/tail/names.h"

namespace levada::tail {
namespace {

constexpr std::size_t kMostComplaints = 10'000;

/// Leaves most descriptors to the sink, and to the other pipelines of the process.
std::size_t MostOpenFiles() { return std::clamp<std::size_t>(ClaimDescriptors() / 8, 2, 1024); }

}  // namespace

std::set<std::string> NamesOf(const LogFile& log) {
  const std::string_view first = NameOf(log.position().first_path);
  return {std::string(NameOf(log.path())), std::string(first), Unrotated(first)};
}

Roster::Roster(const Ledger::Saved& saved)
    : since_(saved.since), ledger_(saved), most_open_(MostOpenFiles()) {
  for (const auto& [number, position] : saved.positions) logs_.try_emplace(number, number, position, ledger_);
}

LogFile& Roster::Add(const std::string& first_path, const std::string& path, const FileStatus& status) {
  while (logs_.contains(least_free_)) ++least_free_;
  const Position position{
      .first_path = first_path, .path = path, .id = status.id, .modified = status.modified};
  ledger_.Set(least_free_, position);
  LogFile& log = logs_.try_emplace(least_free_, least_free_, position, ledger_).first->second;
  if (indexed_) Index(log);
  return log;
}

void Roster::Forget(const LogFile& log) {
  const LogNumber number = log.number();
  least_free_ = std::min(least_free_, number);
  ledger_.Erase(number);
  logs_.erase(number);
  Invalidate();
}

void Roster::ForgetUnselected(const Selection& selection) {
  for (auto next = logs_.begin(); next != logs_.end();) {
    const LogFile& log = next++->second;
    if (selection.RoleOf(log.position().first_path) == Selection::Role::kNone) Forget(log);
  }
}

Backlog Roster::backlog() const {
  Backlog backlog{.unit = Backlog::Unit::kBytes};
  for (const auto& [number, log] : logs_) backlog.amount += log.waiting();
  return backlog;
}

void Roster::NoteOpen(const LogFile& log) {
  if (log.content() == nullptr || !open_.insert(log.number()).second) return;
  open_order_.push_back(log.number());
  for (std::size_t tries = open_order_.size() - 1; tries > 0 && open_.size() > most_open_; --tries) {
    const LogNumber oldest = open_order_.front();
    open_order_.pop_front();
    LogFile* victim = Find(oldest);
    // The one could not be opened again, and the other would have to be unpacked from its start.
    if (victim != nullptr && victim->content() != nullptr && (victim->lost() || victim->unpacking())) {
      open_order_.push_back(oldest);
      continue;
    }
    if (victim != nullptr) victim->Close();
    open_.erase(oldest);
  }
}

LogFile* Roster::Find(LogNumber number) {
  const auto found = logs_.find(number);
  return found == logs_.end() ? nullptr : &found->second;
}

LogFile* Roster::At(std::string_view path) {
  IndexAll();
  const auto found = by_path_.find(path);
  return found == by_path_.end() ? nullptr : found->second;
}

const Namesakes& Roster::Called(std::string_view directory, std::string_view name) {
  static const Namesakes kNone;
  IndexAll();
  const auto found = by_name_.find(std::string(directory).append(name));
  return found == by_name_.end() ? kNone : found->second;
}

const Namesakes& Roster::Near(std::string_view directory, std::string_view name) {
  const Namesakes& here = Called(directory, name);
  return here.one_began_so ? here : Called("", name);
}

bool Roster::IsSuperseded(const LogFile& log) {
  const std::string& first = log.position().first_path;
  std::vector<std::string_view> names = RotatedFrom(NameOf(first));
  names.push_back(NameOf(first));
  for (const std::string_view name : names) {
    const LogFile* successor = At(std::string(DirectoryOf(first)).append(name));
    if (successor != nullptr && successor != &log && successor->position().mark.first_line != 0 &&
        successor->modified() >= log.modified())
      return true;
  }
  return false;
}

void Roster::Complain(const Error& error) {
  if (!first_complaint_) first_complaint_ = error;
  if (complaints_.size() == kMostComplaints) complaints_.clear();
  if (complaints_.insert(error.message()).second) log::Warn("{}", error.message());
}

void Roster::Index(LogFile& log) {
  if (!log.lost()) by_path_[log.path()] = &log;
  const std::string& first_path = log.position().first_path;
  for (const std::string& name : NamesOf(log)) {
    for (const std::string_view directory : {std::string_view(), DirectoryOf(first_path)}) {
      Namesakes& namesakes = by_name_[std::string(directory).append(name)];
      namesakes.all.push_back(&log);
      if (name == NameOf(log.path())) namesakes.bearers.push_back(&log);
      if (log.lost()) namesakes.lost.push_back(&log);
      namesakes.one_began_so |= name == NameOf(first_path);
    }
  }
}

void Roster::IndexAll() {
  if (indexed_) return;
  by_path_.clear();
  by_name_.clear();
  for (auto& [number, log] : logs_) Index(log);
  indexed_ = true;
}

}  // namespace levada::tail
