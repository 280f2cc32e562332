#include "formats/hive/thrift_client.h"

#include <sys/socket.h>
#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

namespace levada::hive {
namespace {

namespace thrift = apache::thrift;
using thrift::protocol::TProtocol;
using thrift::protocol::TType;
using Type = Value::Type;

constexpr int kConnectMilliseconds = 10'000;
constexpr int kLongestText = 64 << 20;
constexpr int kLongestList = 16 << 20;

TType Wire(Type type) { return static_cast<TType>(type); }

void Write(TProtocol& out, const Value& value) {
  const auto count = static_cast<std::uint32_t>(value.items.size());
  switch (value.type) {
    case Type::kBool:
    case Type::kByte:
      out.writeByte(static_cast<std::int8_t>(value.number));
      return;
    case Type::kI16:
      out.writeI16(static_cast<std::int16_t>(value.number));
      return;
    case Type::kI32:
      out.writeI32(static_cast<std::int32_t>(value.number));
      return;
    case Type::kDouble:
    case Type::kI64:
      out.writeI64(value.number);
      return;
    case Type::kString:
      out.writeBinary(value.text);
      return;
    case Type::kMap:
      out.writeMapBegin(Wire(value.key_type), Wire(value.item_type), count / 2);
      break;
    case Type::kSet:
    case Type::kList:
      out.writeListBegin(Wire(value.item_type), count);
      break;
    default:
      break;
  }
  for (const Value& item : value.items) {
    if (value.type == Type::kStruct) out.writeFieldBegin("", Wire(item.type), item.id);
    Write(out, item);
  }
  if (value.type == Type::kStruct) out.writeFieldStop();
}

template <typename Number>
std::int64_t ReadNumber(TProtocol& in, std::uint32_t (TProtocol::*read)(Number&)) {
  Number number = 0;
  (in.*read)(number);
  return number;
}

Value Read(TProtocol& in, TType type) {
  const thrift::protocol::TInputRecursionTracker depth(in);
  Value value{.type = static_cast<Type>(type)};
  TType key_type{};
  TType item_type{};
  std::uint32_t count = 0;
  switch (value.type) {
    case Type::kBool:
    case Type::kByte:
      value.number = ReadNumber(in, &TProtocol::readByte);
      break;
    case Type::kI16:
      value.number = ReadNumber(in, &TProtocol::readI16);
      break;
    case Type::kI32:
      value.number = ReadNumber(in, &TProtocol::readI32);
      break;
    case Type::kDouble:
    case Type::kI64:
      value.number = ReadNumber(in, &TProtocol::readI64);
      break;
    case Type::kString:
      in.readBinary(value.text);
      break;
    case Type::kStruct:
      for (std::string name;;) {
        std::int16_t id = 0;
        in.readFieldBegin(name, item_type, id);
        if (item_type == thrift::protocol::T_STOP) break;
        value.items.emplace_back(Read(in, item_type)).id = id;
      }
      break;
    case Type::kMap:
      in.readMapBegin(key_type, item_type, count);
      break;
    case Type::kSet:
    case Type::kList:
      in.readListBegin(item_type, count);
      break;
    default:
      throw thrift::protocol::TProtocolException("the answer has a type that Thrift does not know");
  }
  value.key_type = static_cast<Type>(key_type);
  value.item_type = static_cast<Type>(item_type);
  for (; count > 0; --count) {
    if (value.type == Type::kMap) value.items.push_back(Read(in, key_type));
    value.items.push_back(Read(in, item_type));
  }
  return value;
}

}  // namespace

Value Value::List(Type item_type, std::vector<Value> items) {
  return {.type = Type::kList, .item_type = item_type, .items = std::move(items)};
}

Value Value::Texts(const std::vector<std::string>& texts) {
  Value list = List(Type::kString, {});
  for (const std::string& text : texts) list.items.push_back(Text(text));
  return list;
}

Value Value::TextMap(const std::map<std::string, std::string>& entries) {
  Value map{.type = Type::kMap, .key_type = Type::kString, .item_type = Type::kString};
  for (const auto& [key, text] : entries) map.items.append_range(std::array{Text(key), Text(text)});
  return map;
}

Value Value::Struct(std::initializer_list<Value> fields) {
  Value record{.type = Type::kStruct};
  for (std::int16_t number = 0; const Value& field : fields) {
    ++number;
    if (field) record.Set(number, field);
  }
  return record;
}

const Value& Value::operator[](std::int16_t field) const {
  static const Value kNone;
  const auto found = std::ranges::find(items, field, &Value::id);
  return found == items.end() ? kNone : *found;
}

void Value::Set(std::int16_t field, Value value) {
  type = Type::kStruct;
  value.id = field;
  std::erase_if(items, [field](const Value& old) { return old.id == field; });
  items.push_back(std::move(value));
}

std::map<std::string, std::string> Value::AsTextMap() const {
  std::map<std::string, std::string> entries;
  for (std::size_t at = 0; at + 1 < items.size(); at += 2) entries[items[at].text] = items[at + 1].text;
  return entries;
}

struct ThriftClient::Connection {
  struct HangUp {
    void operator()() const { ::shutdown(descriptor, SHUT_RDWR); }
    int descriptor;
  };

