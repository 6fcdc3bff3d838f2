# expect: spec.steps[0].http
# expect: set body or json, not both
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: http-body-and-json
spec:
  steps:
    - name: post
      http:
        url: https://example.com
        body: hello
        json: {text: hello}
