# Overlays inherit this, so their images field reaches RUNNER_IMAGE too.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
