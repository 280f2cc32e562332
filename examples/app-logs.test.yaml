# levada test examples/app-logs.yaml
name: lines go to the topic of their shape, as they are
input: |
  {"en":"start","mid":"7"}
  1767225600000|{"cm":{"mid":"7"},"et":[{"en":"restart"}]}
output: |
  {"en":"start","mid":"7"}
  1767225600000|{"cm":{"mid":"7"},"et":[{"en":"restart"}]}
routes: [topic_start, topic_event]
---
name: torn and foreign lines are rejected
input: |
  {"en":"sta
  {"en":"start"}
  1767225600000|{"cm":{}}
routes: [topic_start]
rejects: ["line 1", "line 3"]
