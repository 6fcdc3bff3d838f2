# expect: spec.pod.volumes[0].secret.defaultMode
# expect: should be less than or equal to 511
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: file-mode-past-int32
spec:
  pod:
    volumes:
      - name: keys
        secret: {secretName: keys, defaultMode: 99999999999}
  steps:
    - name: greet
      print: hello
