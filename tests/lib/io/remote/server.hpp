#pragma once

#include <cstdint>
#include <functional>
#include <headrace/headrace.hpp>
#include <string>

#include "lib/io/remote/request.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {

/// A scratch folder that server.py serves on the loopback address, as s3://data/, as gs://data/
/// and over HTTP. It clears the stores' and proxies' variables, points them at itself, and makes
/// pauses short. The PATH has only what install() puts there, so no vendor's real command can run.
/// There can be one at a time.
class Server : public ScratchFolder {
 public:
  Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Gives one of server.py's commands, and returns its answer.
  std::string tell(const std::string& command) const;

  /// The highest that one of its counts has been since it was last taken.
  std::int64_t take(const std::string& count) const { return std::stoll(tell("take " + count)); }

  void wait_for(const std::string& count, const std::function<bool(std::int64_t)>& condition) const;

  /// Writes NAME-00000-of-0000N.tfrecord and its siblings with their indexes, and returns all
  /// their records. The size of each is up to `largest`.
  Payloads write_shards(const std::string& name, int files, int records, int largest) const;

  /// Puts a shell script on the PATH. In it, $n counts the calls of all such scripts, from 1.
  void install(const std::string& command, const std::string& script) const;

  /// A line for each call of those.
  std::string calls_of_commands() const { return read_file(commands_ / "calls"); }

  const std::string& port() const { return port_; }
  std::string http(const std::string& name) const;

 private:
  std::string port_;
  ScratchFolder commands_;
};

/// Sets a variable, or with no value removes it.
void set_variable(const char* name, const std::string& value = {});

/// The usual number of tries, with hardly a pause.
remote::Patience hasty();

/// Checks that a text has none of the server's address, credentials and region.
void check_has_no_secret(const std::string& text);

/// Checks that `pipeline` of a URL gives the rows that it gives of the same files on the disk, also
/// when it resumes from a position that was saved over the other.
void check_same_as_local(const Server& server, const std::string& pattern,
                         const std::function<Dataset(const std::string&)>& pipeline,
                         const std::string& bucket = "s3://data/");

}  // namespace headrace::testing
