spec: 1
name：Example
summary: Text.
