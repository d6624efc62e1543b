-- Sample data.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers,
  item TEXT NOT NULL,
  cents INTEGER NOT NULL,
  tracking_code TEXT
);
INSERT INTO customers VALUES (1, 'Sample Customer One'), (2, 'Sample Customer Two');
INSERT INTO orders VALUES (1, 1, 'Teapot', 2400, 'P-100'), (2, 2, 'Desk lamp', 3900, 'P-200'), (3, 2, 'Bulb', 450, NULL);
