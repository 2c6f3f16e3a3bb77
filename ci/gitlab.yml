# Says what a merge request breaks. docs/pull-requests.md has the variables that it reads.
codegraph:
  image: python:3.13
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  before_script:
    - |
      : "${CODEGRAPH_INSTALL:?must be what pip installs codegraph from, such as git+URL@COMMIT}"
      venv=$(mktemp -d)
      # -I keeps the merge request's own venv.py or pip.py from running.
      python3 -I -m venv "$venv"
      "$venv/bin/python" -I -m pip install --quiet -- "$CODEGRAPH_INSTALL"
      PATH="$venv/bin:$PATH"
  script:
    - |
      # A link of either name in the merge request would lead the reports elsewhere.
      rm -f codegraph-quality.json codegraph-report.md
      if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
        echo "The checkout is shallow. Set 'GIT_DEPTH: 0' for this job."
      fi
      # In a fork's pipeline, origin is the fork.
      remote=origin
      if [ "$CI_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        remote="$CI_MERGE_REQUEST_PROJECT_URL.git"
      fi
      if [ "${CODEGRAPH_TRUST_RULES:-}" = true ]; then export CODEGRAPH_SYNC_TRUST="$remote"; fi
      if [ -z "${CODEGRAPH_SERVER:-}" ] && ! codegraph sync "$remote" --pull; then
        echo "The team's memory could not be pulled, so its rules were not checked."
      fi

      head="${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      change="--diff=$CI_MERGE_REQUEST_DIFF_BASE_SHA...$head"
      quality=$(codegraph check "$change" --fail-on=never --format=gitlab)
      report=$(codegraph check "$change" --fail-on=never --format=markdown)
      printf '%s\n' "$quality" >codegraph-quality.json
      printf '%s\n' "$report" >codegraph-report.md
      codegraph check "$change" --all ${CODEGRAPH_FAIL_ON:+"--fail-on=$CODEGRAPH_FAIL_ON"}
  artifacts:
    when: always
    expose_as: codegraph report
    paths: [codegraph-report.md]
    reports:
      codequality: codegraph-quality.json
