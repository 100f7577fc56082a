#include <fmt/format.h>
#include <sched.h>

#include <csignal>

#include "ocr/model/model_file.hpp"
#include "tests/tools/ocr/cli/training_shop.hpp"
#include "tests/tools/ocr/data/toy_lines.hpp"
#include "tests/tools/ocr/problems.hpp"

namespace headrace::ocrtool {
namespace {

// Shared memory and loopback alone, on any number of cores and as any user. Open MPI leaks, and the
// sanitizers cannot see its own locks, so ranks that are threads cover those in tests/ocr/.
constexpr const char* launcher =
    "env ASAN_OPTIONS=detect_leaks=0 "
    "TSAN_OPTIONS=ignore_noninstrumented_modules=1:detect_deadlocks=0 "
    "mpirun --allow-run-as-root --oversubscribe --timeout 120 --mca plm isolated "
    "--mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader --mca mpi_yield_when_idle 1 "
    "--mca btl_vader_single_copy_mechanism none --mca odls_base_sigkill_timeout 0";

const std::string endless = "--max-steps 1000000 --patience 0 ";

std::size_t times_said(const std::string& text, std::string_view words) {
  std::size_t times = 0;
  for (auto at = text.find(words); at != std::string::npos; at = text.find(words, at + 1)) ++times;
  return times;
}

/// All ranks but the chief work in the folder "far", which has its own copy of the records.
class JobShop : public TrainingShop {
 public:
  JobShop() { shell("mkdir far; cp train valid far"); }

  /// The command for a job. In `flags` and `prefix`, $rank is the rank.
  std::string job(int ranks, const std::string& flags, const std::string& prefix = "") const {
    testing::write_file(*this / "rank.sh",
                        fmt::format("rank=$OMPI_COMM_WORLD_RANK; echo $$ >pid$rank\n"
                                    "[ $rank = 0 ] || cd far\nexec {} ocrtool {}",
                                    prefix, command(flags)));
    return fmt::format("{} -n {} --bind-to none sh rank.sh", launcher, ranks);
  }

  /// The result of a job that must succeed, and says each of these things once.
  nlohmann::json finish(const std::string& job,
                        const std::vector<std::string>& sayings = {}) const {
    const Outcome outcome = shell(job);
    CAPTURE(outcome.errors);
    REQUIRE(outcome.status == 0);
    for (const std::string& words : sayings)
      CHECK_MESSAGE(times_said(outcome.errors, words) == 1, words);
    return nlohmann::json::parse(outcome.output);  // Two results would not parse.
  }

  void fails(const std::string& job, int status, const char* words) const {
    const Outcome outcome = shell(job);
    CAPTURE(outcome.errors);
    CHECK(outcome.status == status);
    CHECK(outcome.output.empty());
    CHECK(times_said(outcome.errors, "ocrtool: ") == 1);
    CHECK(times_said(outcome.errors, words) == 1);
  }

  void signal_rank(int rank, int signal) const {
    REQUIRE(kill(std::stoi(read(fmt::format("pid{}", rank))), signal) == 0);
  }

