"""One node following another's writes."""
