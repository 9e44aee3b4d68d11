"""The PostgreSQL mirror and `loredb sql`."""
