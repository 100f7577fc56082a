#include "ops/pipeline/position.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "lib/base/checksum.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/pipeline/position.pb.h"
#include "record/example/wire.hpp"

namespace headrace {
namespace {

constexpr std::size_t trailer_size = 5;

std::string trailer_for(std::string_view bytes) {
  const auto checksum = std::bit_cast<std::array<char, 4>>(crc32c(bytes));
  const auto tag =
      static_cast<char>(wire::tag(proto::Position::kChecksumFieldNumber, wire::Type::fixed32));
  return tag + std::string(checksum.begin(), checksum.end());
}

template <class T>
void store(const std::vector<T>& values, auto* field) {
  field->Add(values.begin(), values.end());
}

template <class T>
std::vector<T> loaded(const google::protobuf::RepeatedField<T>& field) {
  return {field.begin(), field.end()};
}

void store_op(const OpPrint& op, proto::Position::Op& message) {
  message.set_description(op.description);
  message.set_checksum(op.checksum);
  store(op.contents, message.mutable_contents());
  message.set_argument_marks(op.argument_marks);
  if (const auto* count = std::get_if<std::int64_t>(&op.changeable.variant())) {
    message.set_count(*count);
  } else if (op.changeable != Setting()) {
    store(op.changeable.as_list_of<double>(), message.mutable_weights());
  }
}

OpPrint loaded_op(const proto::Position::Op& message) {
  return {
      message.description(), message.checksum(), loaded(message.contents()),
      message.argument_marks(),
      message.weights().empty() ? Setting(message.count()) : Setting(loaded(message.weights()))};
}

}  // namespace

std::string encode_position(const Position& position) {
  proto::Position message;
  message.set_version(position.version);
  message.set_seed(position.seed);
  message.set_epoch(position.epoch);
  for (const OpPrint& op : position.ops) store_op(op, *message.add_ops());
  store(Cursors::values(position.cursor), message.mutable_cursor());
  for (const EarlierWeights& earlier : position.earlier_weights) {
    proto::Position::EarlierWeights& stored = *message.add_earlier_weights();
    stored.set_mixture(earlier.mixture);
    store(earlier.until, stored.mutable_until());
    store(earlier.weights, stored.mutable_weights());
  }
  for (const FilesPrint& files : position.opened_files) {
    proto::Position::Files& stored = *message.add_opened_files();
    stored.set_key(files.key);
    stored.set_contents(files.contents);
  }
  message.set_began_in_version_1(position.began_in_version_1);
  const std::string bytes = message.SerializeAsString();
  return bytes + trailer_for(bytes);
}

Position decode_position(std::string_view bytes) {
  if (bytes.empty())
    refuse_position("the position is empty. To start from the beginning, give none.");
  const std::string_view body =
      bytes.substr(0, bytes.size() - std::min(bytes.size(), trailer_size));
  proto::Position message;
  if (!bytes.ends_with(trailer_for(body)) || !message.ParseFromString(std::string(body)) ||
      message.version() == 0) {
    refuse_position(
        "the position is damaged, or is not from Pipeline::save(). Store it as binary, whole.");
  }
  if (message.version() > position_version) {
    refuse_position(fmt::format("the position has format version {}, which needs a newer Headrace.",
                                message.version()));
  }
  Position position{.version = message.version(), .seed = message.seed(), .epoch = message.epoch()};
  for (const proto::Position::Op& op : message.ops()) position.ops.push_back(loaded_op(op));
  Cursors::values(position.cursor) = loaded(message.cursor());
  for (const proto::Position::EarlierWeights& earlier : message.earlier_weights()) {
    position.earlier_weights.push_back(
        {earlier.mixture(), loaded(earlier.until()), loaded(earlier.weights())});
  }
  for (const proto::Position::Files& files : message.opened_files()) {
    position.opened_files.push_back({files.key(), files.contents()});
  }
  position.began_in_version_1 = message.version() == 1 || message.began_in_version_1();
  return position;
}

}  // namespace headrace
