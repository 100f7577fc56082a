#include "ocr/reading.hpp"

#include "ocr/lines.hpp"

namespace headrace::ocr {

void read_lines(Backend& backend, const Model& model, const Dataset& lines, int threads,
                const std::function<void(const Reading&)>& use) {
  const Dataset batches = framed(lines, model.framing).padded_batch(reading_batch_size).prefetch();
  for (const Element& batch : batches.iterate({.threads = threads})) {
    const std::vector<std::vector<std::int64_t>> classes = backend.read(as_batch(batch));
    const auto names = batch["name"].values<std::string>();
    const auto texts = batch["text"].values<std::int32_t>();
    const auto lengths = batch["text_length"].values<std::int64_t>();
    const std::size_t padded = texts.size() / names.size();
    for (std::size_t line = 0; line < names.size(); ++line) {
      use({.name = names[line],
           .text = model.spell(classes[line]),
           .truth = as_text(texts.subspan(line * padded, lengths[line]))});
    }
  }
}

}  // namespace headrace::ocr
