#include <headrace/headrace.hpp>
#include <utility>

#include "recordtool/commands.hpp"
#include "recordtool/inspect/batch_view.hpp"
#include "recordtool/inspect/print_batch.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {

int inspect(const InspectOptions& options) {
  Dataset records = tfrecord(options.records);
  if (options.shuffle > 0) records = records.shuffle(options.shuffle);
  Pipeline run = records.take(options.batch * options.batches).iterate({.seed = options.seed});

  Json batches = Json::array();
  std::int64_t shown = 0;
  BatchView batch(options.decode);
  const auto show_batch = [&] {
    if (batch.size() == 0) return;
    Json description = std::exchange(batch, BatchView(options.decode)).describe();
    if (options.json) {
      batches.push_back(std::move(description));
    } else {
      print_batch(++shown, description);
    }
  };
  try {
    for (const Element& row : run) {
      batch.add(row["record"].item<std::string>(), row.origin());
      if (batch.size() == options.batch) show_batch();
    }
  } catch (const Error&) {
    show_batch();  // The records before a damaged one are worth seeing.
    throw;
  }
  show_batch();

  if (options.json) {
    print_json({{"batches", std::move(batches)}});
  } else if (shown == 0) {
    terminal::print_line("No records");
  }
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
