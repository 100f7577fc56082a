python_test_environment = {'PYTHONPATH': python_path, 'PYTHONDONTWRITEBYTECODE': '1'}
if not with_curl
  python_test_environment += {'HEADRACE_WITHOUT_CURL': '1'}
endif
if get_option('default_library') == 'shared'
  python_test_environment += {'HEADRACE_SHARED_LIBRARY': headrace.full_path()}
endif
python_test = {
  'depends': [headrace, python_package],
  'env': python_test_environment,
  'workdir': meson.current_source_dir(),
  'timeout': 600,
}
python_test_runner = files('run.py')

test('python', python, args: python_test_runner, kwargs: python_test)
test('python-torch', python, args: [python_test_runner, 'torch'], kwargs: python_test)
test('python-tensorflow', python, args: [python_test_runner, 'tensorflow'], kwargs: python_test)
test('python-vendors', python, args: [python_test_runner, 'vendors'], kwargs: python_test)
