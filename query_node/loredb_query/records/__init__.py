"""Reading and changing the records in storage, in the ways that several features share."""
