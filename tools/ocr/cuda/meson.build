subdir('kernels')

ocr_cuda_options = {'build_by_default': false, 'dependencies': [fmt, ocr_core_dep]}
ocr_device_sources = files('device.cpp', 'trial.cpp')

# This lacks the kernels and the runtime, so that the tests can supply them on their emulator.
ocr_cuda = static_library(
  'ocr-cuda',
  'backend.cpp',
  'batch.cpp',
  'feed.cpp',
  'network.cpp',
  ocr_device_sources,
  kwargs: ocr_cuda_options,
)
ocr_cuda_absent = static_library(
  'ocr-cuda-absent',
  'absent.cpp',
  ocr_device_sources,
  kwargs: ocr_cuda_options,
)

# The recogniser on whichever devices this build has.
if have_cuda
  ocr_dep = declare_dependency(
    link_with: [ocr_cuda, ocr_cuda_kernels],
    dependencies: [headrace_gpu_dep, ocr_core_dep],
  )
else
  ocr_dep = declare_dependency(link_with: ocr_cuda_absent, dependencies: ocr_core_dep)
endif
