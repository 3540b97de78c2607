# After `pre-commit install --hook-type pre-commit --hook-type pre-push`, these use the opgen on your PATH.
repos:
  - repo: local
    hooks:
      - id: opgen-render
        name: the generated sources are up to date
        entry: "opgen render --check"
        language: system
        pass_filenames: false
        always_run: true
        stages: [pre-commit]
      - id: opgen-test
        name: the operators pass on the simulator
        entry: "opgen test --jobs"
        language: system
        pass_filenames: false
        always_run: true
        stages: [pre-push]
