# Reindexes 2,000 partitions, 20 at a time. Up to 5 may fail, and the output says which did.
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: partitions
spec:
  inputs:
    - {name: server, required: true}
    - {name: partitions, type: Number, default: 2000}
  steps:
    - name: reindex
      loop:
        forEach: ${{ range(inputs.partitions) }}
        parallelism: 20
        maxFailures: 5
        steps:
          - name: partition
            timeout: 5m
            http: {method: POST, url: "${{ inputs.server }}/partitions/${{ item }}/reindex"}
  output:
    # The result of an iteration that failed is null.
    failed: ${{ steps.reindex.output.transformList(i, result, result == null, i) }}
