# These run in the programs of tests/gpu/, on the emulator and on a card.
kernel_test_sources = files('backend_test.cpp', 'ctc_test.cpp', 'primitives_test.cpp')
device_test_source = files('device_test.cpp')
primitives_probe = files('primitives_probe.cu')
emulated_kernels = files('emulated_kernels.cpp')
