# Settings of crd-ref-docs, which make generate uses to write docs/api.md.
processor:
  ignoreTypes: ["List$"]
  ignoreFields: ["TypeMeta$"]
render:
  kubernetesVersion: "1.34"
