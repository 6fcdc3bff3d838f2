# expect: spec.finally
# expect: step clean has a longer timeout than the workflow
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: step-timeout-above-workflow-in-finally
spec:
  timeout: 10m
  finally:
    - name: clean
      timeout: 11m
      bash: make clean
  steps:
    - name: greet
      print: hello
