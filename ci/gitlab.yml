# Needs the variables DIFF_REVIEW_SOURCE (this project's clone address), GITLAB_TOKEN and a model key.
# DIFF_REVIEW_REF pins a tag or a commit. DIFF_REVIEW_RELEASES says where a mirror's releases are.
diff-review:
  image: rust:1.95
  # GitLab makes no pipeline of `.post` jobs alone, so this job only joins those that hold the project's own jobs.
  # A pipeline of its own would take their place under "Pipelines must succeed".
  stage: .post
  needs: []
  # A project's `before_script`, services and cache are for its own jobs.
  inherit:
    default: [tags, retry, timeout, interruptible]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
    # A merge request that is opened later is gated by this pipeline, and starts no other.
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_COMMIT_REF_PROTECTED != "true"
  resource_group: diff-review-$CI_COMMIT_REF_SLUG
  variables:
    GIT_DEPTH: 0
  script:
    # Outside the checkout, whose toolchain and cargo settings belong to the change under review.
    - clone=$(mktemp -d)
    # The job's token opens a private mirror, and is offered only to this GitLab.
    - login='!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f'
    - git -c "credential.$CI_SERVER_URL.helper=$login" clone --quiet "$DIFF_REVIEW_SOURCE" "$clone"
    - git -C "$clone" checkout --quiet "${DIFF_REVIEW_REF:-HEAD}" --
    - sh "$clone/install.sh" --no-hook
    - diff-review post --output gitlab=code-quality.json
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
