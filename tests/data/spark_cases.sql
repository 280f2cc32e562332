-- utc: literals and names
array("double", 'a\'b\\c\t\u00e9\101\%', 'it''s', r'\d', 'a' "b")
named_struct('a', 1, 'b', 2147483648, 'c', 1.50, 'd', 0.05, 'e', 1e3, 'f', 1Y, 'g', 2S, 'h', 3L, 'i', 1.5F, 'j', 2BD, 'k', -2147483648)
`S` /* a /* nested */ comment */
X'1c0F'
DATE '2024-01-31'
TIMESTAMP '2024-01-31 01:02:03.4'

-- utc: arithmetic
i + 1
i - 1
i * i
l * 9223372036854775807
-i
abs(i)
i / 2
i / l
i % 3
l % 0
i div 2
pmod(l, 3)
d % 2
d * f
f + id
f * 2
n + 1
n * m
m + 1
m * m
m * 100
m / 3
m / i
m % 0.3
m - l
m + d
1.5 / m
cast(m AS decimal(38,10)) * cast(m AS decimal(38,10))
cast(m AS decimal(38,18)) + l
cast('99999999999999999999999999999999999999' AS decimal(38,0)) + id
i + NULL
(i & 5 | 8) ^ ~l
1Y + 127Y
round(m, 1)
round(m)
round(m, -1)
round(d)
round(d * 1.07, 2)
round(1.005D, 2)
round(l, -2)
array(floor(d), ceil(d), floor(i), ceil(n))
array(floor(m), ceil(m))
array(sqrt(d), pow(d, 2), ln(l), sign(m), log(2, 8), log10(100), exp(0), log2(8))
array(greatest(i, l, 3), least(i, l, NULL))
isnan(sqrt(d))

-- utc: comparisons and conditions
array(n = 42, n > 5, n = -7, n < 42.5, n = '42', m = '12.35', b = 1, b = 'true')
array(day = '2024-02-29', ts > '2024-01-01', day < ts, f = 1.1, m > 12)
array(i <=> NULL, i IS DISTINCT FROM 7, b IS TRUE, b IS NOT FALSE, s IS NULL, !b, NOT b OR i > 0 AND NULL)
array(i IN (7, 8), i NOT IN (1, NULL), n IN (42, 1), i BETWEEN 1 AND 7, l NOT BETWEEN 0 AND 1)
array(s LIKE 'Hello%', s NOT LIKE '%_é%', 'a_b' LIKE 'a\_b', s ILIKE 'hello%', 'a%' LIKE 'a!%' ESCAPE '!')
array(s RLIKE '\\bbig\\b', s REGEXP '^\\s', s RLIKE '(?<=big )W', s RLIKE '')
CASE WHEN i > 0 THEN m WHEN i < 0 THEN l END
CASE n WHEN 42 THEN 'answer' ELSE d END
if(b, day, ts)
nvl(i, 'none')
coalesce(NULL, f, m)
nvl2(s, 1, 2.5)
nullif(i, 7)
ifnull(tags, array(1))

