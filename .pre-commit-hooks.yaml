- id: archgen-check
  name: archgen check
  description: Fails if the generated headers are stale, edited, missing or orphaned.
  entry: archgen check
  language: python
  pass_filenames: false
  always_run: true
