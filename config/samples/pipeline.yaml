# Fetches a Python project, builds it, runs two test suites at once, and returns the build's checksum.
# The steps share their files through a workspace.
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: pipeline
spec:
  inputs:
    - {name: source, required: true, pattern: "https?://.+", description: The address of a zip file with app/ and tests/}
  workspace: {size: 1Gi}
  pod: {runAsUser: 1000}
  steps:
    - name: fetch
      env: [{name: SOURCE, value: "${{ inputs.source }}"}]
      python: |
        import os, urllib.request, zipfile
        path, _ = urllib.request.urlretrieve(os.environ["SOURCE"])
        zipfile.ZipFile(path).extractall(os.environ["WORKSPACE"])
    - name: build
      image: docker.io/library/python:3-slim
      bash: |
        cd "$WORKSPACE"
        python3 -m zipapp app --output app.pyz
        sha256sum app.pyz | cut -d ' ' -f 1 > "$OUTPUT"
    - name: unit
      needs: [build]
      timeout: 10m
      image: docker.io/library/python:3-slim
      bash: cd "$WORKSPACE"; PYTHONPATH=app.pyz python3 -m unittest discover tests/unit
    - name: integration
      needs: [build]
      timeout: 10m
      image: docker.io/library/python:3-slim
      bash: cd "$WORKSPACE"; PYTHONPATH=app.pyz python3 -m unittest discover tests/integration
  output:
    sha256: ${{ steps.build.output }}
