#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lib/image/codec.hpp"
#include "ops/image/geometry.hpp"
#include "ops/rows/step.hpp"

namespace headrace {

/// Carries out a Geometry, on a schema and on rows. Both throw Error for fields that do not suit.
class Mover {
 public:
  /// `decodings` may have an entry for each image, which is set if that is still encoded.
  Mover(std::shared_ptr<const Geometry> geometry, bool takes_batches,
        std::vector<std::optional<image::Decoding>> decodings);

  Schema schema_after(const Schema& input) const;

  void move(Element& row, Random& random, const AsEarlierOp& as_earlier_op) const;

 private:
  // These take the fields in the order of names_.

  /// Returns the size that the masks and the boxes belong to.
  image::Size check(std::span<const Field> fields) const;
  void check_image(const Field& field, const image::Size& size) const;
  void check_mask(const Field& field, const image::Size& size) const;
  Shape shape_after(const Shape& shape, const image::Size& size) const;

  /// Each call starts from the same generator, and so makes the same draws.
  image::Move choose(const image::Size& size, Random random) const;

  void move_field(const image::Move& move, bool is_mask, Tensor& pixels) const;
  void decode_and_move(image::EncodedFrames& frames, const image::Move& move,
                       const AsEarlierOp& as_earlier_op, Tensor& out) const;

  std::shared_ptr<const Geometry> geometry_;
  std::vector<std::string> names_;  // The images, the masks, the boxes, and what else is per box.
  std::size_t images_;
  std::size_t masks_end_;
  image::Sampling sampling_;
  bool takes_batches_;
  std::vector<std::optional<image::Decoding>> decodings_;
};

}  // namespace headrace
