#include <headrace/record.hpp>

#include "record/framing/frame.hpp"

namespace headrace {

void append_record(std::string& bytes, std::string_view payload) {
  bytes.append(make_header(payload.size()).data(), header_size);
  bytes.append(payload);
  bytes.append(make_footer(payload).data(), footer_size);
}

std::optional<std::string_view> take_record(std::string_view& bytes) {
  constexpr std::size_t overhead = header_size + footer_size;
  const std::optional<std::uint64_t> length = parse_header(bytes);
  if (!length || bytes.size() < overhead || *length > bytes.size() - overhead) return {};
  const std::optional<std::string_view> payload =
      parse_payload(bytes.substr(0, *length + overhead));
  if (payload) bytes.remove_prefix(*length + overhead);
  return payload;
}

}  // namespace headrace
