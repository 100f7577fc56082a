#pragma once

#include <cstdio>

// jpeglib.h needs <cstdio> first.
#include <jpeglib.h>

namespace headrace::image {

// A HuffmanScan can stand in for libjpeg's reading of coefficients, in one decompressor at a time
// on each thread. libjpeg still makes the pixels, so they are the same. Anything that libjpeg
// should judge, such as damage, is reported as one of its errors.

/// Call it after jpeg_start_decompress() and any jpeg_crop_scanline(), with the columns that come
/// out. Returns false, having done nothing, unless the file has just one baseline scan, and is
/// large or has the same codes as the thread's last.
bool start_quick_scan(jpeg_decompress_struct& jpeg, JDIMENSION left, JDIMENSION width);

/// After the last row, and before jpeg_finish_decompress().
void finish_quick_scan(jpeg_decompress_struct& jpeg);

}  // namespace headrace::image
