-- Makes a full copy of shop.orders differ from it in 1% of the rows, evenly spread. For each 700,000 rows a sync
-- must then insert 700, delete 700 and update 5,600. Once that is done, this can be run again.
USE shop_copy;

CREATE TEMPORARY TABLE extra SELECT * FROM orders WHERE id % 100 = 50 AND id DIV 1000 % 10 = 0;
UPDATE extra SET id = id + 1000000;
DELETE FROM orders WHERE id % 100 = 50 AND id DIV 1000 % 10 = 1;
UPDATE orders SET status = 'new', amount = amount - 1, updated_at = updated_at - INTERVAL 1 HOUR
WHERE id % 100 = 50 AND id DIV 1000 % 10 > 1;
INSERT INTO orders SELECT * FROM extra;
