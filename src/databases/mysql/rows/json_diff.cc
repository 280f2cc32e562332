#include "databases/mysql/rows/json_diff.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "databases/mysql/client/wire.h"

namespace levada::mysql {
namespace {

enum class DiffOp : std::uint8_t { kReplace, kInsert, kRemove };

/// One step of a path: a member of an object, or a cell of an array.
struct Leg {
  std::optional<std::string_view> key;
  std::size_t index = 0;
  bool from_end = false;
};

/// A part of the document. It stays in its stored form until a path passes through it.
struct Node {
  std::string_view key;  ///< In its parent, if that is an object.
  JsonValue stored;
  bool opened = false;
  bool is_object = false;
  std::vector<Node> members;
};

/// The server's order of keys.
std::pair<std::size_t, std::string_view> Rank(std::string_view key) { return {key.size(), key}; }

/// Takes N], last] or last-N] from `path`.
std::optional<Leg> TakeCell(std::string_view& path) {
  const std::size_t end = path.find(']');
  if (end == std::string_view::npos) return std::nullopt;
  std::string_view text = path.substr(0, end);
  path.remove_prefix(end + 1);
  if (text == "last") return Leg{.from_end = true};
  const bool from_end = Consume(text, "last-");
  return ParseNumber<std::uint32_t>(text).transform(
      [&](std::size_t index) { return Leg{.index = index, .from_end = from_end}; });
}

/// Takes what follows a backslash from `path`, given that the server escapes only ASCII.
std::optional<char> TakeEscape(std::string_view& path) {
  if (Consume(path, "u00")) {
    const std::optional<std::string> byte = FromHex(path.substr(0, 2));
    if (!byte || byte->empty()) return std::nullopt;
    path.remove_prefix(2);
    return byte->front();
  }
  constexpr std::string_view kSpelled = "\"\\bfnrt";
  constexpr std::string_view kMeant = "\"\\\b\f\n\r\t";
  const std::size_t which = path.empty() ? std::string_view::npos : kSpelled.find(path.front());
  if (which == std::string_view::npos) return std::nullopt;
  path.remove_prefix(1);
  return kMeant[which];
}

class PatchedDocument {
 public:
  PatchedDocument(std::string_view document, std::size_t diffs_size, JsonPrinter& printer)
      : root_{.stored = JsonValue::Root(document)}, printer_(&printer) {
    unquoted_keys_.Reserve(diffs_size);
  }

  bool Apply(DiffOp op, std::string_view path, JsonValue value) {
    if (!Consume(path, "$")) return false;
    Node* node = &root_;
    for (int depth = 0; !path.empty(); ++depth) {
      const std::optional<Leg> leg = TakeLeg(path);
      if (!leg || depth >= kMaxJsonDepth || !Open(*node)) return false;
      if (!node->opened || node->is_object != leg->key.has_value()) return false;

      const auto [place, found] = Locate(*node, *leg);
      if (path.empty() && op == DiffOp::kInsert && !(found && node->is_object)) {
        node->members.insert(place, {.key = leg->key.value_or(""), .stored = value});
        return true;
      }
      if (!found) return false;
      if (path.empty() && op == DiffOp::kRemove) {
        node->members.erase(place);
        return true;
      }
      node = &*place;
    }
    *node = {.key = node->key, .stored = value};
    return op != DiffOp::kRemove;
  }

  char* Print(char* at) { return Print(at, root_, 0); }

 private:
  std::optional<Leg> TakeLeg(std::string_view& path) {
    if (Consume(path, "[")) return TakeCell(path);
    if (Consume(path, ".\"")) return TakeQuotedKey(path);
    if (!Consume(path, ".")) return std::nullopt;
    const std::string_view key = path.substr(0, path.find_first_of(".["));
    path.remove_prefix(key.size());
    return Leg{.key = key};
  }

  std::optional<Leg> TakeQuotedKey(std::string_view& path) {
    const std::size_t start = unquoted_keys_.size();
    while (!Consume(path, "\"")) {
      if (path.empty()) return std::nullopt;
      std::optional<char> c = path.front();
      path.remove_prefix(1);
      if (c == '\\') c = TakeEscape(path);
      if (!c) return std::nullopt;
      unquoted_keys_.AppendValue(*c);
    }
    return Leg{.key = unquoted_keys_.view().substr(start)};
  }

  /// Lists the members of a container. False if it is damaged.
  bool Open(Node& node) {
    if (node.opened || !node.stored.is_container()) return true;
    const JsonContainer container(node.stored);
    if (!printer_->Admit(container)) return false;
    node.opened = true;
    node.is_object = container.is_object();
    node.members.reserve(container.count());
    for (std::size_t i = 0; i < container.count(); ++i) {
      const std::optional<std::string_view> key = node.is_object ? container.Key(i) : "";
      if (!key) return false;
      node.members.push_back({.key = *key, .stored = container.Value(i)});
    }
    return true;
  }

  /// Where a member is or would go, and whether it is there.
  static std::pair<std::vector<Node>::iterator, bool> Locate(Node& parent, const Leg& leg) {
    std::vector<Node>& members = parent.members;
    if (leg.key) {
      const auto place = std::ranges::lower_bound(members, Rank(*leg.key), {},
                                                  [](const Node& node) { return Rank(node.key); });
      return {place, place != members.end() && place->key == *leg.key};
    }
    if (leg.index >= members.size()) return {leg.from_end ? members.begin() : members.end(), false};
    const auto index = static_cast<std::ptrdiff_t>(leg.index);
    return {leg.from_end ? members.end() - 1 - index : members.begin() + index, true};
  }

  char* Print(char* at, const Node& node, int depth) {
    if (!node.opened) return printer_->Print(at, node.stored, depth);
    return printer_->PrintMembers(
        at, node.is_object, node.members.size(), [&](std::size_t i) { return node.members[i].key; },
        [&](char* to, std::size_t i) { return Print(to, node.members[i], depth + 1); });
  }

  Node root_;
  JsonPrinter* printer_;
  ByteBuffer unquoted_keys_;  ///< Has room for all from the start, so it never moves.
};

}  // namespace

bool AppendPatchedJsonText(std::string_view document, std::string_view diffs, JsonDialect dialect,
                           ByteBuffer& out) {
  JsonPrinter printer(dialect, document.size() + diffs.size(), out);
  PatchedDocument patched(document, diffs.size(), printer);
  for (ByteReader in(diffs); !in.empty();) {
    const auto op = static_cast<DiffOp>(in.U8());
    const std::string_view path = ReadPackedBytes(in);
    const std::string_view value = op == DiffOp::kRemove ? "" : ReadPackedBytes(in);
    if (!in.ok() || op > DiffOp::kRemove || !patched.Apply(op, path, JsonValue::Root(value))) return false;
  }
  const char* end = patched.Print(out.Reserve(0));
  if (end != nullptr) out.EndAt(end);
  return end != nullptr;
}

}  // namespace levada::mysql
