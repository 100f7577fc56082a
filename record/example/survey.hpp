#pragma once

#include <cstdint>
#include <headrace/error.hpp>
#include <headrace/feature.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/example/example.pb.h"

namespace headrace {

/// Works out the features that would parse all the records that it is shown, and lose nothing.
class FeatureSurvey {
 public:
  struct Proposal {
    Features features;  ///< In name order. Of a SequenceExample, its context.
    Features sequence;

    /// A sentence on each feature that is left out, since it has more than one type.
    std::vector<std::string> conflicts;
  };

  /// The origin's file name must outlive this. Throws Error past 100,000 features.
  void add(const proto::SequenceExample& record, const Origin& origin);

  /// A feature is fixed if every record has it, with one number of values, and otherwise varlen.
  Proposal propose() const;

 private:
  struct Seen {
    void add(const proto::Feature& feature, const Origin& origin);

    std::int64_t records = 0;
    std::map<DType, Origin> first_of_type;
    std::optional<int> length;
    bool length_varies = false;
  };
  using SeenByName = std::map<std::string, Seen>;

  Features features_for(const SeenByName& all, std::vector<std::string>& conflicts) const;

  std::int64_t records_ = 0;
  SeenByName features_;
  SeenByName feature_lists_;
};

}  // namespace headrace
