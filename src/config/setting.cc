#include "config/setting.h"

#include <algorithm>
#include <utility>

namespace levada {

std::string format_as(const Place& place) {
  return place.line == 0 ? place.name : place.name + ":" + std::to_string(place.line);
}

void Problems::Add(const Place& place, Error error) {
  error = std::move(error).While("{}", format_as(place)).As(ErrorKind::kConfig);
  // A flag applies to every pipeline of a file, but its fault is worth telling once.
  if (!std::ranges::contains(errors_, error.message(), &Error::message)) errors_.push_back(std::move(error));
}

}  // namespace levada
