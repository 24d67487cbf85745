SELECT * FROM public.orders
SELECT public.orders.id FROM public.orders
SELECT * FROM orders WHERE id <> ALL (ARRAY[1, 2])
SELECT * FROM orders WHERE id <> ALL ('{1,2}')
SELECT * FROM orders WHERE id = ANY (ARRAY[1, 2]) OR id > SOME (SELECT id FROM customers)
SELECT * FROM orders WHERE daterange('2024-01-01', '2024-02-01') @> day
SELECT int4range(1, 5) && int4range(4, 9), numrange(1, 2), isempty(tsrange(now()::timestamp, NULL))
SELECT lower_inc(daterange(day, NULL)), upper_inf(daterange(day, NULL)) FROM orders
SELECT unaccent(name) FROM customers
SELECT similarity(name, 'Ida'), word_similarity(name, 'Id'), name % 'Ida' FROM customers
SELECT date_trunc('month', day), date_part('dow', day), extract(epoch FROM day) FROM orders
SELECT to_char(day, 'FMMonth YYYY'), to_date('2024', 'YYYY'), to_number('12', '99') FROM orders
SELECT age(day), day + INTERVAL '1 month', make_interval(days => 3) FROM orders
SELECT date_bin('15 minutes', now(), '2020-01-01'), now() AT TIME ZONE 'UTC'
SELECT clock_timestamp(), statement_timestamp(), transaction_timestamp()
SELECT 'infinity'::date, '-infinity'::timestamp, 'infinity'::timestamptz, '0044-03-15 BC'::date
SELECT (day, day + 3) OVERLAPS (DATE '2024-01-01', DATE '2024-02-01') FROM orders
SELECT DISTINCT ON (customer_id) * FROM orders ORDER BY customer_id, day DESC
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY amount), mode() WITHIN GROUP (ORDER BY note) FROM orders
SELECT string_agg(name, ', ' ORDER BY name), array_agg(id), bool_and(id > 0) FROM customers
SELECT corr(id, amount), regr_slope(id, amount), stddev_samp(amount), var_pop(amount) FROM orders
SELECT customer_id, grouping(customer_id), sum(amount) FROM orders GROUP BY ROLLUP (customer_id)
SELECT count(*) FROM orders GROUP BY GROUPING SETS ((customer_id), (note), ())
SELECT * FROM generate_series(1, 3) AS g (n)
SELECT * FROM unnest(ARRAY['a', 'b']) WITH ORDINALITY AS u (letter, place)
SELECT generate_subscripts(ARRAY[4, 5], 1)
SELECT * FROM customers c, LATERAL (SELECT * FROM orders WHERE customer_id = c.id LIMIT 1) o
SELECT * FROM orders TABLESAMPLE SYSTEM (50)
SELECT * FROM orders ORDER BY random() FETCH FIRST 2 ROWS ONLY
SELECT name ILIKE 'i%', name ~* '^i', name SIMILAR TO 'I%', starts_with(name, 'I') FROM customers
SELECT initcap(name), split_part(name, 'a', 1), strpos(name, 'a'), lpad(name, 9), reverse(name) FROM customers
SELECT quote_literal(name), quote_ident(name), quote_nullable(name) FROM customers
SELECT md5(name), encode(sha256(name::bytea), 'hex'), convert_to(name, 'UTF8') FROM customers
SELECT regexp_replace(name, '\s', '', 'g'), regexp_match(name, '(.)'), E'a\nb', $$it's$$ FROM customers
SELECT substring(name FROM '^.'), overlay(name PLACING 'x' FROM 1), position('a' IN name) FROM customers
SELECT to_tsvector(note) @@ websearch_to_tsquery('gift') FROM orders
SELECT ts_headline(note, phraseto_tsquery('gift')), ts_rank_cd(to_tsvector(note), to_tsquery('gift')) FROM orders
SELECT setweight(to_tsvector(note), 'A') FROM orders
SELECT jsonb_build_object('a', id) ->> 'a', to_jsonb(o), row_to_json(o) FROM orders o
SELECT '{"a": {"b": 1}}'::jsonb #>> '{a,b}', '{"a": 1}'::jsonb ? 'a', jsonb_path_query('[1]', '$[*]')
SELECT * FROM jsonb_to_recordset('[{"a": 1}]') AS r (a int)
SELECT pg_typeof(amount), pg_size_pretty(1024::bigint) FROM orders
SELECT pg_catalog.lower(name) FROM customers
SELECT version(), current_database(), current_user
SELECT trim_scale(amount), min_scale(amount), cbrt(8), factorial(4), width_bucket(amount, 0, 50, 5) FROM orders
SELECT host('10.1.2.3/8'::inet), masklen('10.1.2.3/8'::inet)
SELECT point(1, 2) <-> point(3, 4)
SELECT gen_random_uuid()
SELECT ARRAY(SELECT id FROM orders), (ARRAY[1, 2, 3])[1:2], trim_array(ARRAY[1, 2], 1)
SELECT * FROM orders WHERE note IS DISTINCT FROM 'x' AND amount BETWEEN SYMMETRIC 50 AND 1
SELECT with_tax(amount) FROM orders
SELECT * FROM (VALUES (1, 'a')) AS v (n, letter)
VALUES (1, 'a'), (2, 'b')