  std::shared_ptr<thrift::transport::TSocket> socket;
  std::unique_ptr<TProtocol> protocol;
  std::stop_token stop;
  bool is_in_step = true;
};

bool ThriftClient::is_connected() const { return connection_->is_in_step; }

Result<ThriftClient> ThriftClient::Connect(const Url::Host& host, std::chrono::milliseconds patience,
                                           std::stop_token stop) {
  // It would print each failure that it also throws.
  static std::once_flag silenced;
  std::call_once(silenced, [] { thrift::GlobalOutput.setOutputFunction([](const char*) {}); });

  auto socket = std::make_shared<thrift::transport::TSocket>(host.name, host.port.value_or(0));
  socket->setConnTimeout(kConnectMilliseconds);
  socket->setRecvTimeout(static_cast<int>(patience.count()));
  socket->setSendTimeout(static_cast<int>(patience.count()));
  try {
    socket->open();
  } catch (const thrift::TException& exception) {
    return Fail(ErrorKind::kTransient, "{}", exception.what());
  }
  auto protocol = std::make_unique<thrift::protocol::TBinaryProtocol>(
      std::make_shared<thrift::transport::TBufferedTransport>(socket), kLongestText, kLongestList,
      /*strict_read=*/true, /*strict_write=*/true);
  return ThriftClient(std::make_shared<Connection>(std::move(socket), std::move(protocol), std::move(stop)));
}

Result<Value> ThriftClient::Call(const std::string& method, const Value& arguments) {
  if (!std::exchange(connection_->is_in_step, false))
    return Fail(ErrorKind::kTransient, "the connection is lost");
  const std::stop_callback hang_up(connection_->stop, Connection::HangUp{connection_->socket->getSocketFD()});
  TProtocol& protocol = *connection_->protocol;
  try {
    protocol.writeMessageBegin(method, thrift::protocol::T_CALL, 0);
    Write(protocol, arguments);
    protocol.getTransport()->flush();

    std::string name;
    thrift::protocol::TMessageType kind = thrift::protocol::T_REPLY;
    std::int32_t sequence = 0;
    protocol.readMessageBegin(name, kind, sequence);
    Value answer = Read(protocol, thrift::protocol::T_STRUCT);
    protocol.getTransport()->readEnd();
    connection_->is_in_step = true;
    if (kind == thrift::protocol::T_REPLY) return answer;
    if (answer[2].number == thrift::TApplicationException::UNKNOWN_METHOD) return Value();
    return Fail(ErrorKind::kTransient, "{}", answer[1].text);
  } catch (const thrift::protocol::TProtocolException& exception) {
    return Fail(ErrorKind::kConfig, "the server does not speak Thrift's binary protocol: {}",
                exception.what());
  } catch (const thrift::TException& exception) {
    return Fail(ErrorKind::kTransient, "{}", exception.what());
  }
}

}  // namespace levada::hive
