#include "python/native/ops.hpp"

#include <algorithm>
#include <headrace/queue.hpp>
#include <headrace/sources.hpp>
#include <headrace/tfds.hpp>

#include "ops/plan/by_name.hpp"
#include "python/native/arrays.hpp"

namespace headrace::python {
namespace {

using Given = const Argument&;
using In = const Dataset&;

// Functions

py::object call_on_copy(py::handle function, Element row) { return call(function, to_dict(row)); }

template <class Result>
std::function<Result(const Element&)> of_row(const Function& function) {
  return [function](const Element& row) {
    return function.use(
        [&](py::handle called) -> Result { return call_on_copy(called, row).cast<Result>(); });
  };
}

Dataset map_rows(In in, Given given) {
  const auto change = [function = given["function"].function()](Element& row, auto&... random) {
    row = function.use([&](py::handle called) {
      return to_element(call(called, to_dict(row), py::cast(Random(random))...));
    });
  };
  const MapOptions options{.schema = given["schema"].schema(),
                           .num_parallel_calls = given["num_parallel_calls"].small_integer()};
  if (given["random"].flag()) {
    return in.map(std::function<void(Element&, Random&)>(change), options);
  }
  return in.map(std::function<void(Element&)>(change), options);
}

Dataset group_rows(In in, Given given) {
  const auto reduce = [function = given["reduce"].function()](std::int64_t key, In window) {
    return function.use([&](py::handle called) -> Dataset {
      return call(called, py::int_(key), py::cast(window)).cast<Dataset>();
    });
  };
  return in.group_by_window(of_row<std::int64_t>(given["key"].function()), reduce,
                            given["window_size"].integer(), {.schema = given["schema"].schema()});
}

Dataset skip_errors(In in, Given given) {
  IgnoreErrorsOptions options{.max_errors = given["max_errors"].integer()};
  if (!given["on_error"].is_none()) {
    options.on_error = [function = given["on_error"].function().fatal()](const DataError& error) {
      function.use([&](py::handle called) { call(called, to_exception(error)); });
    };
  }
  return in.ignore_errors(options);
}

/// A generator that has raised is finished, so to skip its error would lose the rest in silence.
Dataset generate_rows(Given given) {
  const auto next = [advance = given["advance"].function().fatal(),
                     new_pass = share(given["new_pass"].object()), pass = Shared()]() mutable {
    return advance.use([&](py::handle called) -> std::optional<Element> {
      if (!pass) pass = share(call(new_pass.get()));
      const py::object row = call(called, py::handle(pass.get()));
      return row.is_none() ? std::optional<Element>() : to_element(row);
    });
  };
  return from_generator(next, given["schema"].schema());
}

// Options that several ops share

ShuffleOptions shuffle_options(Given given) {
  return {.seed = given["seed"].optional(&Argument::bits),
          .reshuffle_each_iteration = given["reshuffle_each_iteration"].flag()};
}

template <class Options>
Options padding_options(Given given) {
  return {.padded_shapes = given["padded_shapes"].by_field(&Argument::shape),
          .padding_values = given["padding_values"].padding_values(),
          .drop_remainder = given["drop_remainder"].flag(),
          .add_lengths = given["add_lengths"].flag()};
}

Dataset read_files(Dataset (*source)(const Paths&, const FileOptions&), Given given) {
  const Paths paths = given["paths"].list(&Argument::bytes);
  const FileOptions options{.num_parallel_reads = given["num_parallel_reads"].integer(),
                            .shuffle_files = given["shuffle_files"].flag()};
  return run_interruptibly<Dataset>([=] { return source(paths, options); });
}

Dataset read_tfds(Given given) {
  const TfdsOptions options{.fields = given["fields"].list(&Argument::text),
                            .decode_images = given["decode_images"].flag(),
                            .num_parallel_reads = given["num_parallel_reads"].integer(),
                            .shuffle_files = given["shuffle_files"].flag()};
  return run_interruptibly<Dataset>(
      [options, folder = given["folder"].bytes(), split = given["split"].text()] {
        return tfds(folder, split, options);
      });
}

Dataset bucket_rows(In in, Given given) {
  auto options = padding_options<BucketOptions>(given);
  options.pad_to_bucket_boundary = given["pad_to_bucket_boundary"].flag();
  options.max_padded_values = given["max_padded_values"].optional(&Argument::integer);
  options.max_age = given["max_age"].optional(&Argument::integer);
  return in.bucket_by_sequence_length(
      given["field"].text(), given["bucket_boundaries"].list(&Argument::integer),
      given["bucket_batch_sizes"].list(&Argument::integer), options);
}

Dataset pack_rows(In in, Given given) {
  return in.pack(given["fields"].list(&Argument::text), given["length"].integer(),
                 {.method = given["method"].one_of<PackMethod>({"best_fit", "concatenate"}),
                  .buffer_size = given["buffer_size"].integer(),
                  .padding_values = given["padding_values"].padding_values()});
}

// One binding serves each table. One for each op would take pybind11 many times as long to compile.

template <class Signature>
struct Named {
  std::string_view name;
  Signature* make;
};

constexpr Named<Dataset(Given)> named_sources[] = {
    {"tfrecord", [](Given given) { return read_files(tfrecord, given); }},
    {"tfds", read_tfds},
    {"text_lines", [](Given given) { return read_files(text_lines, given); }},
    {"list_files",
     [](Given given) {
       const Paths paths = given["paths"].list(&Argument::bytes);
       return run_interruptibly<Dataset>([paths] { return list_files(paths); });
     }},
    {"range",
     [](Given given) {
       return range(given["start"].integer(), given["stop"].integer(), given["step"].integer());
     }},
    {"from_tensors", [](Given given) { return from_tensors(given["element"].element()); }},
    {"from_tensor_slices",
     [](Given given) { return from_tensor_slices(given["tensors"].element()); }},
    {"from_generator", generate_rows},
    {"from_queue",
     [](Given given) { return from_queue(given["queue"].object().cast<const Queue&>()); }},
    {"zip", [](Given given) { return zip(given["datasets"].list(&Argument::dataset)); }},
    {"sample_from_datasets",
     [](Given given) {
       return sample_from_datasets(
           given["datasets"].list(&Argument::dataset),
           {.weights = given["weights"].list(&Argument::number),
            .seed = given["seed"].optional(&Argument::bits),
            .stop_on_empty_dataset = given["stop_on_empty_dataset"].flag(),
            .weight_by = given["weight_by"].optional(&Argument::text).value_or("")});
     }},
};

constexpr Named<Dataset(In, Given)> named_ops[] = {
    // Order and number
    {"global_shuffle",
     [](In in, Given given) { return in.global_shuffle(shuffle_options(given)); }},
    {"shuffle",
     [](In in, Given given) {
       return in.shuffle(given["buffer_size"].integer(), shuffle_options(given));
     }},
    {"repeat",
     [](In in, Given given) {
       return in.repeat(given["count"].optional(&Argument::integer).value_or(-1));
     }},
    {"take", [](In in, Given given) { return in.take(given["count"].integer()); }},
    {"skip", [](In in, Given given) { return in.skip(given["count"].integer()); }},
    {"shard",
     [](In in, Given given) {
       return in.shard(given["num_shards"].integer(), given["index"].integer());
     }},
    {"filter",
     [](In in, Given given) { return in.filter(of_row<bool>(given["keep"].function())); }},
    {"split",
     [](In in, Given given) {
       const auto [rest, fraction] =
           in.split(given["fraction"].number(),
                    {.key = given["key"].optional(&Argument::text).value_or("")});
       return given["is_fraction"].flag() ? fraction : rest;
     }},
    {"concatenate", [](In in, Given given) { return in.concatenate(given["other"].dataset()); }},
    {"ignore_errors", skip_errors},
    {"shard_by_rank",
     [](In in, Given given) {
       return in.shard_by_rank(
           given["rank"].rank(), given["remainder"].remainder(),
           {.global_batch_size = given["global_batch_size"].optional(&Argument::integer)});
     }},
    {"slice_by_rank",
     [](In in, Given given) {
       return in.slice_by_rank(given["rank"].rank(), given["remainder"].remainder());
     }},

    // Changing rows. Those that take no function are found by their names.
    {"map", map_rows},

    // Batches
    {"batch",
     [](In in, Given given) {
       return in.batch(given["batch_size"].integer(),
                       {.drop_remainder = given["drop_remainder"].flag()});
     }},
    {"padded_batch",
     [](In in, Given given) {
       return in.padded_batch(given["batch_size"].integer(),
                              padding_options<PaddedBatchOptions>(given));
     }},
    {"bucket_by_sequence_length", bucket_rows},
    {"steps",
     [](In in, Given given) {
       return in.steps({given["windows"].by_field(&Argument::step_window), given["prefix"].text()});
     }},
    {"pack", pack_rows},
    {"unbatch", [](In in, Given /*given*/) { return in.unbatch(); }},
    {"window",
     [](In in, Given given) {
       return in.window(given["size"].integer(),
                        {.shift = given["shift"].optional(&Argument::integer),
                         .stride = given["stride"].integer(),
                         .drop_remainder = given["drop_remainder"].flag()});
     }},

    // Datasets of datasets
    {"group_by_window", group_rows},
    {"flat_map",
     [](In in, Given given) {
       return in.flat_map(of_row<Dataset>(given["expand"].function()),
                          {.schema = given["schema"].schema()});
     }},
    {"interleave",
     [](In in, Given given) {
       return in.interleave(of_row<Dataset>(given["expand"].function()),
                            given["cycle_length"].integer(),
                            {.block_length = given["block_length"].integer(),
                             .parallel = given["parallel"].flag(),
                             .schema = given["schema"].schema()});
     }},

    // Speed
    {"prefetch",
     [](In in, Given given) {
       const Argument size = given["buffer_size"];
       return size.is_none() ? in.prefetch() : in.prefetch(size.integer());
     }},
    {"cache",
     [](In in, Given given) { return in.cache({.max_bytes = given["max_bytes"].integer()}); }},
};

class PythonCall final : public Call {
 public:
  explicit PythonCall(Given given) : given_(given) {}