-- utc: casts
array(cast(n AS int), cast('1e3' AS int), cast('+5' AS int), cast('.5' AS int), cast('2147483648' AS int), cast('' AS int), cast('0x10' AS int), cast('1_0' AS int), cast('-' AS int))
array(cast(n AS double), cast('1e3d' AS double), cast('-inf' AS double), cast('nan' AS double), cast('1,5' AS double), cast('1e400' AS double))
array(cast(n AS decimal(3,1)), cast('1.25' AS decimal(3,1)), cast('123' AS decimal(3,1)), cast('1e1' AS decimal(3,1)), cast('1_0' AS decimal(3,1)))
array(cast(n AS boolean), cast(' Yes' AS boolean), cast('0' AS boolean), cast(d AS boolean))
array(cast(d AS int), cast(-3e10F AS int), cast(m AS int), cast(l * 4 AS int), cast(b AS int), cast(-2.7D AS int))
array(cast(l AS tinyint), cast(3e10F AS tinyint), cast(m AS tinyint))
array(cast(d AS decimal(10,5)), cast(f AS decimal(10,5)), cast(l AS decimal(10,5)), cast(m AS decimal(10,5)), cast(b AS decimal(10,5)))
cast(m AS decimal(4,1))
array(cast(1.23456789e-4 AS decimal(6,5)), cast('123456789e-8' AS decimal(6,5)), cast('1e-99' AS decimal(6,5)), cast('9.999996' AS decimal(6,5)), cast(double('nan') AS decimal(6,5)))
array(cast(0.05 AS decimal(2,2)) / 2, -0.05 / 3)
cast(m AS decimal(12,2)) * cast(m AS decimal(5,2)) + cast(m AS decimal(18,2))
cast(m AS decimal(10,2)) * 999999 % 7
round(cast('99999999999999999999999999999999999.995' AS decimal(38,3)), 2)
round(l, 2)
array(cast(m AS float), cast(1e300 AS float), cast(id AS float), cast(n AS float))
array(string(d), string(f), string(m), string(b), string(day), string(ts), string(1e7), string(123456.7D), string(0.001D), string(100D), string(0.05), string(0.00000001), string(-0.0D))
array(try_cast(n AS int), try_cast(l * 4 AS int), try_cast(d AS int))
array(cast(ts AS long), cast(day AS long))
cast(ts AS double)
array(cast(l AS timestamp), cast(d AS timestamp), cast(m AS timestamp), cast(l / 1000 AS timestamp))
array(date('2024'), date('2024-2'), date('2024-2-3 junk'), date(' 2024-02-03T1'), date('2023-02-29'), date('20240203'), date('2024/02/03'), date(s))
cast(s AS binary)
cast(cast(s AS binary) AS varchar(3))
cast(tags AS array<int>)
cast(place.geo AS struct<a:string,b:int,c:date>)
cast(attrs AS map<string,string>)

-- utc: text
concat(s, '-', i, day)
s || m || b
concat_ws('|', s, NULL, i, tags, array(1))
concat_ws(n, 'a', 'b')
array(upper(s), lower(s), initcap(s), lower('ΟΔΟΣ İ'), reverse(s))
array(length(s), octet_length(s), length(i), ascii(s), instr(s, 'é'), locate('o', s, 6), position('l' IN s), locate('', s))
array(substring(s, 2, 3), substr(s, 0, 2), substr(s, -3), substr(s, -20, 6), substring(s FROM 3 FOR 2), substr(s, 2, -1), substr(l, 1, 4))
array(left(s, 2), right(s, 2), left(s, -1), right(s, 0), right(s, 99))
array(trim(s), ltrim(s), rtrim(s), trim('\t a '), trim(BOTH 'Hd' FROM s), trim(LEADING 'eH' FROM s), btrim(s, 'd '))
array(lpad(i, 4, '0'), rpad(s, 20, 'ab'), lpad(s, 3), lpad(s, 20, ''), rpad(s, -1, 'x'))
array(replace(s, 'l', 'L'), replace(s, 'l'), replace(s, '', 'x'), translate(s, 'lo', '1'), repeat(n, 2), repeat(n, -1), space(2), chr(321))
array(substring_index(s, ' ', 1), substring_index(s, ' ', -2), substring_index(s, ' ', 9), split_part(s, ' ', 2), split_part(s, ' ', -1), split_part(s, ' ', 9))
array(startswith(s, 'He'), endswith(s, ''), contains(s, 'big'))
split(s, ' ')
split(s, '[, ]+', 2)
split(s, '')
array(split('a.b.', '\\.'), split('abc', '', 2), split('a1b', '(?=\\d)'), split(',a', ','), split('ab', 'x*'))
array(regexp_extract(s, '(\\w+), (\\w+)', 2), regexp_extract(s, '(x)?(l+)'), regexp_extract(s, 'l+', 0), regexp_substr(s, 'q'))
regexp_extract_all(s, '(\\w)\\w*', 1)
array(regexp_replace(s, '(\\w+) (\\w+)', '$2 $1'), regexp_replace('ab', 'x*', '-'), regexp_replace(s, '\\s+', '\\$'))
regexp_count(s, 'l')
array(get_json_object(j, '$.k'), get_json_object(j, '$.a'), get_json_object(j, '$.a.b[1]'), get_json_object(j, "$['a'].b[2].c"), get_json_object(j, '$.z'), get_json_object(j, '$.k.x'), get_json_object(j, '$'), get_json_object('[null]', '$[0]'))
array(md5(s), sha1(s), sha2(s, 256), sha2(s, 224), sha2(s, 512), sha2(s, 1))
crc32(s)
array(base64(s), base64(repeat(s, 5)), string(unbase64(base64(s))), hex(s), hex(l), string(unhex('4a4B')), string(unhex('zz')))
array(length(uuid()), size(array(rand())), int(current_timestamp() > '2020-01-01'), int(current_date > day))

