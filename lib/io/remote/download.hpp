#pragma once

#include <memory>
#include <string>

#include "lib/base/storage_error.hpp"
#include "lib/io/remote/request.hpp"

namespace headrace::remote {

/// An S3 bucket was asked in another region than its own.
class WrongRegion : public StorageError {
 public:
  WrongRegion(std::string_view path, const Reply& reply)
      : StorageError(path, reply.failure), region_(std::make_shared<std::string>(reply.region)) {}

  const std::string& region() const { return *region_; }

 private:
  std::shared_ptr<const std::string> region_;
};

/// A request that runs in the background from construction on, and is abandoned on destruction.
/// Any thread may call it.
///
/// One thread runs all of a process's downloads, over connections that it keeps. It ends when it
/// has long been idle, and at exit. A forked child gets a thread and connections of its own.
class Download {
 public:
  explicit Download(Request request);
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download();

  /// Waits for the reply, which may be a failure. Throws Cancelled if it is interrupted.
  const Reply& wait() const;

  /// The same, but throws StorageError for a failure.
  const std::string& body() const;

  /// Whether it has failed, or was left behind unfinished by a fork.
  bool is_lost() const;

  struct Job;

 private:
  std::shared_ptr<Job> job_;
};

/// For the downloads that start later. Tests shorten it.
void set_patience(const Patience& patience);

}  // namespace headrace::remote