  double distance_from(const std::string& directory) const {
    return ocr::reference::worst_error(
        ocr::load_model(*this / "m/last.safetensors").weights,
        ocr::load_model(*this / (directory + "/last.safetensors")).weights);
  }
};

TEST_CASE("A plain run never starts MPI, and the libraries do not link it") {
  const TrainingShop shop;
  // MPI could not start with this.
  const std::string run = "OMPI_MCA_pml=none ocrtool " + TrainingShop::command("--max-steps 1");
  CHECK(shop.shell(run).status == 0);
  CHECK(shop.shell("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0 " + run).status == 0);

  const std::string loaded = shop.shell(fmt::format("cat /proc/{}/maps", getpid())).output;
  CHECK(times_said(loaded, "libc.so") > 0);
  CHECK(times_said(loaded, "libmpi") == 0);
}

TEST_CASE("Ranks that cannot be joined say so, and train nothing") {
  const TrainingShop shop;
  const auto refuses = [&](const std::string& start, const char* words) {
    const Outcome outcome = shop.shell(start + " " + TrainingShop::command("--max-steps 1"));
    CHECK(outcome.status == 1);
    CHECK(outcome.errors.c_str() == doctest::Contains(words));
    CHECK(shop.names("").empty());
  };
  refuses("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2 PMIX_RANK=0 ocrtool-without-mpi",
          "one of 2 ranks, but this build has no MPI");
  const char* reason = HEADRACE_HAS_MPI ? "one of 3 ranks, but MPI cannot join" : "has no MPI";
  refuses("RANK=0 WORLD_SIZE=3 ocrtool", reason);
  refuses("SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=3 ocrtool", reason);
  refuses("PMI_RANK=0 PMI_SIZE=3 MPI_LOCALNRANKS=3 ocrtool", reason);
}

TEST_SUITE("mpirun") {
  TEST_CASE("2 ranks give the weights of 1, and the chief alone writes and prints") {
    const JobShop shop;
    std::vector<Example> lines = toy_examples(22, 1);
    lines[5] = ocr::toy::example("crowded.png", "a", "abcabcabcabcabcabcabc");
    shop.shell("rm train valid");
    shop.write_records("train", lines);
    shop.write_records("valid", toy_examples(9, 2));
    shop.shell("cp train valid far");
    const std::string flags = "--max-steps 30 --valid-steps 10";
    const nlohmann::json alone = shop.train(flags, "", "alone");

    cpu_set_t cores;
    REQUIRE(sched_getaffinity(0, sizeof cores, &cores) == 0);
    const nlohmann::json together = shop.finish(
        shop.job(2, flags),
        {"Training 1 x", "2 ranks share each batch of 4 lines", "crowded.png", "step 20 ",
         fmt::format("(CPU, {} thread", std::max(CPU_COUNT(&cores) / 2, 1))});
    CHECK(shop.distance_from("alone") < 1e-4);
    for (const char* key : {"steps", "epochs", "model_step", "valid_cer", "skipped_lines"}) {
      CHECK(together.at(key) == alone.at(key));
    }
    CHECK(shop.events() == shop.events("alone"));
    CHECK(shop.names("", "far") == std::vector<std::string>{"train", "valid"});
  }

  TEST_CASE("The manual's job runs, at a smaller size") {
    const JobShop shop;
    const std::string manual = testing::read_file(HEADRACE_DOCS "/training.md");
    const std::size_t first = manual.find("\nmpirun ") + std::string_view("\nmpirun").size();
    const std::string arguments = manual.substr(first, manual.find('\n', first) - first);
    shop.shell("mkdir data; cp train data");
    shop.finish(launcher + arguments + tiny_model + "--max-steps 1 --json",
                {"2 ranks share each batch"});
  }

  TEST_CASE("A job whose rank is killed ends, and resumes with other numbers of ranks") {
    const JobShop shop;
    // At a constant rate, the limit has no say in the weights.
    const std::string flags = "--schedule constant --optimizer momentum --checkpoint-steps 5 ";
    Background first(shop, shop.job(2, flags + endless));
    REQUIRE(first.wait_until([&] { return shop.saved_step() > 0; }));
    shop.signal_rank(1, SIGKILL);
    CHECK(first.wait() == 128 + SIGKILL);

    const std::int64_t saved = shop.saved_step();
    const auto until = [&](int more) {
      return fmt::format("{} --patience 0 --max-steps {}", flags, saved + more);
    };
    shop.finish(shop.job(5, until(4)),
                {fmt::format("Continuing from step {},", saved),
                 "the number of ranks was 2, and is now 5", "leaves 1 rank with nothing"});
    shop.train(until(8), "the number of ranks was 5, and is now 1");
    shop.finish(shop.job(3, until(12)));
    shop.train(until(12), "", "unbroken");
    CHECK(shop.distance_from("unbroken") < 1e-4);
  }

  TEST_CASE("The others may have the records under other names, and need no model to start from") {
    const JobShop shop;
    shop.train("--max-steps 1", "", "base");
    shop.shell("cp train more0; cp train far/more1");
    const std::string flags = "--train more$rank --init-from base --max-steps ";
    shop.finish(shop.job(2, flags + "2"), {"Starting from base"});
    CHECK(shop.finish(shop.job(2, flags + "4"), {"Continuing from step 2"}).at("steps") == 4);
  }

  TEST_CASE("A signal to one rank or to all saves the run, and ends them all by it") {
    const JobShop shop;
    const auto stop = [&](const std::vector<int>& ranks, int signal) {
      const std::int64_t before = shop.saved_step();
      const std::size_t files = shop.names("tfevents").size();
      Background job(shop, shop.job(2, endless + "--valid-steps 1000000 --checkpoint-seconds 1e6"));
      REQUIRE(job.wait_until([&] { return shop.names("tfevents").size() > files; }));
      for (const int rank : ranks) shop.signal_rank(rank, signal);
      CHECK(job.wait() == 128 + signal);
      CHECK(times_said(shop.read(".background"), "Stopped and saved at step") == 1);
      CHECK(shop.saved_step() > before);
    };
    stop({1}, SIGTERM);
    stop({0, 1}, SIGINT);
  }

  TEST_CASE("Ranks agree on limits and checkpoints by time, and the chief warns of idle cores") {
    const JobShop shop;
    cpu_set_t cores;
    REQUIRE(sched_getaffinity(0, sizeof cores, &cores) == 0);
    std::vector<std::string> sayings{"(CPU, 1 thread)"};
    if (CPU_COUNT(&cores) > 1) sayings.emplace_back("the ranks are bound to 1 of");
    const nlohmann::json result =
        shop.finish(shop.job(2, "--max-seconds 0.1 --checkpoint-seconds 0.001 --keep-checkpoints 2",
                             fmt::format("taskset -c {}", sched_getcpu())),
                    sayings);
    CHECK(result.at("seconds") >= 0.1);
    CHECK(shop.names("checkpoint").size() == (result.at("steps") > 1 ? 2 : 1));
  }

  TEST_CASE("An error at the start, on any rank, ends the job with one message") {
    const JobShop shop;
    shop.fails(shop.job(3, "--hiden 4"), 2, "--hiden");
    shop.fails(shop.job(2, "--seed $rank"), 1, "--seed is 1 here, and 0 there");
    shop.shell("rm far/train");
    shop.fails(shop.job(3, ""), 1, "train: ");
    shop.write_records("far/train", toy_examples(21, 1));
    shop.fails(shop.job(2, ""), 1, "--train is 21 lines with checksum");
    CHECK(shop.names("").empty());

    Background other(shop, "ocrtool " + TrainingShop::command(endless + "--threads 1"));
    REQUIRE(other.wait_until([&] { return !shop.names("tfevents").empty(); }));
    shop.fails(shop.job(2, ""), 1, "m is in use by another trainer");
  }

  TEST_CASE("An error on one rank in mid-run ends the job, and names that rank") {
    const JobShop shop;
    Background job(shop, shop.job(2, endless + "--valid-steps 5"));
    REQUIRE(job.wait_until([&] { return shop.saved_step() > 0; }));
    shop.shell("echo 'These are no longer records.' >far/other; mv far/other far/valid");
    CHECK(job.wait() == 1);
    const std::string said = shop.read(".background");
    CAPTURE(said);
    CHECK(times_said(said, "ocrtool: ") == 1);
    CHECK(times_said(said, "ocrtool: rank 1 on ") == 1);
  }
}

}  // namespace
}  // namespace headrace::ocrtool
