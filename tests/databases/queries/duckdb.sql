SELECT * FROM main.orders
FROM orders
FROM orders SELECT id WHERE amount > 1
SELECT mean(amount), median(amount), mode(note), product(id) FROM orders
SELECT geomean(amount), favg(amount), fsum(amount) FROM orders
SELECT mad(amount), entropy(note), kurtosis(amount), skewness(amount) FROM orders
SELECT arg_max(id, amount), min_by(id, amount), first(id), any_value(id), count_if(id > 1) FROM orders
SELECT arbitrary(id), count_star() FROM orders
SELECT histogram(customer_id), list(id ORDER BY id), quantile_cont(amount, [0.25, 0.75]) FROM orders
SELECT weighted_avg(amount, id) FROM orders
PIVOT orders ON customer_id USING sum(amount)
PIVOT orders ON customer_id IN (1, 2) USING sum(amount) GROUP BY note
SELECT * FROM orders PIVOT (sum(amount) FOR customer_id IN (1, 2))
UNPIVOT customers ON name, city INTO NAME field VALUE content
SUMMARIZE orders
SUMMARIZE SELECT amount FROM orders
SELECT * EXCLUDE (note) REPLACE (amount * 2 AS amount) FROM orders
SELECT max(COLUMNS('.*id')) FROM orders
SELECT customer_id, sum(amount) FROM orders GROUP BY ALL ORDER BY ALL
SELECT * FROM orders QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY day) = 1
SELECT * FROM orders USING SAMPLE 2
SELECT * FROM orders a ASOF JOIN orders b ON a.day > b.day
SELECT * FROM customers ANTI JOIN orders ON customers.id = customer_id
SELECT id FROM orders UNION ALL BY NAME SELECT name FROM customers
SELECT date_diff('day', day, today()), date_trunc('month', day), strftime(day, '%Y'), last_day(day) FROM orders
SELECT datesub('month', day, DATE '2025-01-01'), isodow(day), isoyear(day), century(day), decade(day) FROM orders
SELECT time_bucket(INTERVAL 1 WEEK, day), day + to_days(3), monthname(day) FROM orders
SELECT now(), 'infinity'::DATE, isinf('infinity'::DATE)
SELECT try_strptime('x', '%Y'), TRY_CAST(note AS INTEGER) FROM orders
SELECT strip_accents(name), nfc_normalize(name) FROM customers
SELECT jaccard(name, 'Ida'), jaro_winkler_similarity(name, 'Ida'), damerau_levenshtein(name, 'I') FROM customers
SELECT prefix(name, 'I'), suffix(name, 'a'), contains(name, 'd'), len(name) FROM customers
SELECT name.upper().reverse(), name[1:2] FROM customers
SELECT bar(amount, 0, 50), format_bytes(2048), hash(id) FROM orders
SELECT round_even(amount, 0), even(amount), fdiv(id, 2), id // 2 FROM orders
SELECT [n * 2 FOR n IN [1, 2]], list_transform([1], lambda n: n + 1), flatten([[1]])
SELECT struct_pack(a := 1), {'b': 2}.b, map([1], [2])
SELECT * FROM range(3), generate_series(1, 2)
SELECT unnest([1, 2]), repeat('a', 3)
SELECT json_extract_string('{"a": "b"}', '$.a'), from_json('[1]', '["INTEGER"]'), to_json(1)
SELECT random(), uuid(), version()
SELECT with_tax(amount) FROM orders
SELECT total: sum(amount) FROM orders
VALUES (1, 'a'), (2, 'b')