-- utc: nested values
place
place.geo.fee + 1
place['city']
named_struct('where', place.geo, 'n', i, 'tags', tags)
struct(i, place.city, i + 1, s AS text)
array(tags[0], tags[9], tags[-1], element_at(tags, 1), element_at(tags, -1))
lines[0].qty
lines.sku
array(attrs['p'], attrs.q, element_at(attrs, 'none'))
array(size(tags), size(attrs), array_size(tags), array_position(tags, 'a'))
array(array_contains(tags, 'a'), array_contains(tags, 'z'), array_contains(lines.sku, 'z'), array_contains(tags, s))
array(sort_array(tags), sort_array(tags, false), array_distinct(tags), reverse(tags), concat(tags, array('z')), map_keys(attrs))
array(array_max(tags), array_min(tags), array_join(tags, '+'))
map('a', i, 'b', m)
map_values(attrs)
transform(lines, (x, n) -> concat(x.sku, n, s))
filter(tags, x -> x > 'a')
array(exists(lines, x -> x.qty > 5), forall(tags, x -> x IS NOT NULL))
transform(tags, x -> transform(lines, y -> concat(x, y.sku)))
to_json(struct(i, d, m, s, b, day, ts, place, tags, lines, attrs))
array()
concat(tags, cast(NULL AS array<string>))
array(if(b, place, NULL), NULL)
to_json(map(1, array(X'01')))
array(hash(i), hash(l), hash(s), hash(b), hash(day), hash(ts), hash(X'80ff01'), hash(1Y, NULL, n, id), pmod(hash(s), 8))
from_json(j, 'k STRING, z INT, a STRING, missing ARRAY<INT>')
from_json(j, 'struct<a:struct<b:array<string>>,k:int>')
from_json(j, 'map<string,string>')
from_json('{"i":"1","l":1.5,"o":3000000000,"d":2,"n":"NaN","q":"2.5","m":"1.25","b":"true","t":true,"x":1,"x":2}', 'i int, l long, o int, d double, n double, q double, m decimal(4,1), b boolean, t boolean, x int')
from_json('{"a":"2024-01-31","b":"2024-01-31T01:02:03.5+01:00","c":1700000000,"d":"x","e":[1],"f":{"g":"x","h":2}}', 'a date, b timestamp, c timestamp, d date, e struct<x:int>, f struct<g:int,h:int>')
array(from_json('', 'a int'), from_json('null', 'a int'), from_json('[{"a":1}]', 'a int'), from_json('{"a":1', 'a int'), from_json('{"A":1} x', 'a int'))
array(from_json('{"a":[[1],null]}', 'array<struct<a:array<array<int>>>>'), from_json('[null,{}]', 'array<struct<a:array<array<int>>>>'), from_json('x', 'array<struct<a:array<array<int>>>>'))
from_json(to_json(struct(lines, attrs)), 'lines array<struct<sku string, qty int>>, attrs map<string,long>')

