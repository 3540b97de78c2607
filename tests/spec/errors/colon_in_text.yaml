spec: 1
name: Example
summary: Scales: x
