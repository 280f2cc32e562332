# levada test flink-cdc examples/flink-cdc.yaml
name: the shards' orders merge into one topic, less those that are free
tables: |
  CREATE TABLE shop_1.orders (id INT PRIMARY KEY, status VARCHAR(10), amount DECIMAL(10,2));
  CREATE TABLE shop_2.orders (id INT PRIMARY KEY, status VARCHAR(10), amount DECIMAL(10,2));
input: |
  {"db":"shop_1","op":"CREATE","after":{"id":1,"status":"new","amount":9.50}}
  {"db":"shop_2","op":"CREATE","after":{"id":1,"status":"paid","amount":3.25}}
  {"db":"shop_2","op":"CREATE","after":{"id":2,"status":"gift","amount":0}}
output: |
  {"before":null,"after":{"id":1,"status":"NEW","amount":9.5,"shard":"shop_1"},"op":"c"}
  {"before":null,"after":{"id":1,"status":"PAID","amount":3.25,"shard":"shop_2"},"op":"c"}
ignore: [source]
routes: [lake.orders, lake.orders]
