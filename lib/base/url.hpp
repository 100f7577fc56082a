#pragma once

// What the text of a path tells, also in a build that cannot read URLs.

#include <string>
#include <string_view>

namespace headrace {

/// Only those of ASCII change, whatever the locale.
std::string in_small_letters(std::string_view text);

/// What comes before "://", in small letters. Empty for a local path.
std::string scheme_of(std::string_view path);

inline bool is_url(std::string_view path) { return !scheme_of(path).empty(); }

/// Whether it starts with s3:// or gs://.
bool is_bucket_url(std::string_view path);

/// The "?..." or "#..." that ends a URL. A bucket's URL has none, as its key may hold any
/// character.
std::string_view query_of(std::string_view path);

/// The path for messages and origins: a URL without its user name, password and query.
std::string without_secrets(std::string_view path);

/// Whether it could name a bucket, a region or an error, and so is safe in a URL or a message.
bool is_plain_name(std::string_view name);

/// Of a file or a folder in this one.
std::string path_in(std::string_view folder, std::string_view name);

/// Of the index that a file may have beside it.
std::string index_path(std::string_view path);

}  // namespace headrace