-- utc: times
array(year(day), quarter(day), month(day), day(day), dayofweek(day), weekday(day), dayofyear(day), weekofyear(day), year('2020-05-06'))
array(date_add(day, 1), date_sub(day, 366), add_months(day, 12), last_day(day), day + 1, day - 1, day + INTERVAL 1 MONTH, day - INTERVAL '2' DAY, make_date(2023, 2, id + 26))
array(trunc(day, 'YEAR'), trunc(day, 'mm'), trunc(day, 'week'), trunc(day, 'quarter'), trunc(day, 'day'), date_from_unix_date(id))
array(datediff(day, '2000-01-01'), unix_date(day))
array(unix_seconds(ts), unix_millis(ts), unix_micros(ts))
array(timestamp_seconds(l), timestamp_millis(l), timestamp_micros(l), timestamp_seconds(d))
array(from_utc_timestamp(ts, 'Asia/Kolkata'), to_utc_timestamp(ts, 'GMT+8'), from_utc_timestamp(ts, '-03:30'), to_utc_timestamp('2024-03-10 02:30:00', 'America/New_York'))
array(date_trunc('hour', ts), date_trunc('DD', ts), date_trunc('second', ts), date_trunc('month', day))
ts + INTERVAL '1 day 2 hours'
extract(second FROM ts)
array(from_unixtime(l), from_unixtime(l / 1000, 'yyyy/MM/dd'), date_format(ts, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"))
array(timestamp('2024-02-03'), timestamp('2024-02-03 4'), timestamp('2024-02-03T04:05'), timestamp('2024-02-03 04:05:06.1234567'), timestamp('2024-02-03T04:05:06Z'), timestamp('2024-02-03 04:05:06+05:30'), timestamp('2024-02-03 04:05:06 Europe/Lisbon'), timestamp('2024-02-03 24:00:00'), timestamp('2024-02-03 04:05:06 junk'), timestamp(s))
array(to_timestamp('20240203040506', 'yyyyMMddHHmmss'), to_timestamp('3 feb 24 04:05 PM', 'd MMM yy hh:mm a'), to_timestamp('2024-02-03T04:05:06.7+0100', "yyyy-MM-dd'T'HH:mm:ss.SSSZ"), to_timestamp(s, 'yyyy'), to_timestamp(day), to_timestamp(l))

-- zoned: times in a session's zone
array(string(ts), from_unixtime(l), from_unixtime(n, 'yyyyMMdd HH'), string(cast(day AS timestamp)), string(cast(ts AS timestamp_ntz)))
array(date_format(ts, "y yy M MM MMM MMMM d D E EEEE Q h K k a S SSSSSSSSS X XX Z xxx 'o''clock'"), date_format(day, 'dd.MM.yyyy HH'), date_format('2020-01-02', 'yyyy'))
array(hour(ts), minute(ts), second(ts), day(ts), hour(day), extract(hour FROM ts), date_part('YEAR', ts))
array(unix_timestamp(ts), unix_timestamp(day), unix_timestamp('2024-03-10 02:30:00'), unix_timestamp('2024-11-03 01:30:00'), unix_timestamp('03/02/2024', 'dd/MM/yyyy'), unix_timestamp(s), to_unix_timestamp('2024-13-01', 'yyyy-MM-dd'))
array(to_date(ts), to_date('2024-02-03 23:00:00'), to_date('03.02.2024', 'dd.MM.yyyy'), cast(ts AS date), to_date(from_unixtime(l)))
array(string(ts + INTERVAL 1 DAY), string(ts + INTERVAL 1 HOUR), string(ts - INTERVAL 1 YEAR 2 MONTHS), string(day + INTERVAL 90 MINUTES))
array(bigint(date_trunc('day', ts)), bigint(date_trunc('hour', ts)), bigint(date_trunc('week', ts)))
array(months_between(ts, day), months_between(day, '2023-11-30'), months_between(ts, '2020-01-15', false))
to_json(struct(ts))

-- queries: each row alone
SELECT ID, a.S, place.City, cast(i AS string), i + 1, upper(s), concat(s, 'x'), 1, 'text' FROM <SRC> a
SELECT id, place.* FROM <SRC> WHERE place.geo.lat > 0 OR i < 0
SELECT id + 1 AS next, next * 2 twice FROM <SRC>
SELECT id, tag FROM <SRC> LATERAL VIEW explode(tags) t AS tag
SELECT id, t.*, line.qty FROM <SRC> LATERAL VIEW OUTER posexplode(tags) t LATERAL VIEW explode_outer(lines) AS line
SELECT id, explode(attrs) FROM <SRC>
SELECT id, inline(lines) AS (a, b) FROM <SRC> WHERE id < 3
WITH big AS (SELECT id, i * 2 AS i FROM <SRC> WHERE id > 1) SELECT x.* FROM (SELECT * FROM big) x WHERE i IS NOT NULL

-- queries: a whole round
SELECT count(*), count(i), count(DISTINCT i), sum(i), avg(i), sum(m), avg(m), min(s), max(day), count(i, s) both, count_if(b) yes, bool_or(b) some, typeof(sum(m)) a, typeof(avg(m)) b FROM <SRC>
SELECT i, sum(l) AS l, sort_array(collect_list(n)) ns, size(collect_set(b)) bs, max_by(s, id) latest FROM <SRC> GROUP BY i HAVING sum(l) > 0 OR l IS NULL ORDER BY 1
SELECT year(day) y, count(*) FILTER (WHERE i > 0) c FROM <SRC> GROUP BY y ORDER BY y DESC
SELECT DISTINCT i FROM <SRC> ORDER BY i
SELECT id, place, lines, attrs, ts FROM <SRC> ORDER BY m DESC NULLS FIRST LIMIT 3
SELECT id, n FROM (SELECT *, row_number() OVER (PARTITION BY i ORDER BY l DESC) rn FROM <SRC>) WHERE rn = 1 ORDER BY id
SELECT id, lag(i, 1, 0) OVER (ORDER BY id) a, sum(m) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) b, last(day, true) OVER (ORDER BY id) c, rank() OVER (ORDER BY i) d FROM <SRC> ORDER BY id
SELECT a.id, b.id other FROM <SRC> a LEFT JOIN <SRC> b ON a.i = b.i AND a.id < b.id ORDER BY a.id
SELECT * FROM (SELECT id, s FROM <SRC>) FULL JOIN VALUES (1, 'one'), (9, NULL) names(id, name) USING (id) ORDER BY id
SELECT id FROM <SRC> a LEFT ANTI JOIN (SELECT 1 id) b USING (id) WHERE i IN (SELECT max(i) FROM <SRC>) OR NOT EXISTS (SELECT 1 FROM <SRC> c WHERE c.id > a.id - 2 AND c.b) ORDER BY id
SELECT id AS v FROM <SRC> UNION SELECT m FROM <SRC> EXCEPT SELECT (SELECT min(id) FROM <SRC>) ORDER BY v
SELECT b, first(n) f, last(n, true) l, round(stddev(id), 6) s, round(var_pop(id), 6) v, min_by(id, d) low, typeof(sum(f)) t FROM <SRC> GROUP BY b ORDER BY count(*), b
SELECT id, ntile(2) OVER (ORDER BY id) n, cume_dist() OVER (ORDER BY i) c, lead(s) OVER (ORDER BY id) l, count(*) OVER () k FROM <SRC> ORDER BY id LIMIT 2 OFFSET 1
SELECT concat(s, 'x') k, transform(tags, x -> upper(x)) t, count(*) c FROM <SRC> a, (SELECT 1 one) GROUP BY concat(s, 'x'), 2 ORDER BY k
