# Tools include each other's headers by their path from here, as in "ocr/backend.hpp".
tool_headers = include_directories('.')

subdir('png')
subdir('terminal')
subdir('tiff')
subdir('typeset')
subdir('unicode')
if with_recordtool
  subdir('recordtool')
endif
if with_ocr
  subdir('ocr')
  subdir('ocrtool')
  subdir('bench')
endif
