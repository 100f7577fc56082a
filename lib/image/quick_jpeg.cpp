#include "lib/image/quick_jpeg.hpp"

#include <jerror.h>

#include <memory>
#include <numeric>

#include "lib/image/huffman.hpp"

namespace headrace::image {
namespace {

/// Making the tables for new codes takes as long as they save on about this many bytes.
constexpr std::size_t least_scan_for_new_codes = std::size_t{16} << 10U;

/// How libjpeg's jpeg_entropy_decoder starts, in every release since 6b. Not all systems install
/// the header that has it.
struct EntropyMethods {
  void (*start_pass)(j_decompress_ptr jpeg);
  boolean (*decode_mcu)(j_decompress_ptr jpeg, JBLOCKROW* blocks);
};

/// Kept by each thread between images, most of which have the same codes.
struct QuickScan {
  std::array<HuffmanCode, NUM_HUFF_TBLS> dc_codes;
  std::array<HuffmanCode, NUM_HUFF_TBLS> ac_codes;
  HuffmanScan scan;
  std::size_t size = 0;

  // Counted in units.
  JDIMENSION column = 0;
  JDIMENSION first_wanted = 0;
  JDIMENSION end_of_wanted = 0;
};

QuickScan& quick_scan() {
  thread_local const auto scan = std::make_unique<QuickScan>();
  return *scan;
}

bool define_code(HuffmanCode& code, const JHUFF_TBL& table, bool is_ac) {
  const auto counts = std::span(table.bits).subspan<1>();
  return code.define(counts,
                     {table.huffval, std::accumulate(counts.begin(), counts.end(), std::size_t{0})},
                     is_ac);
}

/// With no blocks, libjpeg is skipping rows.
boolean read_quick_unit(j_decompress_ptr jpeg, JBLOCKROW* blocks) {
  QuickScan& quick = quick_scan();
  const bool is_wanted =
      blocks != nullptr && quick.column >= quick.first_wanted && quick.column < quick.end_of_wanted;
  if (++quick.column == jpeg->MCUs_per_row) quick.column = 0;
  std::array<JCOEF*, D_MAX_BLOCKS_IN_MCU> starts{};
  for (int i = 0; is_wanted && i < jpeg->blocks_in_MCU; ++i) starts[i] = *blocks[i];
  if (!quick.scan.read_unit(is_wanted ? starts.data() : nullptr)) ERREXIT(jpeg, JWRN_HUFF_BAD_CODE);
  return TRUE;
}

}  // namespace

bool start_quick_scan(jpeg_decompress_struct& jpeg, JDIMENSION left, JDIMENSION width) {
  if (jpeg.arith_code != 0 || jpeg_has_multiple_scans(&jpeg) != 0 || jpeg.Ss != 0 ||
      jpeg.Se != DCTSIZE2 - 1) {
    return false;
  }
  // libjpeg has checked the tables by now.
  QuickScan& quick = quick_scan();
  std::array<HuffmanScan::Block, D_MAX_BLOCKS_IN_MCU> unit{};
  bool has_new_codes = false;
  for (int i = 0; i < jpeg.blocks_in_MCU; ++i) {
    const jpeg_component_info& component = *jpeg.cur_comp_info[jpeg.MCU_membership[i]];
    const int dc = component.dc_tbl_no;
    const int ac = component.ac_tbl_no;
    has_new_codes |= define_code(quick.dc_codes[dc], *jpeg.dc_huff_tbl_ptrs[dc], false);
    has_new_codes |= define_code(quick.ac_codes[ac], *jpeg.ac_huff_tbl_ptrs[ac], true);
    unit[i] = {&quick.dc_codes[dc], &quick.ac_codes[ac],
               static_cast<std::size_t>(jpeg.MCU_membership[i]), component.component_needed != 0};
  }
  const std::string_view rest(reinterpret_cast<const char*>(jpeg.src->next_input_byte),
                              jpeg.src->bytes_in_buffer);
  if (has_new_codes && rest.size() < least_scan_for_new_codes) return false;
  quick.size =
      quick.scan.open(rest, std::span(unit).first(jpeg.blocks_in_MCU), jpeg.restart_interval);
  if (quick.size == 0) return false;

  const JDIMENSION blocks_across = jpeg.comps_in_scan == 1 ? 1 : jpeg.max_h_samp_factor;
  const JDIMENSION unit_width = blocks_across * DCTSIZE * jpeg.scale_num / jpeg.scale_denom;
  quick.column = 0;
  quick.first_wanted = left / unit_width;
  quick.end_of_wanted = (left + width + unit_width - 1) / unit_width;
  reinterpret_cast<EntropyMethods*>(jpeg.entropy)->decode_mcu = read_quick_unit;
  return true;
}

void finish_quick_scan(jpeg_decompress_struct& jpeg) {
  const QuickScan& quick = quick_scan();
  if (!quick.scan.is_at_end()) ERREXIT(&jpeg, JWRN_HUFF_BAD_CODE);
  jpeg.src->next_input_byte += quick.size;
  jpeg.src->bytes_in_buffer -= quick.size;
}

}  // namespace headrace::image
