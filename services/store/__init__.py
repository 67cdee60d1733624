"""The database: SQLite or PostgreSQL. Each module holds the queries on one subject, as functions of a connection."""
