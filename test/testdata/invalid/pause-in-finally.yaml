# expect: unknown field "spec.finally[0].wait"
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: pause-in-finally
spec:
  finally:
    - name: rest
      wait: {duration: 5m}
  steps:
    - name: greet
      print: hello
