foreach name : [
  '__init__.py',
  '_callers.py',
  '_epoch_log.py',
  '_job.py',
  '_lightning.py',
  '_loader.py',
  '_transfers.py',
  '_workers.py',
]
  python.install_sources(name, subdir: 'headrace/torch')
  python_package += import('fs').copyfile(name)
endforeach
