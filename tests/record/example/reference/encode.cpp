#include "tests/record/example/reference/encode.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include <memory>
#include <stdexcept>

#include "tests/record/example/reference/example.pb.h"

namespace headrace::testing {
namespace {

namespace protobuf = google::protobuf;

std::unique_ptr<protobuf::Message> new_message(const std::string& type) {
  const auto* descriptor = tensorflow::Example::descriptor()->file()->FindMessageTypeByName(type);
  return std::unique_ptr<protobuf::Message>(
      protobuf::MessageFactory::generated_factory()->GetPrototype(descriptor)->New());
}

/// With the entries of maps in the order of their keys.
std::string serialize_in_order(const protobuf::Message& message) {
  std::string bytes;
  {
    protobuf::io::StringOutputStream stream(&bytes);
    protobuf::io::CodedOutputStream out(&stream);
    out.SetSerializationDeterministic(true);
    if (!message.SerializeToCodedStream(&out)) throw std::runtime_error(message.DebugString());
  }
  return bytes;
}

}  // namespace

std::string encode_text(const std::string& type, const std::string& text) {
  const auto message = new_message(type);
  if (!protobuf::TextFormat::ParseFromString(text, message.get())) throw std::runtime_error(text);
  return serialize_in_order(*message);
}

std::string encode_json(const std::string& type, const std::string& json) {
  const auto message = new_message(type);
  if (!protobuf::util::JsonStringToMessage(json, message.get()).ok())
    throw std::runtime_error(json);
  return message->SerializeAsString();
}

}  // namespace headrace::testing
