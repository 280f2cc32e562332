# levada test flume -n a1 -f examples/flume/file-flume-kafka.conf
name: an event that mentions a start is still an event
input: |
  {"en":"start"}
  1767225600000|{"et":[{"en":"start"}]}
  1767225600000|{"et":[
routes: [topic_start, topic_event]
rejects: [line 3]
