subdir('terminal')
if with_recordtool
  subdir('recordtool')
endif
if with_ocr
  subdir('ocr')
endif
