# levada test streamer --cases examples/streamer/trips.test.yaml --props examples/streamer/trips.properties \
#   --table-type COPY_ON_WRITE --target-base-path /tmp/lake/trips --target-table trips \
#   --schemaprovider-class org.apache.hudi.utilities.schema.FilebasedSchemaProvider \
#   --transformer-class org.apache.hudi.utilities.transform.SqlQueryBasedTransformer
name: free trips are left out, and cities are in lower case
input: |
  {"trip_id": "a", "ts": 1, "city": "Funchal", "fare": 7.5}
  {"trip_id": "c", "ts": 4, "city": "Lisbon", "fare": 0}
output: |
  {"trip_id":"a","ts":1,"city":"funchal","fare":7.5}
