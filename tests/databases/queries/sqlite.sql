SELECT * FROM main.orders
SELECT date(day, '+1 month', 'start of month'), julianday(day), strftime('%W', day) FROM orders
SELECT unixepoch(day), time('now'), datetime('now', 'localtime') FROM orders
SELECT total(amount), group_concat(note, '; ') FROM orders
SELECT count(*) FILTER (WHERE amount > 10) FROM orders
SELECT printf('%.2f', amount), format('%d', id), quote(note), typeof(amount) FROM orders
SELECT iif(amount > 10, 1, 0), ifnull(note, ''), instr(note, 'a') FROM orders
SELECT hex(randomblob(4)), zeroblob(2), random()
SELECT sqlite_version()
SELECT likelihood(amount > 1, 0.5) FROM orders
SELECT * FROM customers WHERE name GLOB 'I*'
SELECT * FROM customers WHERE glob('I*', name)
SELECT * FROM customers WHERE like('i%', name)
SELECT name FROM customers ORDER BY name COLLATE NOCASE DESC NULLS LAST
SELECT json_group_array(name), json_group_object(name, id) FROM customers
SELECT '{"a": [1]}' -> '$.a' ->> 0, json_valid('1'), json_type('[]')
SELECT key, value FROM json_each('{"a": 1}')
SELECT fullkey FROM json_tree('{"a": [1]}')
SELECT rowid, [name], `city` FROM customers
SELECT * FROM orders LIMIT 1, 2
SELECT max(id, customer_id), min(1, 2, 3) FROM orders
SELECT unicode(name), char(65, 66), ltrim(name, 'I'), rtrim(name) FROM customers
SELECT trunc(amount), ceiling(amount), mod(id, 2), log2(8), acosh(2) FROM orders
SELECT * FROM orders WHERE note IS NOT 'x' AND note NOTNULL
WITH big AS MATERIALIZED (SELECT * FROM orders) SELECT * FROM big
SELECT * FROM orders NATURAL JOIN customers
SELECT x'41', 0x10, 1 << 2
SELECT * FROM memos WHERE memos MATCH 'otter'
SELECT bm25(memos), highlight(memos, 0, '[', ']') FROM memos WHERE body MATCH 'otter' ORDER BY rank
SELECT snippet(memos, 0, '[', ']', '…', 5) FROM memos('otter')
SELECT * FROM boxes WHERE low < 5
VALUES (1, 'a'), (2, 'b')
