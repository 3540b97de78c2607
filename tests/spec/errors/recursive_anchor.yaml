spec: 1
name: Example
inputs: &all {x: *all}
