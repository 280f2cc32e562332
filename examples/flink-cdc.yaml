# A Flink CDC 3 pipeline. Run it with: levada flink-cdc examples/flink-cdc.yaml
source:
  type: mysql
  hostname: 127.0.0.1
  port: 3306
  username: cdc
  password: change-me
  tables: shop_[0-9]+.\.*
  tables.exclude: shop_[0-9]+.tmp_\.*
  server-id: 5400-5404
  server-time-zone: UTC

sink:
  type: kafka
  properties.bootstrap.servers: PLAINTEXT://127.0.0.1:9092
  partition.strategy: hash-by-key

transform:
  - source-table: shop_[0-9]+.orders
    projection: \*, UPPER(status) AS status, __schema_name__ AS shard
    filter: amount > 0
    primary-keys: shard, id

route:
  - source-table: shop_[0-9]+.orders
    sink-table: lake.orders

pipeline:
  name: Shops to Kafka
  parallelism: 2
