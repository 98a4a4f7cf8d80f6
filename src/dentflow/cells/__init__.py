"""What people write in the cells of a table: numbers, categories, labels and missing values."""
