```yaml
spec: 1
```
