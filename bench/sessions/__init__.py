"""The evaluation of capture and delivery on real coding sessions."""
