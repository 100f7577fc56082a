#pragma once

// Everything but <headrace/op.hpp>, for writing your own ops, and <headrace/gpu.hpp>.

#include <headrace/checksum.hpp>
#include <headrace/coordinator.hpp>
#include <headrace/credentials.hpp>
#include <headrace/dataset.hpp>
#include <headrace/pipeline.hpp>
#include <headrace/queue.hpp>
#include <headrace/queue_runner.hpp>
#include <headrace/record.hpp>
#include <headrace/replace_file.hpp>
#include <headrace/sources.hpp>
#include <headrace/tfds.hpp>
#include <headrace/threads.hpp>
#include <headrace/version.hpp>
