spec: 1
name: Example
summary: !include summary.txt
