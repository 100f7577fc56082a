# Tools include each other's headers by their path from here, as in "ocr/backend.hpp".
tool_headers = include_directories('.')

subdir('png')
subdir('terminal')
subdir('typeset')
subdir('unicode')
if with_recordtool or with_python
  subdir('sheet')
endif
if with_tools
  subdir('tiff')
  subdir('pages')
endif
if with_recordtool
  subdir('recordtool')
endif
if with_ocr
  subdir('ocr')
  subdir('ocrtool')
  subdir('bench')
endif
