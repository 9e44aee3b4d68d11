"""Notes as `review` and `report` find, show and change them."""
