#include "formats/envelope.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "base/log.h"
#include "formats/plan_cache.h"
#include "formats/record_parts.h"
#include "formats/row_key.h"
#include "formats/row_writer.h"
#include "model/cascade.h"

namespace levada {
namespace {

/// All that is worked out once for a schema.
class TablePlan {
 public:
  TablePlan(const TableSchema& schema, const FormatSettings& settings)
      : row_(schema, settings.zone, settings.style) {}

  [[nodiscard]] const RowPlan& row() const { return row_; }

  /// Made on first use, since a layout can be large and most schemas meet few operations.
  Result<const Layout*> LayoutOf(const Envelope& envelope, const TableSchema& schema, Op op) const {
    auto& [made, layout] = layouts_[std::to_underlying(op)];
    std::call_once(made, [&] { layout.emplace(envelope.Change(schema, op)); });
    if (!layout->has_value()) return layout->error();
    return &layout->value();
  }

 private:
  RowPlan row_;
  mutable std::array<std::pair<std::once_flag, std::optional<Result<Layout>>>, kOpCount> layouts_;
};

/// One table of the batch that is being encoded.
struct Table {
  Table(const TablePlan& table_plan, const TableRows& table_rows)
      : plan(table_plan), rows(plan.row(), table_rows), images(table_rows.size()) {}

  [[nodiscard]] const TableSchema& schema() const { return *rows.rows().schema; }

  [[nodiscard]] bool ChangesAny(std::span<const std::size_t> columns, const Record& update) const {
    return std::ranges::any_of(
        columns, [&](std::size_t column) { return rows.Changed(column, update.before(), update.after()); });
  }

  /// How its messages are keyed.
  struct Key {
    std::vector<std::size_t> columns;
    Layout old_layout;
    Layout new_layout;
  };

  const TablePlan& plan;
  RowWriter rows;
  std::size_t images;
  std::optional<Key> key;
};

/// Encodes one batch. The two kinds of output differ in what they make of a run and of a record without rows.
class BatchWriter {
 public:
  BatchWriter(const Envelope& envelope, const FormatSettings& settings, PlanCache<TablePlan>& plans,
              const ChangeBatch& batch)
      : envelope_(envelope),
        traits_(envelope.traits()),
        settings_(settings),
        plans_(plans),
        batch_(batch),
        tables_(batch.tables.size()) {}

  Result<void> WriteLines(ByteBuffer& out) {
    return ForEachEntry([&](Table& table, const RowRun& run) { return WriteLines(table, run, out); },
                        [&](std::string_view record) {
                          out.Append(record);
                          out.Append("\n");
                        });
  }

  Result<void> WriteMessages(const MessageOptions& options, Messages& out) {
    out.keys_name_tables = traits_.keys_name_tables;
    return ForEachEntry(
        [&](Table& table, const RowRun& run) { return WriteMessages(table, run, options, out); },
        [&](std::string_view record) {
          out.messages.push_back(
              {.entry = entry_, .value = Messages::Slice{out.bytes.size(), record.size()}});
          out.bytes.Append(record);
        });
  }

 private:
  template <typename WriteRun, typename WriteRecord>
  Result<void> ForEachEntry(const WriteRun& write_run, const WriteRecord& write_record) {
    const auto write_rowless = [&](const Layout& layout, const Origin& origin) {
      writer_.Start(layout, {origin, now_});
      write_record(writer_.text());
    };
    for (entry_ = 0; entry_ < batch_.entries.size(); ++entry_) {
      const Entry& entry = batch_.entries[entry_];
      if (const auto* run = std::get_if<RowRun>(&entry)) {
        if (traits_.cascades || !IsCascade(run->op)) LEVADA_TRY(write_run(TableOf(*run), *run));
      } else if (const auto* truncate = std::get_if<Truncate>(&entry)) {
        if (const auto layout = settings_.truncates ? envelope_.Truncation(truncate->table) : std::nullopt) {
          write_rowless(*layout, truncate->origin);
        } else {
          log::Warn(
              "{} was truncated or is copied again, which this output does not say: its consumers keep the "
              "old rows",
              truncate->table);
        }
      } else if (const auto* change = std::get_if<std::shared_ptr<const SchemaChange>>(&entry)) {
        if (const auto layout = settings_.schema_events ? envelope_.SchemaEvent(**change) : std::nullopt) {
          write_rowless(*layout, (*change)->origin);
        }
      }
    }
    return {};
  }

