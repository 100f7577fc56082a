#include "record/tfds/features.hpp"

#include <algorithm>
#include <cctype>
#include <headrace/error.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "record/framing/frame.hpp"
#include "record/tfds/json.hpp"

namespace headrace::tfds_format {
namespace {

constexpr int deepest_nesting = 32;
constexpr std::size_t longest_name = 1024;
constexpr std::size_t most_leaves = 100'000;

/// Where a feature stands. The leaf has all that it inherits.
struct Place {
  Place inside(const std::string& key) const {
    Place inner = *this;
    std::string in_file = key;
    std::ranges::replace(in_file, '/', '.');
    inner.leaf.name += (leaf.name.empty() ? "" : "/") + key;
    inner.file_stem += (file_stem.empty() ? "" : "-") + in_file;
    return inner;
  }

  Place in_sequence(std::int64_t length) const {
    Place inner = *this;
    if (leaf.lengths.empty()) inner.leaf.sequence = leaf.name;
    inner.leaf.lengths.push_back(length);
    return inner;
  }

  Leaf leaf{};
  std::string file_stem{};
  int depth = 0;
};

/// The arguments of a feature's Python class: as a protobuf message, or else as they were given.
struct Content {
  const Json& operator[](std::string_view name) const { return member(json, name); }

  const Json& json;
  bool is_message;
};

/// An Error that names its feature already.
struct FeatureError : Error {
  using Error::Error;
};

std::int64_t dimension_in(const Json& value) {
  const std::int64_t size = value.is_null() ? Shape::varies : integer_in(value);
  if (size < Shape::varies) throw Error(fmt::format("a dimension is {}.", size));
  return size;
}

std::vector<std::int64_t> dimensions_in(const Content& content) {
  const Json& shape = content["shape"];
  std::vector<std::int64_t> sizes;
  for (const Json& size :
       shape.is_object() ? list_in(shape, "dimensions") : list_in(content.json, "shape")) {
    sizes.push_back(dimension_in(size));
  }
  return sizes;
}

/// A record could not hold more, even compressed, so nothing that large is ever allocated.
void check_size(const Leaf& leaf) {
  double values = 1;
  for (const std::int64_t size : leaf.lengths) values *= std::max(static_cast<double>(size), 1.0);
  for (const std::int64_t size : leaf.shape) values *= std::max(static_cast<double>(size), 1.0);
  if (values * static_cast<double>(width_of(leaf.dtype)) > 4.0 * max_record_size) {
    throw Error(fmt::format("its {:.3g} values are more than a record could hold.", values));
  }
}

void set_type_and_shape(Leaf& leaf, const std::string& dtype, std::span<const std::int64_t> sizes) {
  const std::optional<DType> known = dtype_named(dtype == "object" ? "string" : dtype);
  if (!known) {
    leaf.problem = fmt::format("its values are of the type {}", in_quotes(dtype));
  } else if (sizes.size() + (leaf.lengths.empty() ? 0 : 1) > Shape::max_rank) {
    leaf.problem = fmt::format("it has more than {} dimensions", Shape::max_rank);
  } else {
    leaf.dtype = *known;
    leaf.shape = Shape(sizes);
    check_size(leaf);
  }
}

Leaf tensor_at(const Place& place, const Content& content) {
  Leaf leaf = place.leaf;
  set_type_and_shape(leaf, text_in(content["dtype"]), dimensions_in(content));
  leaf.is_optional = flag_in(content["optional"]);
  std::string encoding = text_in(content["encoding"]);
  for (char& letter : encoding) letter = static_cast<char>(std::tolower(letter & 0xff));
  if (encoding == "bytes" || encoding == "zlib") {
    if (leaf.dtype == DType::string) throw Error("only numbers can be encoded as bytes.");
    leaf.encoding = encoding == "zlib" ? Encoding::zlib : Encoding::bytes;
  } else if (!encoding.empty() && encoding != "none") {
    leaf.problem = fmt::format("it has the encoding {}", in_quotes(encoding));
  } else if (const std::size_t varying = varying_dimensions(leaf.shape); varying > 0) {
    const bool rows_vary = leaf.lengths.size() > 1 || std::ranges::count(leaf.lengths, -1) > 0;
    if (varying > 1 || rows_vary)
      leaf.problem = "several of its dimensions vary, and none is stored";
  }
  return leaf;
}

Leaf image_at(const Place& place, const Content& content, std::vector<std::int64_t> sizes) {
  Leaf leaf = place.leaf;
  leaf.encoding = Encoding::image;
  if (sizes.empty()) sizes = {Shape::varies, Shape::varies, 3};
  const std::string dtype = text_in(content["dtype"]);
  set_type_and_shape(leaf, dtype.empty() ? "uint8" : dtype, sizes);
  const bool is_usual = sizes.size() == 3 && sizes[2] <= 4 &&
                        (leaf.dtype == DType::uint8 || leaf.dtype == DType::uint16 ||
                         (leaf.dtype == DType::float32 && sizes[2] == 1));
  if (leaf.problem.empty() && !is_usual) {
    leaf.problem = fmt::format("it is an image of {}{}", leaf.dtype, leaf.shape);
  }
  return leaf;
}

Leaf plain_at(const Place& place, DType dtype, const Shape& shape = {}) {
  Leaf leaf = place.leaf;
  leaf.dtype = dtype;
  leaf.shape = shape;
  check_size(leaf);
  return leaf;
}

Leaf with_classes(Leaf leaf, const Place& place, const Json& count) {
  leaf.labels_file = place.file_stem + ".labels.txt";
  leaf.classes = std::max<std::int64_t>(count.is_array() ? 0 : integer_in(count), 0);
  return leaf;
}

Leaf leaf_of_kind(const Place& place, const std::string& kind, const Content& content) {
  Leaf leaf = place.leaf;
  if (content.json.contains("use_encoder")) {
    leaf.problem = "its text was turned into numbers by an encoder";
  } else if (kind == "Audio" && flag_in(content["lazy_decode"])) {
    leaf.problem = "it is an Audio that is stored as whole files, which need a codec";
  } else if (kind == "Tensor" || kind == "Scalar" || kind == "Audio") {
    return tensor_at(place, content);
  } else if (kind == "Text") {
    return plain_at(place, DType::string);
  } else if (kind == "BBoxFeature") {
    return plain_at(place, DType::float32, {4});
  } else if (kind == "ClassLabel") {
    return with_classes(plain_at(place, DType::int64), place, content["num_classes"]);
  } else if (kind == "Image") {
    return image_at(place, content, dimensions_in(content));
  } else if (kind == "LabeledImage") {
    return with_classes(
        image_at(place, content, dimensions_in(content)), place,
        content.is_message ? member(content["label"], "num_classes") : content["labels"]);
  } else if (kind == "Video") {
    std::vector<std::int64_t> sizes = dimensions_in(content);
    if (sizes.empty()) sizes.push_back(Shape::varies);
    return image_at(place.in_sequence(sizes[0]), content, {sizes.begin() + 1, sizes.end()});
  } else {
    leaf.problem = fmt::format("it is of the kind {}", in_quotes(kind));
  }
  return leaf;
}

/// A class of someone else's may decode in any way, whatever it is called.
std::string kind_of(const std::string& class_name) {
  if (class_name.find('.') == std::string::npos) throw Error("it has no Python class.");
  const bool is_built_in = class_name.starts_with("tensorflow_datasets.core.features.");
  return is_built_in ? class_name.substr(class_name.rfind('.') + 1) : class_name;
}

class FeatureReader {
 public:
  /// Today a feature is a Feature message. Before that it was a "type" and its "content".
  void read(Place place, const Json& feature) try {
    if (++place.depth > deepest_nesting) throw Error("it is nested too deeply.");
    if (feature.contains("type")) {
      const Json& content = member(feature, "content");
      return read_content(place, member(feature, "type"), content, feature.contains("proto_cls"));
    }
    const Json& class_name = member(feature, "python_class_name");
    const Json& arguments = member(member(feature, "json_feature"), "json");
    if (!arguments.is_null()) return read_content(place, class_name, arguments, false);
    const auto content = std::ranges::find_if(feature, &Json::is_object);
    read_content(place, class_name, content == feature.end() ? arguments : *content, true);
  } catch (const FeatureError&) {
    throw;
  } catch (const Error& error) {
    if (place.leaf.name.empty()) throw;
    throw FeatureError(
        fmt::format("the feature {}: {}", in_quotes(place.leaf.name), error.reason()));
  }

