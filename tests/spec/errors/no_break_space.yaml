spec: 1
name: Example
