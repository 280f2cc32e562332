#include "connectors/kafka/routing.h"

#include <unordered_map>
#include <utility>

#include "connectors/kafka/topic_name.h"

namespace levada::kafka {
namespace {

using Record = Messages::Message;

/// Null unless the entry changes rows one by one.
const RowRun* SingleRows(const Entry& entry) {
  const auto* run = std::get_if<RowRun>(&entry);
  const bool is_cascade = run != nullptr && (run->op == Op::kCascadeDelete || run->op == Op::kCascadeUpdate ||
                                             run->op == Op::kCascadeSetNull);
  return is_cascade ? nullptr : run;
}

}  // namespace

/// Sorts the records of one batch.
class Router::Sorter {
 public:
  /// `rows` are those of the shipment's batch.
  Sorter(Router& router, const std::vector<TableRows>& rows, Shipment& shipment)
      : router_(router), settings_(router.settings_), rows_(rows), shipment_(shipment), tables_(rows.size()) {
    shipment_.legs.emplace_back();
  }

  Result<void> Sort(std::uint32_t index) {
    Cargo& cargo = shipment_.cargo;
    Record& record = cargo.records.messages[index];
    const RowRun* run = SingleRows(cargo.entries[record.entry]);
    Table* table = run == nullptr ? nullptr : LEVADA_TRY(TableAt(run->table));
    if (!settings_.headers.empty()) LEVADA_TRY(AddHeaders(record, table));
    LEVADA_TRY(cargo.CheckSize(record, settings_.most_record_bytes));
    if (table == nullptr) {
      shipment_.legs.back().broadcast = index;
      shipment_.legs.emplace_back();
      return {};
    }

    const Topic& topic =
        *(table->topic != nullptr ? table->topic : LEVADA_TRY(TopicOfRow(*table, record.image)));
    // Rows without a key keep their order by staying together.
    const std::int32_t partition =
        settings_.first_partition_only
            ? 0
            : topic.PartitionOf(record.key ? cargo.records[*record.key] : table->full_name);
    shipment_.legs.back()
        .rows.try_emplace(&topic, topic.partitions)
        .first->second[partition]
        .push_back(index);
    return {};
  }

 private:
  struct Table {
    const TableName* name = nullptr;
    std::string full_name;
    const Topic* topic = nullptr;  ///< Null if it depends on the row; then the next two serve.
    NameTemplate::Namer name_topic;
    std::unordered_map<std::string, const Topic*> topics;
    std::vector<NameTemplate::Namer> headers;
  };

  Result<Table*> TableAt(std::uint32_t index) {
    std::optional<Table>& table = tables_[index];
    if (!table) table = LEVADA_TRY(Bind(rows_[index]));
    return &*table;
  }

  Result<Table> Bind(const TableRows& rows) {
    Table table{.name = &rows.schema->name, .full_name = format_as(rows.schema->name)};
    if (settings_.topic.has_columns()) {
      table.name_topic = LEVADA_TRY(settings_.topic.Bind(rows, settings_.zone).While("naming a topic"));
    } else {
      table.topic = LEVADA_TRY(router_.TopicOf(*table.name));
    }
    for (const auto& [name, value] : settings_.headers) {
      table.headers.push_back(
          LEVADA_TRY(value.Bind(rows, settings_.zone).While("filling the header {}", name)));
    }
    return table;
  }

  Result<const Topic*> TopicOfRow(Table& table, std::uint32_t image) {
    LEVADA_TRY(table.name_topic(image, text_).While("naming a topic for {}", *table.name));
    const Topic*& topic = table.topics[text_];
    if (topic == nullptr) {
      topic = LEVADA_TRY(router_.Open(text_, *table.name));
      shipment_.legs.back().named_by_rows.emplace_back(*table.name, topic);
    }
    return topic;
  }

  /// `table` is null for a record about no one row, which goes without the headers that need one.
  Result<void> AddHeaders(Record& record, Table* table) {
    Cargo& cargo = shipment_.cargo;
    std::vector<Messages::Header>& headers = cargo.records.headers;
    const auto first = static_cast<std::uint32_t>(headers.size());
    for (std::uint32_t i = 0; i < record.header_count; ++i)
      headers.push_back(headers[record.first_header + i]);
    for (std::size_t i = 0; i < settings_.headers.size(); ++i) {
      const auto& [name, value] = settings_.headers[i];
      if (table != nullptr) {
        LEVADA_TRY(table->headers[i](record.image, text_).While("filling the header {}", name));
      } else if (value.has_columns()) {
        continue;
      } else {
        text_ = value.NameOf(cargo.TableOf(record));
      }
      headers.push_back({name, cargo.Keep(text_)});
    }
    record.first_header = first;
    record.header_count = static_cast<std::uint32_t>(headers.size()) - first;
    return {};
  }

  Router& router_;
  const SinkSettings& settings_;
  const std::vector<TableRows>& rows_;
  Shipment& shipment_;
  std::vector<std::optional<Table>> tables_;
  std::string text_;
};

Result<Shipment> Router::Route(ChangeBatch batch, Messages records) {
  Shipment shipment{.cargo = {.records = std::move(records), .entries = std::move(batch.entries)}};
  for (const TableRows& rows : batch.tables) shipment.cargo.schemas.push_back(rows.schema);
  Sorter sorter(*this, batch.tables, shipment);
  for (std::uint32_t i = 0; i < shipment.cargo.records.messages.size(); ++i) LEVADA_TRY(sorter.Sort(i));
  return shipment;
}

Result<const Topic*> Router::TopicOf(const TableName& table) {
  return Open(settings_.topic.NameOf(table), table);
}

Result<const Topic*> Router::Open(const std::string& name, const TableName& table) {
  const std::string fitted = FitTopicName(name);
  if (!IsTopicName(fitted))
    return Fail(ErrorKind::kConfig, "a row of {} gives '{}', which cannot name a topic", table, name);
  {
    const std::scoped_lock lock(mutex_);
    const TableName& first = first_users_.try_emplace(fitted, table).first->second;
    if (settings_.topic.MentionedParts(first) != settings_.topic.MentionedParts(table)) {
      return Fail(ErrorKind::kConfig, "{} and {} would share the topic {}", first, table, fitted)
          .Hint("put a dot between the fields of the topic's template");
    }
  }
  return topics_.FindOrCreate(fitted, settings_.topic_shape);
}

}  // namespace levada::kafka