  bool has(const char* name) const override { return !given_[name].is_none(); }
  bool flag(const char* name) const override { return given_[name].flag(); }
  std::int64_t integer(const char* name) const override { return given_[name].integer(); }
  int small_integer(const char* name) const override { return given_[name].small_integer(); }
  double number(const char* name) const override { return given_[name].number(); }
  std::string text(const char* name) const override { return given_[name].text(); }
  DType dtype(const char* name) const override { return given_[name].dtype(); }
  Shape shape(const char* name) const override { return given_[name].shape(); }
  Tensor tensor(const char* name) const override { return given_[name].tensor(); }
  Features features(const char* name) const override { return given_[name].features(); }

  std::vector<int> small_integers(const char* name) const override {
    return given_[name].list(&Argument::small_integer);
  }

  std::vector<float> numbers(const char* name) const override {
    return given_[name].list<double, float>(&Argument::number);
  }

  std::vector<std::string> texts(const char* name) const override {
    return given_[name].list(&Argument::text);
  }

 private:
  Given given_;
};

const auto& find_named(const auto& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, [](const auto& entry) { return entry.name; });
  if (found == std::end(table)) throw py::key_error(std::string(name));
  return *found;
}

}  // namespace

Dataset make_source(std::string_view name, const Argument& given) {
  return find_named(named_sources, name).make(given);
}

Dataset apply_op(const Dataset& input, std::string_view name, const Argument& given) {
  if (const ByName::Apply apply = ByName::find(name)) return apply(input, PythonCall(given));
  return find_named(named_ops, name).make(input, given);
}

}  // namespace headrace::python
