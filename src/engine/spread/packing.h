#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

#include "base/result.h"

/// What the processes of one job tell each other, as MessagePack. None of it is stored.
namespace levada::spread {

template <typename Message>
std::string Pack(const Message& message) {
  std::string bytes;
  nlohmann::json::to_msgpack(nlohmann::json(message), bytes);
  return bytes;
}

template <typename Message>
Result<Message> Unpack(std::string_view bytes) {
  try {
    return nlohmann::json::from_msgpack(bytes).get<Message>();
  } catch (const std::exception&) {
    return Fail(ErrorKind::kConfig, "a message from another step of the job cannot be read")
        .Hint("run the same levada on the driver and on every executor");
  }
}

}  // namespace levada::spread
