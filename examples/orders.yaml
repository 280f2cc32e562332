# Sends a shop's orders to Kafka once they are paid, with their totals and without addresses.
#   levada run examples/orders.yaml
name: paid-orders
source:
  url: mysql://cdc@${SHOP_HOST:-127.0.0.1:3306}/shop
  password: ${CDC_PASSWORD}
  tables: shop.orders
transforms:
  - filter: status = 'paid'
  - compute: {columns: {total: amount * quantity}}
  - select: [id, total]
sink: kafka://${BROKERS:-localhost:9092}/paid.{table}
