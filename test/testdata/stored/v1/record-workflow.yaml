apiVersion: sluice.dev/v1alpha1
kind: Record
metadata:
  annotations:
    sluice.dev/bytes: "528"
  creationTimestamp: "2027-01-02T15:20:34Z"
  generation: 1
  labels:
    sluice.dev/document: workflow-a2598558cd92547162f597fe1e765880
  name: workflow-a2598558cd92547162f597fe1e765880
  namespace: stored
  resourceVersion: "8353"
  uid: 6506c944-2006-4737-9601-29059081e540
spec:
  data: H4sIAAAAAAAA/3yQTWvcMBCG/4p5ySEFsdgpS4l67rmFJKd4D449WQ+VJVUaLXWM/nuR7bRpCb1IIM28H8+CC4XIzkKjgYLwRC4JNG5GKPTO9ikEsv0MvWByA0HjjgJ3BgrfaYbG1bJUbH2SeCB7qXJGVmDrk0ToxwW2mwgaZC/FYParhAS2ZygE+pE40AAtIVE+KYwcxYXVz/DEAn1UEDHQ+DQgK0Qh/5fyU2IzQOGpi2Mx6kdXtVjatoV053LpqpyXppy5RdWmuv5IVYurrw/33x7uW3yu1rUiJcjqd2oeIhQiFSSlaOjsma6bY11/2Jr+6df1BZlxzpfszy58KS9v1272rRJV+vGOXwi6OdYKvkuxVGkGvFNwIG/cDAUf2Mp7yKvysoI5lArDwSXxSQ7SnV9/WWgq5vmUC+Zntp0x81uOgbwL8o8N/aQ+CTt7CBSTkU1CYTNYm3KIr6G2CAXFnuCxPpUNtYLcZ/iFrrdBHuI+t3Mx3X+kmtvbU5Uzcv41ACN8GVC3AgAA
  format: 1
  size: 695
