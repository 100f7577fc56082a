#pragma once

// What lib/io/file.hpp, lib/io/file_sequence.hpp and lib/io/paths.hpp call for URLs. From the
// bottom up:
//
//   transfer     one request through libcurl: what its answers mean, and when to try again
//   download     the thread that runs all transfers
//   address, s3  the requests that URLs stand for, and listings
//   catalog      the size and version of every object that was listed or looked up
//   object_file, read_ahead   objects as files
//
// Without libcurl, absent.cpp stands for them all.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lib/io/file.hpp"
#include "lib/io/file_sequence.hpp"

namespace headrace::remote {

/// Asks the server afresh whether there is such an object, and if so whether it has an index.
/// Files opened later must be the version that it saw.
bool look_up(const std::string& url, bool with_index);

enum class Depth { this_folder, all_below };

/// The objects whose s3:// URLs start with `prefix`. They count as looked up, with their indexes.
std::vector<std::string> list(const std::string& prefix, Depth depth);

/// These ask the server only about an object that was never looked up.
bool exists(const std::string& url);
std::unique_ptr<File> open(const std::string& url);
std::unique_ptr<File> open_to_read_forwards(const std::string& url, std::int64_t offset);
std::shared_ptr<FileSequence> make_sequence(std::vector<FileExtent> extents,
                                            const FileSequenceOptions& options);

}  // namespace headrace::remote
