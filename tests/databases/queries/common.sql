SELECT count(*), sum(amount), avg(amount), min(day), max(day) FROM orders
SELECT name, amount FROM orders o JOIN customers c ON c.id = o.customer_id ORDER BY amount DESC LIMIT 2 OFFSET 1
SELECT c.name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o.id IS NULL
SELECT customer_id, count(DISTINCT note) FROM orders GROUP BY customer_id HAVING sum(amount) > 5
SELECT name FROM customers WHERE EXISTS (SELECT 1 FROM orders WHERE customer_id = customers.id)
SELECT name FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)
SELECT id FROM orders UNION SELECT id FROM customers ORDER BY 1
SELECT id FROM orders EXCEPT SELECT id FROM customers
SELECT id FROM orders INTERSECT SELECT id FROM customers
WITH big AS (SELECT * FROM orders WHERE amount > 10) SELECT count(*) FROM big
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT sum(i) FROM n
SELECT id, sum(amount) OVER (ORDER BY day ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM orders
SELECT lag(amount) OVER w, lead(amount) OVER w, ntile(2) OVER w FROM orders WINDOW w AS (ORDER BY id)
SELECT percent_rank() OVER (ORDER BY amount), cume_dist() OVER (ORDER BY amount) FROM orders
SELECT nth_value(amount, 2) OVER (ORDER BY id), dense_rank() OVER (ORDER BY id) FROM orders
SELECT CASE WHEN amount BETWEEN 1 AND 10 THEN 'low' ELSE 'high' END FROM orders
SELECT coalesce(note, 'none'), nullif(amount, 0), abs(-amount), round(amount, 1) FROM orders
SELECT upper(name), lower(name), length(name), trim(name), replace(name, 'a', 'b'), substr(name, 1, 2) FROM customers
SELECT CAST(amount AS DECIMAL(10, 1)) FROM orders;
SELECT * FROM orders WHERE note LIKE '%50!%%' ESCAPE '!' -- a comment
SELECT /* the sum; no more */ sum(amount) AS "Total amount" FROM orders
SELECT 'it''s', 1e3, .5, 5 % 2 FROM orders WHERE note <> 'DROP TABLE orders; --'
SELECT * FROM orders WHERE (id, customer_id) IN ((1, 1), (2, 1))
SELECT (SELECT max(amount) FROM orders) - (SELECT min(amount) FROM orders)
SELECT * FROM orders CROSS JOIN customers
SELECT * FROM orders JOIN customers USING (id)
SELECT current_date, current_timestamp
SELECT sqrt(amount), power(amount, 2), ln(amount), exp(1), floor(amount), sign(amount), pi() FROM orders
SELECT radians(90), degrees(1), sin(1), atan2(1, 2), log10(100)
