#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "config/url.h"

namespace levada::hive {

/// Any Thrift value. A struct that is read, changed and sent back thus keeps the fields of newer servers.
struct Value {
  /// As the protocol numbers them.
  enum class Type : std::uint8_t {
    kNone = 0,
    kBool = 2,
    kByte = 3,
    kDouble = 4,
    kI16 = 6,
    kI32 = 8,
    kI64 = 10,
    kString = 11,
    kStruct = 12,
    kMap = 13,
    kSet = 14,
    kList = 15,
  };

  static Value Bool(bool value) { return {.type = Type::kBool, .number = value ? 1 : 0}; }
  static Value Text(std::string text) { return {.type = Type::kString, .text = std::move(text)}; }
  static Value List(Type item_type, std::vector<Value> items);
  static Value Texts(const std::vector<std::string>& texts);
  static Value TextMap(const std::map<std::string, std::string>& entries);

  /// With its fields numbered from 1. Those of Type::kNone are left out.
  static Value Struct(std::initializer_list<Value> fields);

  /// A struct's field, or a value of Type::kNone.
  const Value& operator[](std::int16_t field) const;
  void Set(std::int16_t field, Value value);

  [[nodiscard]] std::map<std::string, std::string> AsTextMap() const;
  explicit operator bool() const { return type != Type::kNone; }

  Type type = Type::kNone;
  std::int16_t id = 0;      ///< As a field.
  std::int64_t number = 0;  ///< Of a double, its bits.
  std::string text;
  Type key_type = Type::kNone;
  Type item_type = Type::kNone;
  std::vector<Value> items;  ///< Or fields, or a map's keys and values by turns.
};

/// A connection to a server of Thrift's binary protocol, unframed. For one thread at a time.
class ThriftClient {
 public:
  /// `stop` cuts short a call that waits.
  static Result<ThriftClient> Connect(const Url::Host& host, std::chrono::milliseconds patience,
                                      std::stop_token stop);

  /// The answer's field 0 is what the method returned, and any other is an exception that it declares. There
  /// is no answer, of Type::kNone, if the server has no such method.
  Result<Value> Call(const std::string& method, const Value& arguments);

  /// Not after a call that got no answer. Every later one then fails at once.
  [[nodiscard]] bool is_connected() const;

 private:
  struct Connection;

  explicit ThriftClient(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  std::shared_ptr<Connection> connection_;
};

}  // namespace levada::hive
