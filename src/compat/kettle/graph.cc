#include "compat/kettle/graph.h"

#include <algorithm>
#include <deque>

namespace levada::compat::kettle {
namespace {

struct Node {
  Element step;
  std::vector<Node*> next;
  std::size_t awaited = 0;  ///< Enabled hops to it that have not been followed yet.
  bool has_enabled_hop = false;
  bool has_disabled_hop = false;
  bool follows_fault = false;
  Arrivals arrivals;

  /// As in Kettle, a step with no hop at all runs.
  [[nodiscard]] bool runs() const { return has_enabled_hop || !has_disabled_hop; }
};

using Nodes = std::map<std::string, Node>;

void Refuse(Element step, Error error, Problems& problems) {
  problems.Add(step.place(), InStep(step, std::move(error)));
}

Nodes ReadNodes(Element root, Problems& problems) {
  const std::string word = root.name() == "pipeline" ? "transform" : "step";
  Nodes nodes;
  for (const Element step : root.All(word)) {
    if (!nodes.emplace(step["name"].text(), Node{step}).second) {
      Refuse(step, Fail(ErrorKind::kConfig, "another step has that name"), problems);
    }
  }
  for (const Element hop : root["order"].All("hop")) {
    const auto from = nodes.find(hop["from"].text());
    const auto to = nodes.find(hop["to"].text());
    if (from == nodes.end() || to == nodes.end()) {
      problems.Add(hop.place(), Fail(ErrorKind::kConfig, "a hop names a step that is not in the file"));
    } else if (hop["enabled"] && !hop["enabled"].is_on()) {
      from->second.has_disabled_hop = to->second.has_disabled_hop = true;
    } else if (!std::ranges::contains(from->second.next, &to->second)) {
      from->second.has_enabled_hop = to->second.has_enabled_hop = true;
      from->second.next.push_back(&to->second);
      ++to->second.awaited;
    }
  }
  for (const Element handling : root[word + "_error_handling"].All("error")) {
    const auto source = nodes.find(handling["source_" + word].text());
    if (handling["is_enabled"].is_on() && source != nodes.end() && source->second.runs()) {
      Refuse(source->second.step, Fail(ErrorKind::kConfig, "it sends the rows that fail to another step"),
             problems);
    }
  }
  std::erase_if(nodes, [](const auto& named) { return !named.second.runs(); });
  return nodes;
}

Result<std::vector<Write>> Visit(Node& node, const Surroundings& file) {
  if (node.step["type"].text() == "Dummy" && node.next.empty()) return std::vector<Write>();
  Effect effect = LEVADA_TRY(Follow(node.step, node.arrivals, file));
  if (node.next.size() > 1 && effect.streams_by_target.empty() && node.step["distribute"].is_on()) {
    return Fail(ErrorKind::kConfig, "it deals its rows out in turn to {} steps", node.next.size())
        .Hint("set its data movement to copy");
  }
  for (Node* next : node.next) {
    Stream stream = effect.stream;
    if (!effect.streams_by_target.empty()) {
      const auto own = effect.streams_by_target.find(next->step["name"].text());
      if (own == effect.streams_by_target.end())
        return Fail(ErrorKind::kConfig, "a hop is for neither result");
      stream = own->second;
    }
    next->arrivals[node.step["name"].text()] = std::move(stream);
  }
  return std::move(effect.writes);
}

}  // namespace

std::vector<Write> TraceWrites(const Surroundings& file, Problems& problems) {
  Nodes nodes = ReadNodes(file.root, problems);
  std::deque<Node*> ready;
  for (auto& [name, node] : nodes) {
    if (Result<void> known = CheckType(node.step); !known) Refuse(node.step, known.error(), problems);
    if (node.awaited == 0 && node.has_enabled_hop) ready.push_back(&node);
    // With no row to write, this is all that a step can do.
    if (!node.has_enabled_hop && node.step["truncate"].is_on()) {
      Refuse(node.step, Fail(ErrorKind::kConfig, "it only empties its table"), problems);
    }
  }
  if (!problems.empty()) return {};

  std::vector<Write> writes;
  for (; !ready.empty(); ready.pop_front()) {
    Node& node = *ready.front();
    Result<std::vector<Write>> visited = node.follows_fault ? std::vector<Write>() : Visit(node, file);
    if (visited) {
      writes.append_range(*visited);
    } else {
      Refuse(node.step, visited.error(), problems);
    }
    for (Node* next : node.next) {
      next->follows_fault = next->follows_fault || node.follows_fault || !visited;
      if (--next->awaited == 0) ready.push_back(next);
    }
  }
  const auto stuck = std::ranges::find_if(nodes, [](const auto& named) { return named.second.awaited > 0; });
  if (stuck != nodes.end()) {
    Refuse(stuck->second.step, Fail(ErrorKind::kConfig, "the hops to it form a loop"), problems);
  }
  return writes;
}

}  // namespace levada::compat::kettle