  Table& TableOf(const RowRun& run) {
    LEVADA_CHECK(run.table < tables_.size());
    std::optional<Table>& table = tables_[run.table];
    const TableRows& rows = batch_.tables[run.table];
    if (!table) table.emplace(plans_.Get(rows.schema, settings_), rows);
    LEVADA_CHECK(run.first_image + (std::size_t{run.changes} * ImagesPerChange(run.op)) <= table->images);
    return *table;
  }

  Result<void> Start(RecordWriter& writer, const Table& table, const RowRun& run, Op op) const {
    writer.Start(*LEVADA_TRY(table.plan.LayoutOf(envelope_, table.schema(), op)), {run.origin, now_});
    return {};
  }

  Result<void> StartHalves(const Table& table, const RowRun& run, const Record& update) {
    for (std::size_t column = 0; column < table.schema().columns.size(); ++column) {
      const ColumnView& values = table.rows.column(column);
      if (!values.NoteAt(update.before()).is_absent() || !values.NoteAt(update.after()).is_absent()) continue;
      return Fail(ErrorKind::kFailed,
                  "an update of a key of {} is written as a delete and an insert, which would lose '{}': it "
                  "was not logged",
                  table.schema().name, table.schema().columns[column].name)
          .Hint("set binlog_row_image = FULL, and have the table copied again with `levada reset --table`");
    }
    LEVADA_TRY(Start(delete_half_, table, run, Op::kDelete));
    return Start(create_half_, table, run, Op::kCreate);
  }

  Result<void> WriteLines(const Table& table, const RowRun& run, ByteBuffer& out) {
    LEVADA_TRY(Start(writer_, table, run, run.op));
    const bool splits = settings_.splits_key_changes && run.op == Op::kUpdate;
    std::uint32_t group = 1;
    if (traits_.groups_rows && !splits) group = run.op == Op::kRead ? parts::kCopiedRowsInGroup : run.changes;

    char* at = out.Reserve(0);
    for (Record record{table.rows, run}; record.change < run.changes; record.change += record.count) {
      record.count = std::min(group, run.changes - record.change);
      if (splits && table.ChangesAny(table.schema().key, record)) [[unlikely]] {
        LEVADA_TRY(StartHalves(table, run, record));
        at = create_half_.Write(out, WriteText(out, delete_half_.Write(out, at, record), "\n"), record);
      } else {
        at = writer_.Write(out, at, record);
      }
      at = WriteText(out, at, "\n");
    }
    out.EndAt(at);
    return {};
  }

  Result<Table::Key> MakeKey(const TableSchema& schema, Op op, const MessageOptions& options) const {
    if (IsCascade(op)) return Table::Key();
    const std::vector<std::size_t> columns = LEVADA_TRY(KeyColumns(schema, options.key));
    return Table::Key{columns, envelope_.Key(schema, Op::kDelete, columns),
                      envelope_.Key(schema, Op::kCreate, columns)};
  }

