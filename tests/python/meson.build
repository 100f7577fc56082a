python_test = {
  'depends': python_package,
  'env': {'PYTHONPATH': python_path, 'PYTHONDONTWRITEBYTECODE': '1'},
  'workdir': meson.current_source_dir(),
  'timeout': 600,
}
python_test_runner = files('run.py')

test('python', python, args: python_test_runner, kwargs: python_test)
test('python-torch', python, args: [python_test_runner, 'torch'], kwargs: python_test)
test('python-tensorflow', python, args: [python_test_runner, 'tensorflow'], kwargs: python_test)
