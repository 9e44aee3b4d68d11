"""The memories as SQL tables: in a PostgreSQL that is kept in step, or in an embedded engine."""
