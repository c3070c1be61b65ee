- id: field-test-check
  name: field-test check
  description: Run the setup steps in the package's docs against the build that would be published.
  entry: field-test check
  language: python
  pass_filenames: false
  require_serial: true
