#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/ocr.hpp>
#include <mutex>

#include "ocr/cpu/backend.hpp"
#include "ocr/data/lines.hpp"
#include "ocr/decode/reading.hpp"
#include "ocr/model/model_file.hpp"

namespace headrace::ocr {
namespace {

Model model_to_read_with(const std::filesystem::path& path, const RecognizerOptions& options) {
  if (options.beam_width < 0 || options.beam_width > Model::max_beam_width) {
    throw Error(fmt::format("beam_width must be from 0 to {}, not {}.", Model::max_beam_width,
                            options.beam_width));
  }
  const float weight = options.language_weight.value_or(0);
  if (std::isnan(weight) || weight < 0 || weight > Model::max_language_weight) {
    throw Error(fmt::format("language_weight must be from 0 to {}, not {}.",
                            Model::max_language_weight, weight));
  }
  try {
    Model model = load_model(path);
    if (options.beam_width > 0) model.beam_width = options.beam_width;
    model.language_weight = options.language_weight.value_or(model.language_weight);
    return model;
  } catch (const std::runtime_error& error) {
    throw Error(error.what());
  }
}

Tensor as_tensor(const GreyImage& image) {
  const std::int64_t stride = image.stride == 0 ? image.width : image.stride;
  const std::int64_t size = std::ssize(image.pixels);
  if (image.width < 1 || image.height < 1 || stride < image.width || size < image.width ||
      (size - image.width) / stride < image.height - 1) {
    throw DataError(fmt::format("{} bytes do not hold an image of {} by {} with a stride of {}.",
                                size, image.width, image.height, stride));
  }
  Tensor tensor(DType::uint8, {image.height, image.width, 1});
  for (std::int64_t row = 0; row < image.height; ++row) {
    std::copy_n(&image.pixels[row * stride], image.width,
                &tensor.values<std::uint8_t>()[row * image.width]);
  }
  return tensor;
}

}  // namespace

/// Keeps a back end for each of the most calls that have run at once.
class Recognizer::State {
 public:
  explicit State(Model model) : model_(std::move(model)) {}

  Transcript read(Tensor image) {
    Element line{{"name", "the image"}, {"text", Tensor(DType::int32, {0})}};
    line.set("image", std::move(image));
    Element frames;
    refusing_pages(framed(from_tensors(std::move(line)), model_.framing))
        .iterate({.threads = 1})
        .next(frames);

    std::unique_ptr<Backend> backend = borrow();
    Transcript transcript = transcribe(model_, backend->logits(batch_of(frames)), ruler_of(frames));
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(backend));
    return transcript;
  }

 private:
  static Batch batch_of(const Element& line) {
    const Tensor& frames = line["frames"];
    return {.frames = frames.values<float>(), .frame_counts = {frames.shape().begin(), 1}};
  }

  std::unique_ptr<Backend> borrow() {
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      std::unique_ptr<Backend> backend = std::move(idle_.back());
      idle_.pop_back();
      return backend;
    }
    std::unique_ptr<Backend> backend = cpu_backend(model_.architecture(), 1);
    backend->set_state({.weights = model_.weights});
    return backend;
  }

  Model model_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Backend>> idle_;
};

Recognizer::Recognizer(const std::filesystem::path& model, const RecognizerOptions& options)
    : state_(std::make_unique<State>(model_to_read_with(model, options))) {}

Recognizer::Recognizer(Recognizer&& other) noexcept = default;
Recognizer& Recognizer::operator=(Recognizer&& other) noexcept = default;
Recognizer::~Recognizer() = default;

Transcript Recognizer::read(std::string_view encoded_image) const {
  return state_->read(Tensor(encoded_image));
}

Transcript Recognizer::read(const GreyImage& image) const { return state_->read(as_tensor(image)); }

}  // namespace headrace::ocr
