#pragma once

// The release of these headers. The build checks it against the one in meson.build.

#define HEADRACE_VERSION "0.2.0"
#define HEADRACE_VERSION_MAJOR 0
#define HEADRACE_VERSION_MINOR 2
#define HEADRACE_VERSION_PATCH 0
