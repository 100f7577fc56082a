#pragma once

// The recogniser's input pipelines. The fields of a line are:
//
//     name     string              its image's file name, or else its place in the records
//     image    string              PNG, JPEG or TIFF bytes, or uint8[height, width, 1] pixels
//     text     int32[length]       its transcription as code points, in NFC
//     label    int64[length]       in training, the transcription as classes, in the frames' order
//     frames   float32[count, features]   in place of the image, once it is framed
//     ruler    float32[3]          with the frames: the members of a Ruler

#include <cstdint>
#include <headrace/headrace.hpp>
#include <span>
#include <string>
#include <vector>

#include "ocr/data/frames.hpp"
#include "ocr/model/backend.hpp"
#include "ocr/model/model.hpp"

namespace headrace::ocr {

/// An image that is wider than this many times its height is refused.
inline constexpr std::int64_t max_aspect_ratio = 500;

/// The features that hold a line in an Example.
struct RecordKeys {
  std::string image = "image/encoded";
  std::string text = "image/text";
};

/// Lines with a name, image and text, from the Examples of `records`.
Dataset transcribed_lines(const Dataset& records, const RecordKeys& keys);

/// Lines with a name and image, and no text, from image files.
Dataset image_files(const std::vector<std::string>& paths);

/// The same from the Examples of `records`, whose images are under `key`.
Dataset image_records(const Dataset& records, const std::string& key);

/// Replaces each image with its frames. A distorted line keeps enough frames for its text.
Dataset framed(const Dataset& lines, const Framing& framing, bool distort = false);

/// Whether a framed image is a page or a paragraph, in which no line stands out. It then has one
/// blank frame.
bool shows_several_lines(const Element& line);

inline constexpr const char* several_lines_reason =
    "the image shows several lines of text, and the recogniser reads one. Cut out each line, or "
    "give `ocrtool predict` the page's PAGE or ALTO file.";

/// Makes such an image a DataError.
Dataset refusing_pages(const Dataset& lines);

/// Endless shuffled batches of frames and labels. All of the text must be in the model's alphabet.
/// Of each global batch of `batch_size`, they hold that rank's lines, and only those are decoded.
Dataset training_batches(const Dataset& lines, const Model& model, std::int64_t shuffle_buffer,
                         std::int64_t batch_size, bool distort, const Rank& rank);

/// A view of a padded batch of framed lines, with their labels if it has them.
Batch as_batch(const Element& batch);

std::u32string as_text(std::span<const std::int32_t> code_points);

}  // namespace headrace::ocr
