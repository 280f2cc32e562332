-- The column types that all servers share, with ordinary, lowest, highest, zero and NULL values, then one of each
-- kind of change.
-- Load it into an empty server. It yields 14 row changes and a TRUNCATE, and leaves 6 rows.
SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '';
CREATE DATABASE probe CHARACTER SET utf8mb4;
USE probe;

CREATE TABLE types (
  id INT PRIMARY KEY, bool BOOLEAN, i8 TINYINT, u8 TINYINT UNSIGNED, i16 SMALLINT, u16 SMALLINT UNSIGNED,
  i24 MEDIUMINT, u24 MEDIUMINT UNSIGNED, i32 INTEGER, u32 INT UNSIGNED, i64 BIGINT, u64 BIGINT UNSIGNED, zf INT(5) ZEROFILL,
  f FLOAT, f30 FLOAT(30), d DOUBLE, dmd DOUBLE(8, 3), dec2 DECIMAL(10, 2), dec10 DECIMAL(20, 10), dec0 DECIMAL(30, 0),
  bit1 BIT(1), bit12 BIT(12), bit64 BIT(64), e ENUM('a', 'b c'), s SET('x', 'y', 'z'),
  y YEAR, dt DATE, t TIME, t1 TIME(1), t6 TIME(6), dtm DATETIME, dtm3 DATETIME(3), dtm6 DATETIME(6),
  ts TIMESTAMP NULL, ts6 TIMESTAMP(6) NULL,
  c CHAR(4), vc VARCHAR(40), latin VARCHAR(8) CHARACTER SET latin1, gbk VARCHAR(8) CHARACTER SET gbk,
  tt TINYTEXT, tx TEXT, tx100 TEXT(100), mt MEDIUMTEXT, lt LONGTEXT,
  bin BINARY(4), vbin VARBINARY(8), tb TINYBLOB, b BLOB, mb MEDIUMBLOB, lb LONGBLOB,
  j JSON, g GEOMETRY, pt POINT, dflt INT DEFAULT 7
);

INSERT INTO types VALUES
  (1, TRUE, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 42, 1.1, 1.1, 1, 1.5, 10.5, 1.5, 12, 1, 258, 5, 'b c', 'x,z',
   2024, '2024-02-29', '01:02:03', '01:02:03.5', '01:02:03.000004',
   '2024-02-29 01:02:03', '2024-02-29 01:02:03.12', '2024-02-29 01:02:03.000004', '2024-02-29 01:02:03', '2024-02-29 01:02:03.12',
   'ab ', '张😀 "q" \\ / <&>', 'é', '张', '张', '张', '张', '张', '张', 'ab', x'00ff80', x'ff', x'ff', x'ff', x'ff',
   '{"bb": [1, 2.5, 1e20, true, null], "a": "张😀", "k\\"": "\\n\\u0001\\u007f\\b/"}',
   ST_GeomFromText('LINESTRING(0 0,1 1)'), POINT(1, 2), 1),
  (2, -128, -128, 0, -32768, 0, -8388608, 0, -2147483648, 0, -9223372036854775808, 0, 0, -3.40282e38, 1e-4, 2e23, -0.001,
   -99999999.99, -0.0000000001, -1000000000, 0, 0, 0, 'a', 'x',
   1901, '1000-01-01', '-838:59:59', '-00:00:00.5', '-01:02:03.000004',
   '1000-01-01 00:00:00', '1969-12-31 23:59:59.999', '1000-01-01 00:00:00', '1970-01-01 00:00:01', '1970-01-01 00:00:01',
   ' a', x'0001080a0c0d091f7fc280e280a8', '', '', '', '', '', '', '', x'00', x'00', '', '', '', '',
   JSON_OBJECT('d', DATE '2024-02-29', 't', TIME '01:02:03', 'dt', TIMESTAMP '2024-02-29 01:02:03',
               'n', 10.50, 'n0', 10.00, 'bin', x'6162', 'u', 18446744073709551615, 'nul', CONCAT('a', CHAR(0 USING utf8mb4), 'b')),
   NULL, NULL, 2),
  (3, 127, 127, 255, 32767, 65535, 8388607, 16777215, 2147483647, 4294967295, 9223372036854775807, 18446744073709551615, 4294967295,
   1e7, 9999999, 1.7976931348623157e308, 99999.999, 10, 9999999999.9999999999, 999999999999999999999999999999,
   1, 4095, 18446744073709551615, 'b c', 'x,y,z',
   2155, '9999-12-31', '838:59:59', '100:00:00.1', '23:59:59.999999',
   '9999-12-31 23:59:59', '9999-12-31 23:59:59.999', '9999-12-31 23:59:59.999999', '2038-01-19 03:14:07', '2038-01-19 03:14:07.999999',
   'abcd', 'z', 'z', 'z', 'z', 'z', 'z', 'z', 'z', 'abcd', 'z', 'z', 'z', 'z', 'z', '"text"', ST_GeomFromText('POINT(1 2)', 3857), NULL, 3),
  (4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.001, -0e0, 0, 0, 0, 0, 0, 0, 0, 'invalid', '',
   0, '0000-00-00', '00:00:00', '00:00:00', '00:00:00', '0000-00-00', '0000-00-00', '2024-00-00', '0000-00-00', '0000-00-00',
   '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', 'null', NULL, NULL, 0);
INSERT INTO types (id, dflt) VALUES (5, NULL);

CREATE TABLE changes (id INT PRIMARY KEY, a INT, b INT);
INSERT INTO changes VALUES (1, 1, 1), (2, 2, 2), (3, 3, NULL);
UPDATE changes SET a = IF(id = 1, 10, a), b = IF(id = 1, b, 20);
UPDATE changes SET id = 4 WHERE id = 3;
DELETE FROM changes WHERE id = 1;
ALTER TABLE changes ADD COLUMN c VARCHAR(4);
CREATE INDEX by_a ON changes (a);
DROP INDEX by_a ON changes;
RENAME TABLE changes TO renamed;
TRUNCATE TABLE renamed;
DROP TABLE renamed;
CREATE TABLE keyless (a INT);
INSERT INTO keyless VALUES (1);
CREATE VIEW ids AS SELECT id FROM types;
/*!80000 CREATE ROLE IF NOT EXISTS reader */;
/*!80000 GRANT SELECT ON probe.* TO reader */;