  Result<void> WriteMessages(Table& table, const RowRun& run, const MessageOptions& options, Messages& out) {
    if (!table.key) table.key = LEVADA_TRY(MakeKey(table.schema(), run.op, options));
    const Table::Key& key = *table.key;
    const bool has_key = !key.columns.empty() || envelope_.traits().keys_every_row;
    LEVADA_TRY(Start(writer_, table, run, run.op));
    old_key_.Start(key.old_layout, {run.origin, now_});

    for (Record record{table.rows, run}; record.change < run.changes; ++record.change) {
      const auto write = [&](const RecordWriter& writer) {
        const std::size_t start = out.bytes.size();
        out.bytes.EndAt(writer.Write(out.bytes, out.bytes.Reserve(0), record));
        return Messages::Slice{start, out.bytes.size() - start};
      };
      const auto add = [&](const Messages::Message& message, Op op) {
        out.messages.push_back(message);
        if (op == Op::kDelete && options.tombstones && message.key) {
          out.messages.emplace_back(message).value.reset();
        }
      };

      Messages::Message message{.entry = entry_, .image = record.before()};
      if (has_key) message.key = write(old_key_);
      if (run.op != Op::kUpdate || !table.ChangesAny(key.columns, record)) [[likely]] {
        message.value = write(writer_);
        add(message, run.op);
        continue;
      }
      LEVADA_TRY(StartHalves(table, run, record));
      new_key_.Start(key.new_layout, {run.origin, now_});
      message.value = write(delete_half_);
      Messages::Message create{entry_, record.after(), write(new_key_), write(create_half_)};
      if (traits_.key_headers) {
        AddHeader({"__debezium.newkey", *create.key}, message, out);
        AddHeader({"__debezium.oldkey", *message.key}, create, out);
      }
      add(message, Op::kDelete);
      add(create, Op::kCreate);
    }
    return {};
  }

  static void AddHeader(const Messages::Header& header, Messages::Message& message, Messages& out) {
    message.first_header = static_cast<std::uint32_t>(out.headers.size());
    message.header_count = 1;
    out.headers.push_back(header);
  }

  const Envelope& envelope_;
  const Envelope::Traits traits_;
  const FormatSettings& settings_;
  PlanCache<TablePlan>& plans_;
  const ChangeBatch& batch_;
  const Instant now_ = std::chrono::floor<Instant::duration>(std::chrono::system_clock::now());

  std::vector<std::optional<Table>> tables_;
  std::uint32_t entry_ = 0;
  RecordWriter writer_;
  RecordWriter delete_half_;
  RecordWriter create_half_;
  RecordWriter old_key_;
  RecordWriter new_key_;
};

class EnvelopeEncoder final : public Encoder {
 public:
  EnvelopeEncoder(std::unique_ptr<const Envelope> envelope, FormatSettings settings)
      : envelope_(std::move(envelope)), settings_(std::move(settings)) {}

  Result<void> Encode(ChangeBatch& batch, ByteBuffer& out) const override {
    return BatchWriter(*envelope_, settings_, plans_, batch).WriteLines(out);
  }

  Result<void> EncodeMessages(ChangeBatch& batch, const MessageOptions& options,
                              Messages& out) const override {
    return BatchWriter(*envelope_, settings_, plans_, batch).WriteMessages(options, out);
  }

  [[nodiscard]] bool uses_tombstones() const override { return envelope_->traits().tombstones; }
  [[nodiscard]] SinkTraits traits() const override {
    const Envelope::Traits traits = envelope_->traits();
    return {.says_cascades = traits.cascades,
            .bytes_per_change = traits.bytes_per_change,
            .bytes_per_column = traits.bytes_per_column};
  }

 private:
  const std::unique_ptr<const Envelope> envelope_;
  const FormatSettings settings_;
  mutable PlanCache<TablePlan> plans_;
};

}  // namespace

Layout Envelope::Key(const TableSchema& /*schema*/, Op op, const std::vector<std::size_t>& columns) const {
  return Layout::Of(parts::Columns(op, columns));
}

std::unique_ptr<Encoder> MakeEnvelopeEncoder(std::unique_ptr<const Envelope> envelope,
                                             FormatSettings settings) {
  return std::make_unique<EnvelopeEncoder>(std::move(envelope), std::move(settings));
}

}  // namespace levada
