# Both hooks take the whole change from git, so they need no file names. They always run, since pre-commit does not count a deleted file.
- id: shadowlens
  name: shadowlens
  description: Stop a commit that breaks something, in any file. pre-commit builds the program, and missing checkers are installed.
  entry: shadowlens check --staged --install-tools
  language: golang
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

- id: shadowlens-system
  name: shadowlens
  description: Stop a commit that breaks something, in any file, with the shadowlens that is on PATH.
  entry: shadowlens check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