  std::map<std::string, Leaf> leaves;

 private:
  void read_content(const Place& place, const Json& class_name, const Json& json, bool is_message) {
    const Json parsed = json.is_string() ? parse_json(text_in(json)) : Json();
    const Content content{json.is_string() ? parsed : json, is_message};
    check_is_object(content.json);
    const std::string kind = kind_of(text_in(class_name));
    if (kind == "FeaturesDict") {
      const Json& features = is_message ? content["features"] : content.json;
      check_is_object(features);
      for (const auto& item : features.items()) read(place.inside(item.key()), item.value());
    } else if (kind == "Sequence" || kind == "Dataset") {
      const Json& length = content["length"];
      read(place.in_sequence(is_message && length.is_null() ? 0 : dimension_in(length)),
           content["feature"]);
    } else if (kind == "Translation") {
      for (const Json& language : list_in(content.json, "languages")) {
        add(plain_at(place.inside(text_in(language)), DType::string));
      }
    } else if (kind == "TranslationVariableLanguages") {
      for (const char* part : {"language", "translation"}) {
        add(plain_at(place.in_sequence(Shape::varies).inside(part), DType::string));
      }
    } else {
      add(leaf_of_kind(place, kind, content));
    }
  }

  void add(const Leaf& leaf) {
    if (leaf.name.empty()) throw Error("the features are no dictionary, so they have no names.");
    if (leaf.name.size() > longest_name) throw Error("its name is too long.");
    if (leaves.size() == most_leaves) throw Error("it is one too many.");
    if (!leaves.emplace(leaf.name, leaf).second) throw Error("another one has the same name.");
  }
};

[[noreturn]] void refuse_unknown_name(const std::vector<Leaf>& all, const std::string& name) {
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), &Leaf::name);
  throw Error(fmt::format("there is no feature {}. The features are {}.", in_quotes(name),
                          quoted_list(names)));
}

}  // namespace

