# levada test examples/orders.yaml
name: an order appears when it is paid, and goes when it is refunded
tables: |
  CREATE TABLE orders (
    id INT PRIMARY KEY, status ENUM('new', 'paid', 'refunded'), quantity INT, amount DECIMAL(12,2), email VARCHAR(40))
input: |
  {"op":"CREATE","after":{"id":1,"status":"new","quantity":3,"amount":40.10,"email":"ana@example.org"}}
  {"op":"UPDATE","before":{"id":1,"status":"new","quantity":3,"amount":40.10},"after":{"status":"paid"}}
  {"op":"UPDATE","before":{"id":1,"status":"paid","quantity":3,"amount":40.10},"after":{"status":"refunded"}}
output: |
  {"db":"shop","tableName":"orders","before":{},"after":{"id":1,"total":120.30},"op":"CREATE"}
  {"db":"shop","tableName":"orders","before":{"id":1,"total":120.30},"after":{},"op":"DELETE"}
routes: [paid.orders, paid.orders]
