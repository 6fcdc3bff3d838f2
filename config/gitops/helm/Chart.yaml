apiVersion: v2
name: workflows
description: Two ways to ship Workflows in a chart
version: 0.1.0
