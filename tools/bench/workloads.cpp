#include "bench/workloads.hpp"

namespace headrace::bench {
namespace {

template <std::int64_t Rows>
Dataset slices(const std::string& /*folder*/) {
  Tensor x(DType::float64, {Rows, 2});
  Tensor y(DType::float64, {Rows});
  Random random(0);
  for (double& value : x.values<double>()) value = random.uniform();
  for (double& value : y.values<double>()) value = random.uniform();
  return from_tensor_slices(x, y).repeat(10).shuffle(100).batch(256);
}

Dataset scan(const std::string& folder) {
  return tfrecord(folder + "/photos-*.tfrecord").batch(16);
}

Dataset token_rows(const Dataset& records) {
  return records.parse_example({{"label", fixed<std::int64_t>()},
                                {"dense", fixed<float>({32})},
                                {"tokens", varlen<std::int64_t>()}});
}

Dataset parsed_tokens(const Dataset& records) {
  return token_rows(records).padded_batch(256).prefetch();
}

Dataset tokens(const std::string& folder) {
  return parsed_tokens(tfrecord(folder + "/tokens-*.tfrecord").shuffle(10'000));
}

Dataset tokens_three_ops(const std::string& folder) {
  return token_rows(tfrecord(folder + "/tokens-*.tfrecord").shuffle(10'000))
      .rename("label", "target")
      .ignore_errors()
      .select({"target", "tokens", "dense"})
      .padded_batch(256)
      .prefetch();
}

Dataset tokens_gzip(const std::string& folder) {
  return parsed_tokens(tfrecord(folder + "/tokens-*.tfrecord.gz").shuffle(10'000));
}

Dataset tokens_large_shuffle(const std::string& folder) {
  return parsed_tokens(tfrecord(folder + "/tokens-*.tfrecord").shuffle(100'000));
}

Dataset tokens_global(const std::string& folder) {
  return parsed_tokens(tfrecord(folder + "/tokens-*.tfrecord").global_shuffle());
}

Dataset packing(const std::string& folder) {
  return tfrecord(folder + "/documents-*.tfrecord")
      .global_shuffle()
      .parse_example({{"tokens", varlen<std::int64_t>()}})
      .pack("tokens", 2048)
      .batch(32)
      .prefetch();
}

Dataset wide(const std::string& folder) {
  Features features;
  for (int i = 0; i < 100; ++i) {
    const std::string number = std::to_string(i);
    features.emplace_back("dense_" + number, fixed<float>({}, 0.0F));
    features.emplace_back("id_" + number, fixed<std::int64_t>({}, -1));
    features.emplace_back("list_" + number, varlen<std::int64_t>());
  }
  return tfrecord(folder + "/wide-*.tfrecord")
      .shuffle(10'000)
      .parse_example(features)
      .ragged_batch(1024)
      .prefetch();
}

Dataset lines(const std::string& folder) {
  return tfrecord(folder + "/lines-*.tfrecord")
      .shuffle(1000)
      .parse_example(
          {{"image/encoded", fixed<std::string>()}, {"image/text", fixed<std::string>()}})
      .decode_image("image/encoded", {.channels = 1})
      .resize("image/encoded", {.height = 48, .antialias = false})
      .transpose("image/encoded", {1, 0, 2})
      .normalize("image/encoded", {0}, {255})
      .unicode_decode("image/text")
      .bucket_by_sequence_length("image/encoded", {400, 800, 1200, 1600}, {32, 32, 32, 32, 32})
      .prefetch();
}

Dataset cropped_photos(const Dataset& records, RandomResizedCropOptions crop) {
  crop.height = crop.width = 224;
  return records
      .parse_example(
          {{"image/encoded", fixed<std::string>()}, {"image/class/label", fixed<std::int64_t>()}})
      .decode_image("image/encoded", {.channels = 3})
      .random_resized_crop("image/encoded", crop)
      .random_flip_left_right("image/encoded");
}

Dataset photo_records(const std::string& folder) {
  return tfrecord(folder + "/photos-*.tfrecord").shuffle(1000);
}

Dataset photos(const std::string& folder) {
  return cropped_photos(photo_records(folder), {.antialias = false}).batch(64).prefetch();
}

Dataset normalized_batches(const Dataset& images) {
  return images.normalize("image/encoded", {123.7F, 116.3F, 103.5F}, {58.4F, 57.1F, 57.4F})
      .transpose("image/encoded", {2, 0, 1})
      .batch(64)
      .prefetch();
}

Dataset imagenet(const std::string& folder) {
  return normalized_batches(cropped_photos(photo_records(folder), {}));
}

Dataset randaugment(const std::string& folder) {
  const Dataset crops = cropped_photos(photo_records(folder), {});
  return normalized_batches(crops.rand_augment("image/encoded", {.num_ops = 2, .magnitude = 9}));
}

template <bool AllowsReduction>
Dataset large_photos(const std::string& folder) {
  const Dataset records = tfrecord(folder + "/large_photos-*.tfrecord").shuffle(64);
  return cropped_photos(records, {.allow_reduced_decoding = AllowsReduction}).batch(16).prefetch();
}

Dataset episodes(const std::string& folder) {
  return tfrecord(folder + "/episodes-*.tfrecord")
      .parse_example({{"steps/action", varlen<float>({7})},
                      {"steps/observation/image", varlen<std::string>()}})
      .steps()
      .global_shuffle()
      .decode_image("observation/image", {.channels = 3})
      .resize("observation/image", {.height = 224, .width = 224, .antialias = false})
      .batch(64)
      .prefetch();
}

}  // namespace

const std::map<std::string, Workload>& workloads() {
  static const std::map<std::string, Workload> all{
      {"slices", slices<100'000>},
      {"slices_ten_times", slices<1'000'000>},
      {"scan", scan},
      {"tokens", tokens},
      {"tokens_three_ops", tokens_three_ops},
      {"tokens_gzip", tokens_gzip},
      {"tokens_large_shuffle", tokens_large_shuffle},
      {"tokens_global", tokens_global},
      {"packing", packing},
      {"wide", wide},
      {"lines", lines},
      {"episodes", episodes},
      {"photos", photos},
      {"imagenet", imagenet},
      {"randaugment", randaugment},
      {"large_photos", large_photos<false>},
      {"large_photos_reduced", large_photos<true>},
  };
  return all;
}

}  // namespace headrace::bench
