SELECT * FROM shop.orders
SELECT sysdate(), now(), curdate(), utc_timestamp(), utc_date()
SELECT date_format(day, '%M %Y'), str_to_date('1,5,2024', '%d,%m,%Y') FROM orders
SELECT date_add(day, INTERVAL 1 MONTH), day - INTERVAL 2 DAY, datediff(now(), day), last_day(day) FROM orders
SELECT timestampdiff(MONTH, day, now()), timestampadd(DAY, 1, day) FROM orders
SELECT year(day), quarter(day), week(day, 1), weekofyear(day), dayofweek(day), dayofyear(day) FROM orders
SELECT to_days(day), to_seconds(day), from_unixtime(0), extract(YEAR_MONTH FROM day) FROM orders
SELECT period_add(202401, 2), period_diff(202403, 202401)
SELECT maketime(1, 2, 3), time_to_sec('01:00'), time_format('13:00', '%h'), microsecond(now())
SELECT get_format(DATE, 'EUR')
SELECT convert_tz(now(), '+00:00', '+02:00')
SELECT group_concat(DISTINCT name ORDER BY name SEPARATOR '; ') FROM customers
SELECT customer_id, sum(amount) FROM orders GROUP BY customer_id WITH ROLLUP
SELECT if(amount > 10, 1, 0), ifnull(note, ''), isnull(note), note <=> NULL FROM orders
SELECT truncate(amount, 0), format(amount, 2), id DIV 2, id MOD 2, rand() FROM orders
SELECT conv('ff', 16, 10), bin(5), oct(8), bit_count(7)
SELECT crc32(name), sha1(name), sha2(name, 256), to_base64(name) FROM customers
SELECT ord(name), ascii(name), soundex(name), space(2) FROM customers
SELECT name SOUNDS LIKE 'Ida' FROM customers
SELECT locate('a', name), left(name, 1), char_length(name), lcase(name), insert(name, 1, 1, 'x') FROM customers
SELECT substring_index(name, 'a', 1), find_in_set('a', 'a,b'), field(id, 2, 1), elt(1, 'a') FROM customers
SELECT make_set(3, 'a', 'b'), export_set(5, 'y', 'n')
SELECT interval(amount, 10, 20) FROM orders
SELECT name REGEXP '^I', name RLIKE 'a', regexp_substr(name, '.') FROM customers
SELECT CONVERT(name USING utf8mb4), CONVERT(id, CHAR), CAST(id AS UNSIGNED), BINARY name FROM customers
SELECT json_unquote(json_extract('{"a": "b"}', '$.a')), json_contains('[1]', '1'), json_value('[1]', '$[0]')
SELECT json_arrayagg(id), json_objectagg(name, id) FROM customers
SELECT * FROM json_table('[1]', '$[*]' COLUMNS (n INT PATH '$')) AS j
SELECT std(amount), variance(amount), bit_or(id) FROM orders
SELECT inet_aton('10.1.2.3'), inet_ntoa(1)
SELECT st_distance(point(0, 0), point(3, 4))
SELECT uuid(), version(), database()
SELECT `name`, "text", 'it\'s' FROM customers LIMIT 1, 2 # a comment
SELECT * FROM orders USE INDEX (PRIMARY) STRAIGHT_JOIN customers ON customers.id = customer_id
SELECT * FROM orders WHERE id <> ALL (SELECT id FROM customers) OR id = ANY (SELECT 1)
SELECT * FROM orders ORDER BY note IS NULL, note
SELECT amount / id, id XOR 1 FROM orders
SELECT median(amount) OVER () FROM orders