bool Leaf::has_stored_shape() const {
  return encoding != Encoding::image && varying_dimensions(shape) > 1;
}

std::vector<Leaf> parse_features(std::string_view text) {
  FeatureReader reader;
  reader.read({}, parse_json(text));
  std::vector<Leaf> leaves;
  leaves.reserve(reader.leaves.size());
  for (auto& [name, leaf] : reader.leaves) leaves.push_back(std::move(leaf));
  return leaves;
}

std::vector<Leaf> choose_features(const std::vector<Leaf>& all,
                                  const std::vector<std::string>& names) {
  std::vector<Leaf> chosen = names.empty() ? all : std::vector<Leaf>();
  std::set<const Leaf*> taken;
  const auto from = [&](const std::string& name) {
    return std::ranges::lower_bound(all, name, {}, &Leaf::name);
  };
  for (const std::string& name : names) {
    std::span<const Leaf> found(from(name), from(name + '\0'));
    if (found.empty()) found = {from(name + '/'), from(name + static_cast<char>('/' + 1))};
    if (found.empty()) refuse_unknown_name(all, name);
    for (const Leaf& leaf : found) {
      if (taken.insert(&leaf).second) chosen.push_back(leaf);
    }
  }
  for (const Leaf& leaf : chosen) {
    if (leaf.problem.empty()) continue;
    throw Error(fmt::format("the feature {} cannot be read: {}. Name the others in `fields`.",
                            in_quotes(leaf.name), leaf.problem));
  }
  return chosen;
}

}  // namespace headrace::tfds_format
